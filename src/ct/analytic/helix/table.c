/* The source's heights, the aperture and weights that suit its pitch, and the views that see each
 * slice. */
#include "ct/analytic/helix/table.h"
#include "core/sizes.h"
#include "ct/geometry/grid.h"

/* Two cones overlap by this much, so that their weights exceed TL_HELIX_LEAST_WEIGHT. */
static const double OVERLAP = 1.04;
/* The weights' taper widens between these pitches. There the outer rows would count so much that
 * their cone angle shades water by over 2 HU. Below, it stays narrow, which gives less noise. */
static const double TAPERS[] = {0.3, 0.7}, TAPERED_PITCHES[] = {0.6, 1};
static const double MOST_PITCH = 1.605, MOST_WIDENING = 1.5;

/* Beyond the first and the last view, the source's height stays. */
static tl_status find_depths(tl_helix_problem *helix, const tl_helix_table *table,
                             tl_error *error) {
    const tl_ct_grid *grid = table->grid;
    const double *turned_rad = table->turned_rad, *heights_mm = table->heights_mm;
    helix->lead = (int)ceil(asinf(helix->rays.field_sine) / table->rebin->step_rad) + 2;
    const int count = (int)tl_helix_depths(helix);
    TL_TRY(TL_NEW(helix->depths, count, "the table's positions", error));
    for (int64_t i = 0, view = 0; i < count; i++) {
        const double angle =
            table->rebin->first_rad + (double)(i - helix->lead) * table->rebin->step_rad;
        while (view + 2 < table->views && turned_rad[view + 1] <= angle)
            view++;
        const double share = fmin(
            fmax((angle - turned_rad[view]) / (turned_rad[view + 1] - turned_rad[view]), 0), 1);
        const double height_mm =
            heights_mm ? heights_mm[view] + share * (heights_mm[view + 1] - heights_mm[view]) : 0;
        helix->depths[i] =
            (float)((double)(grid->slices - 1) / 2 +
                    (grid->center_z_mm - height_mm - table->spot_z_mm) / grid->slice_spacing_mm);
    }
    return TL_OK;
}

static tl_status choose_aperture(tl_helix_problem *helix, const tl_helix_table *table,
                                 tl_error *error) {
    tl_helix_rays *rays = &helix->rays;
    float travel = 0;
    for (int i = helix->half_turn; i < (int)tl_helix_depths(helix); i++)
        travel = fmaxf(travel, fabsf(helix->depths[i] - helix->depths[i - helix->half_turn]));
    const double pitch = travel * rays->rows_per_slice / rays->aperture;
    if (!(pitch <= MOST_PITCH))
        return TL_FAIL(
            error, TL_ERROR_UNSUPPORTED,
            "the table moves by %.3g of the beam's height in a turn, and the limit is 1.6", pitch);
    const double fan = asinf(rays->field_sine), stretch = rays->is_flat ? 1 / cos(fan) : 1;
    const double reach = tl_grid_reach_mm(table->grid) / table->radius_mm;
    const double widening =
        (pitch - TAPERED_PITCHES[0]) / (TAPERED_PITCHES[1] - TAPERED_PITCHES[0]);
    rays->taper = (float)(TAPERS[0] + fmin(fmax(widening, 0), 1) * (TAPERS[1] - TAPERS[0]));
    rays->edge = 1 / rays->taper;
    rays->travel = (float)(OVERLAP * pitch * rays->aperture / 2);
    rays->widest =
        (float)fmin(fmax(rays->travel * (1 + M_2_PI * fan) / cos(fan) * stretch, rays->aperture),
                    MOST_WIDENING * rays->aperture);
    helix->steepest = 1.001 * rays->rows_per_slice * stretch / fmax(1 - reach, TL_HELIX_NEAREST);
    return TL_OK;
}

/* A slice is seen while the source is within `reach` slices of it. The first and the last such
 * source only move on as the slices do, however the table wavers. */
static tl_status find_spans(tl_helix_problem *helix, const tl_helix_table *table, tl_error *error) {
    const tl_helix_rays *rays = &helix->rays;
    const int slices = helix->grid_slices, count = (int)tl_helix_depths(helix);
    const float *depths = helix->depths;
    const double reach = (rays->widest + fabsf(rays->level_row)) / rays->rows_per_slice *
                         (1 + tl_grid_reach_mm(table->grid) / table->radius_mm);
    const int way = depths[count - 1] < depths[0] ? -1 : 1;
    TL_TRY(TL_NEW(helix->spans, slices, "the slices' views", error));
    for (int i = 0, first = 0, end = count; i < slices; i++) {
        const int early = way > 0 ? i : slices - 1 - i, late = slices - 1 - early;
        while (first < count && way * ((double)early - depths[first]) > reach)
            first++;
        while (end > 0 && way * ((double)depths[end - 1] - late) > reach)
            end--;
        helix->spans[early].first =
            (int)tl_min(tl_max(first - 2 * helix->lead, 0), helix->views - 1);
        helix->spans[late].end = (int)tl_min(tl_max(end, 1), helix->views);
    }
    return TL_OK;
}

/* A direction's first and last view lie within half a turn of the scan's ends. A slice is whole if
 * it is between their sources, or less than nearly all of the narrowest cone beyond them. */
static void find_whole_slices(tl_helix_problem *helix) {
    const int count = (int)tl_helix_depths(helix), stretch = helix->half_turn + 2 * helix->lead;
    const bool rises = helix->depths[count - 1] < helix->depths[0];
    const double reach =
        (helix->rays.aperture / OVERLAP - fabsf(helix->rays.level_row)) / helix->steepest;
    double top = -INFINITY, bottom = INFINITY;
    for (int i = 0; i < stretch; i++) {
        top = fmax(top, helix->depths[rises ? count - 1 - i : i]);
        bottom = fmin(bottom, helix->depths[rises ? i : count - 1 - i]);
    }
    helix->first_whole = (int)fmin(fmax(ceil(top - reach), 0), helix->grid_slices);
    helix->end_whole = (int)fmin(fmax(floor(bottom + reach) + 1, 0), helix->grid_slices);
}

tl_status tl_helix_follow_table(tl_helix_problem *helix, const tl_helix_table *table,
                                tl_error *error) {
    TL_TRY(find_depths(helix, table, error));
    TL_TRY(choose_aperture(helix, table, error));
    find_whole_slices(helix);
    return find_spans(helix, table, error);
}
