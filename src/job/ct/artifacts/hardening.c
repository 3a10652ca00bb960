/* Choosing the slices that show beam hardening best, and turning the finding into a setting. */
#include "job/ct/artifacts/hardening.h"
#include "core/sizes.h"
#include "ct/geometry/reach.h"
#include "job/ct/artifacts/flatness.h"
#include "job/ct/artifacts/small_scan.h"
#include "job/ct/estimate/outline.h"

enum { SMALL_COLUMNS = 256, TURN_VIEWS = 300, CANDIDATES = 17, CHOSEN = 4 };
static const char FLAG[] = "--beam-hardening auto";
static const int64_t MOST_SAMPLES = 1 << 25;
/* FDK is nearly exact within this angle of the source's plane. */
static const double NARROW_CONE_RAD = 0.05;
/* Over the root mean square of the line integrals: the level at the detector's edge that shows a
 * wide object, and the one that does so if the object's width says the same. */
static const double HIGH_RIM = 0.5, RAISED_RIM = 0.1;
static const double MOST_MISSING_RAD = 0.1;

typedef struct integral_sizes {
    double highest, root_mean_square, at_rim;
} integral_sizes;

static integral_sizes measure(const small_scan *small) {
    const small_views *views = &small->views;
    const tl_rim rim = tl_rim_of(&small->geometry, &small->coverage);
    const int64_t lines = views->views * views->rows;
    double highest = 0, squares = 0, at_rim = 0;
    for (int64_t line = 0; line < lines; line++) {
        const float *values = views->values + line * views->columns;
        for (int64_t i = 0; i < views->columns; i++) {
            highest = values[i] > highest ? values[i] : highest;
            squares += values[i] * values[i];
        }
        for (int edge = rim.first_edge; edge < rim.first_edge + rim.edges; edge++)
            at_rim += values[tl_column_inside(views->columns, edge, 0)];
    }
    return (integral_sizes){highest, sqrt(squares / (double)(lines * views->columns)),
                            at_rim / (double)(lines * rim.edges)};
}

/* A slice counts by its mass, and less the steeper its rays are. */
static double merit_of(const small_scan *small, int64_t index, const float *slice) {
    double mass = 0;
    for (int64_t i = 0; i < tl_grid_area(&small->grid); i++)
        mass += slice[i];
    if (small->geometry.beam != TL_BEAM_CONE || !small->coverage.circular)
        return mass;
    const double slope = tl_grid_z_mm(&small->grid, (double)index) / small->geometry.source_axis_mm;
    return mass / (1 + pow(slope / NARROW_CONE_RAD, 2));
}

static tl_status make_slices(const small_scan *small, const job *work, float *values,
                             power_slices *made, tl_error *error) {
    const int64_t all = small->grid.slices, area = tl_grid_area(&small->grid);
    const int64_t tried = tl_min(CANDIDATES, all);
    const tl_rim rim = tl_rim_of(&small->geometry, &small->coverage);
    double merits[CANDIDATES] = {0}, highest = -INFINITY;
    int64_t indices[CANDIDATES] = {0};
    for (int64_t i = 0; i < tried; i++) {
        indices[i] = (2 * i + 1) * all / (2 * tried);
        TL_TRY(small_scan_reconstruct(small, work, 1, io_span(indices[i], 1), values, error));
        merits[i] = merit_of(small, indices[i], values);
        highest = fmax(highest, merits[i]);
    }
    *made = (power_slices){values, 0, small->grid.size, rim.radius_mm / small->grid.voxel_mm};
    for (; made->count < tl_min(CHOSEN, tried); made->count++) {
        int64_t best = 0;
        for (int64_t i = 1; i < tried; i++)
            best = merits[i] > merits[best] ? i : best;
        if (made->count && merits[best] < highest / 4)
            break;
        merits[best] = -INFINITY;
        for (int power = 0; power < POWERS; power++)
            TL_TRY(small_scan_reconstruct(small, work, power + 1, io_span(indices[best], 1),
                                          values + (made->count * POWERS + power) * area, error));
    }
    return TL_OK;
}

/* Rounded terms can be typed again, and hide the last bits, in which devices differ. */
static void settle(const hardening_finding *found, job *work) {
    const number_list terms = {found->terms[2] == 0 ? 2 : 3,
                               {1, io_rounded(found->terms[1], 4), io_rounded(found->terms[2], 4)}};
    char text[64];
    snprintf(text, sizeof text, terms.count == 2 ? "1,%g" : "1,%g,%g", terms.values[1],
             terms.values[2]);
    SETTLE(&work->settings, beam_hardening, ORIGIN_FOUND, terms);
    if (found->sign == SHOWS_NONE)
        job_note(work, "the material is flat, so no beam hardening is corrected");
    else if (found->sign == SHOWS_UNCLEARLY)
        job_note(work, "no polynomial clearly makes the material flatter or the views more "
                       "consistent, so no beam hardening is corrected");
    else
        job_note(work, "--beam-hardening %s lowers the %s from %.1f%% to %.1f%% rms", text,
                 found->sign == SHOWS_IN_AIR ? "streaks of inconsistent views"
                                             : "unevenness of the material",
                 100 * found->before, 100 * found->after);
}

static tl_status expect_whole_object(const setup *made, double width, integral_sizes sizes,
                                     tl_error *error) {
    const double most_at_rim = width > 1.01 && width < LEVEL_WIDTH ? RAISED_RIM : HIGH_RIM;
    const char *cause = sizes.at_rim > most_at_rim * sizes.root_mean_square
                            ? "the object covers the detector's edge"
                        : setup_is_slanted(made) ? "the rays are steeply slanted"
                        : made->coverage.circular && made->coverage.missing_rad > MOST_MISSING_RAD
                            ? "the range of angles is limited"
                            : NULL;
    return cause ? TL_FAIL(error, TL_ERROR_DATA,
                           "%s, which bends a slice as beam hardening does; give --beam-hardening "
                           "the terms that auto finds in a complete scan of this material",
                           cause)
                 : TL_OK;
}

tl_status estimate_hardening(const scan *input, const setup *made, job *work, tl_error *error) {
    small_scan small = {0};
    float *values = NULL;
    power_slices slices;
    hardening_finding found;
    tl_status status;
    int64_t bin = tl_ceil_div(made->geometry.columns, SMALL_COLUMNS);
    do
        TL_STEP(small_scan_describe(&small, made, bin++, TURN_VIEWS, error));
    while (small_scan_samples(&small) > MOST_SAMPLES && bin <= made->geometry.columns);
    const int64_t count = CHOSEN * POWERS * tl_grid_area(&small.grid);
    TL_STEP(small_scan_expect_fbp(&small, FLAG, error));
    TL_STEP(small_scan_read(&small, input, work, TL_FILTER_HANN, 8 * count, FLAG, error));
    const integral_sizes sizes = measure(&small);
    TL_STEP(expect_whole_object(made, work->settings.object_width, sizes, error));
    TL_STEP(TL_NEW(values, count, "the trial slices", error));
    TL_STEP(make_slices(&small, work, values, &slices, error));
    TL_STEP(find_hardening(&slices, sizes.highest, &found, error));
    settle(&found, work);
done:
    free(values);
    small_scan_free(&small);
    return status;
}
