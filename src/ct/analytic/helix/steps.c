/* The tables that take a helix's rays to even columns and rows, and its filter. */
#include "core/sizes.h"
#include "ct/analytic/filter_design.h"
#include "ct/analytic/helix/scan.h"

/* The rays of each level lie together, in the order in which they pass the axis. */
static void list_rays(tl_helix_scan *scan, tl_node *nodes, tl_nodes *levels) {
    const tl_spots *spots = &scan->spots;
    const int columns = (int)scan->geometry.columns;
    for (int level = 0, count = 0; level < spots->levels; level++) {
        tl_nodes *own = &levels[level];
        *own = (tl_nodes){.of = nodes + count};
        for (int spot = 0; spot < spots->count; spot++) {
            if (spots->of[spot].level != level)
                continue;
            own->spots++;
            for (int column = 0; column < columns; column++)
                own->of[own->count++] =
                    (tl_node){tl_spot_ray(&scan->geometry, &spots->of[spot], column).offset_mm,
                              spot * columns + column};
        }
        tl_sort_nodes(*own);
        for (int i = 0; i < own->count; i++) {
            const int spot = own->of[i].index / columns, column = own->of[i].index % columns;
            const double angle = tl_spot_ray(&scan->geometry, &spots->of[spot], column).angle_rad;
            scan->rebin.rays[count] = (tl_rebin_ray){spots->sense * angle, column, spot};
            own->of[i].index = count++;
        }
    }
}

/* The levels of a row follow one another. They are interleaved as they are at the axis. */
static tl_nodes list_rows(const tl_helix_scan *scan, tl_node *nodes) {
    const tl_spots *spots = &scan->spots;
    const tl_nodes all = {nodes, (int)scan->geometry.rows * spots->levels, spots->levels};
    for (int spot = 0; spot < spots->count; spot++)
        for (int row = 0; row < scan->geometry.rows; row++) {
            const int index = row * spots->levels + spots->of[spot].level;
            nodes[index] =
                (tl_node){tl_spot_row_mm(&scan->geometry, spots, &spots->of[spot], row), index};
        }
    tl_sort_nodes(all);
    return all;
}

tl_status tl_helix_design_rays(tl_helix_steps *steps, tl_helix_scan *scan, tl_error *error) {
    const tl_ct_geometry *geometry = &scan->geometry;
    tl_nodes levels[TL_HELIX_SPOTS];
    tl_node *nodes;
    tl_status status;
    scan->rebin.ray_count = scan->spots.count * (int)geometry->columns;
    TL_TRY(TL_NEW(scan->rebin.rays, scan->rebin.ray_count, "the rebinning", error));
    TL_TRY(TL_NEW(nodes, scan->spots.count * tl_max(geometry->columns, geometry->rows),
                  "the rebinning", error));
    list_rays(scan, nodes, levels);
    status =
        tl_interpolation_make(&steps->columns, 2, levels, scan->spots.levels, scan->columns, error);
    if (status == TL_OK && (scan->spots.levels > 1 || scan->rows.box > 0)) {
        const tl_nodes rows = list_rows(scan, nodes);
        status = tl_interpolation_make(&steps->rows, 1, &rows, 1, scan->rows, error);
    }
    free(nodes);
    return status;
}

static tl_ct_geometry parallel_views(const tl_helix_scan *scan, int slots) {
    tl_ct_geometry geometry = tl_ct_geometry_default();
    geometry.views = slots;
    geometry.columns = scan->columns.count;
    geometry.pitch_mm = scan->columns.step;
    geometry.center_column = (scan->columns.count - 1) / 2.0;
    geometry.center_row = (scan->rows.count - 1) / 2.0 + scan->helix.rays.level_row;
    return geometry;
}

/* A window spans the band of the measured rays, unless the columns are coarser. */
tl_filter_problem tl_helix_filter_shape(const tl_helix_scan *scan, int slots) {
    const tl_ct_geometry geometry = parallel_views(scan, slots);
    tl_filter_problem filter = tl_filter_problem_shape(&geometry, &geometry, scan->rows.count);
    filter.window_scale = (float)fmax(scan->ray_mm / scan->columns.step, 1);
    return filter;
}

tl_status tl_helix_design_filter(tl_helix_steps *steps, const tl_helix_scan *scan,
                                 const tl_fbp_options *options, tl_error *error) {
    tl_filter_problem *filter = &steps->filter;
    const tl_ct_geometry geometry = parallel_views(scan, filter->views);
    const int64_t samples = (int64_t)filter->views * filter->columns;
    TL_TRY(tl_filter_design_response(filter, &geometry, options->filter, options->object_width,
                                     error));
    TL_TRY(TL_NEW(filter->weights, samples, "the weights", error));
    TL_TRY(TL_NEW(filter->slopes, filter->columns, "the weights", error));
    for (int64_t i = 0; i < samples; i++)
        filter->weights[i] = (float)scan->rebin.step_rad;
    for (int column = 0; column < filter->columns; column++) {
        const double sine = (column - geometry.center_column) / scan->helix.rays.columns_per_sine;
        filter->slopes[column] = (float)(pow(scan->rows.step / scan->radius_mm, 2) *
                                         fmax(1 - scan->helix.rays.is_flat * sine * sine, 0));
    }
    return TL_OK;
}

void tl_helix_steps_free(tl_helix_steps *steps) {
    tl_decimate_problem_free(&steps->columns);
    tl_decimate_problem_free(&steps->rows);
    tl_filter_problem_free(&steps->filter);
}
