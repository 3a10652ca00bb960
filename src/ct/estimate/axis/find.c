/* Finding the axis of a scan in memory, from the part of it that rules.h selects. */
#include "core/array.h"
#include "core/progress.h"
#include "ct/correction/line_integral.h"
#include "ct/estimate/axis/rules.h"
#include "ct/estimate/axis/search.h"
#include "ct/geometry/geometry.h"

static const char *const PURPOSE = "finding the axis";
static const double TAKING_SHARE = 0.3; /* of the time, for selecting the part */

typedef struct extract {
    tl_ct_geometry geometry; /* of the views that were taken */
    double *angles_rad;      /* the selected views' angles, unless all are used */
    tl_array integrals;
    tl_axis_bins bins;
} extract;

static tl_status choose_rows(const tl_ct_samples *samples, tl_axis_rows *rows, tl_error *error) {
    const int64_t *shape = samples->projections.shape;
    tl_status status;
    double *contrasts;
    float *line;
    TL_TRY(TL_NEW(contrasts, shape[1], PURPOSE, error));
    TL_STEP(TL_NEW(line, shape[2], PURPOSE, error));
    for (int64_t row = 0; shape[1] > TL_AXIS_ROWS && row < shape[1]; row++) {
        tl_row_of_integrals(samples, shape[0] / 2, row, line, 1);
        contrasts[row] = tl_axis_row_contrast(line, shape[2]);
    }
    *rows = tl_axis_choose_rows(contrasts, shape[1]);
done:
    free(contrasts);
    free(line);
    return status;
}

static tl_status make_room(extract *part, int64_t rows, tl_error *error) {
    float *values;
    const int64_t views = part->geometry.views, columns = part->geometry.columns;
    TL_TRY(TL_NEW(values, views * rows * columns, PURPOSE, error));
    part->integrals = tl_array_3d(values, TL_F32, views, rows, columns);
    return TL_OK;
}

static tl_status take_rows(const tl_ct_samples *samples, const tl_axis_rows *rows, extract *part,
                           tl_error *error) {
    TL_TRY(make_room(part, rows->count, error));
    float *line = part->integrals.data;
    for (int64_t view = 0; view < part->geometry.views; view++)
        for (int64_t i = 0; i < rows->count; i++, line += part->geometry.columns)
            tl_row_of_integrals(samples, view, rows->chosen[i], line, 1);
    return TL_OK;
}

static tl_status take_bins(const tl_ct_samples *samples, const tl_axis_rows *rows, extract *part,
                           const tl_progress *progress, tl_error *error) {
    const tl_ct_geometry whole = part->geometry;
    const tl_axis_bins bins = part->bins = tl_axis_choose_bins(&whole, rows, TL_AXIS_BINS);
    tl_view_range runs[2];
    const int64_t views = tl_axis_choose_views(&whole, tl_axis_wanted_views(&whole, &bins), runs);
    TL_TRY(TL_NEW(part->angles_rad, views, PURPOSE, error));
    tl_axis_pick_angles(&whole, runs, part->angles_rad);
    part->geometry.views = views;
    part->geometry.angles_rad = part->angles_rad;
    TL_TRY(make_room(part, bins.count, error));
    tl_status status = TL_OK;
    float *line;
    TL_TRY(TL_NEW(line, whole.columns, PURPOSE, error));
    for (int64_t taken = 0; taken < views && status == TL_OK; taken++) {
        const tl_view_range *run = &runs[taken >= runs[0].count];
        const int64_t view = run->first + taken % runs[0].count * run->step;
        const tl_array means = tl_array_range(&part->integrals, 0, taken, 1);
        for (int64_t i = 0; i < bins.count * bins.taken; i++) {
            tl_row_of_integrals(samples, view, tl_axis_row_of(&bins, i), line, 1);
            tl_axis_add_row(&bins, i, line, &means);
        }
        status = tl_progress_tell(progress, TAKING_SHARE * (double)taken / (double)views, error);
    }
    free(line);
    return status;
}

static tl_status adopt_scan(tl_ct_samples *mine, const tl_ct_samples *callers,
                            const tl_ct_geometry *geometry, tl_error *error) {
    TL_TRY(tl_axis_expect_geometry(geometry, error));
    TL_TRY(tl_samples_adopt(mine, callers, geometry->views, geometry->columns, error));
    if (!tl_samples_are_on_host(mine))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the axis is found from host arrays only");
    const int64_t shape[] = {-1, geometry->beam == TL_BEAM_CONE ? geometry->rows : -1, -1};
    return tl_array_expect(&mine->projections, "projection", 3, shape, error);
}

static bool needs_chords(const tl_ct_geometry *geometry) {
    return geometry->spot_shifts_mm || tl_heights_vary(geometry);
}

static tl_status read_row(void *samples, int64_t view, int64_t row, float *integrals,
                          tl_error *error) {
    (void)error;
    tl_row_of_integrals(samples, view, row, integrals, 1);
    return TL_OK;
}

static tl_status search_circle(const tl_ct_samples *scan, extract *part,
                               const tl_ct_axis_options *wanted, const tl_progress *progress,
                               tl_ct_axis *found, tl_error *error) {
    tl_axis_rows rows;
    part->geometry.heights_mm = NULL;
    TL_TRY(choose_rows(scan, &rows, error));
    TL_TRY(part->geometry.beam == TL_BEAM_CONE ? take_bins(scan, &rows, part, progress, error)
                                               : take_rows(scan, &rows, part, error));
    const tl_progress rest = tl_progress_part(progress, TAKING_SHARE, 1);
    return tl_axis_search(&part->geometry, &part->integrals, &part->bins, wanted, &rest, found,
                          error);
}

tl_status tl_ct_find_axis(const tl_ct_geometry *geometry, const tl_ct_samples *samples,
                          const tl_ct_axis_options *options, tl_ct_axis *axis, const tl_call *call,
                          tl_error *error) {
    extract part = {.angles_rad = NULL};
    tl_ct_samples scan;
    tl_ct_axis_options wanted;
    tl_ct_axis found = tl_ct_axis_default();
    tl_progress progress;
    tl_status status;
    TL_TRY(tl_geometry_adopt(&part.geometry, geometry, error));
    TL_TRY(adopt_scan(&scan, samples, &part.geometry, error));
    TL_TRY(TL_ADOPT(tl_ct_axis_options, &wanted, options, error));
    TL_TRY(tl_progress_adopt(&progress, call, error));
    TL_STEP(needs_chords(&part.geometry)
                ? tl_ct_match_helix(&part.geometry, read_row, &scan, &wanted, &found, call, error)
                : search_circle(&scan, &part, &wanted, &progress, &found, error));
    if (!wanted.keeps_column)
        found.center_column = tl_axis_rounded_column(&found, 1);
    if (found.knows_lean)
        found.lean_rad = tl_axis_rounded_lean_deg(&found, &part.geometry) / (180 / M_PI);
    status = TL_HAND_BACK(tl_ct_axis, axis, &found, error);
done:
    free(part.integrals.data);
    free(part.angles_rad);
    return status;
}

tl_status tl_ct_match_axis(const tl_ct_geometry *geometry, const tl_array *integrals,
                           int64_t first_row, int64_t binned_rows,
                           const tl_ct_axis_options *options, tl_ct_axis *axis, const tl_call *call,
                           tl_error *error) {
    tl_ct_geometry scan;
    tl_ct_axis_options wanted;
    tl_ct_axis found;
    tl_progress progress;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_TRY(TL_ADOPT(tl_ct_axis_options, &wanted, options, error));
    TL_TRY(tl_progress_adopt(&progress, call, error));
    TL_TRY(tl_array_expect(integrals, "line integral", 3, (int64_t[]){scan.views, -1, scan.columns},
                           error));
    if (integrals->type != TL_F32 || integrals->place != TL_PLACE_HOST ||
        integrals->shape[1] > TL_CT_MAX_SIZE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the axis is found from up to %d f32 rows on the host", TL_CT_MAX_SIZE);
    TL_TRY(tl_axis_expect_geometry(&scan, error));
    if (needs_chords(&scan))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "a helix or a flying focal spot needs tl_ct_match_helix()");
    scan.heights_mm = NULL;
    const tl_axis_bins bins = {first_row, binned_rows, .count = integrals->shape[1]};
    TL_TRY(tl_axis_search(&scan, integrals, &bins, &wanted, &progress, &found, error));
    return TL_HAND_BACK(tl_ct_axis, axis, &found, error);
}
