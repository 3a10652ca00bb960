/* Choosing the volume's grid from the flags, the source and what the views see. */
#include "job/ct/geometry/grid_choice.h"
#include "core/options.h"
#include "core/sizes.h"
#include "job/ct/geometry/field.h"
#include <inttypes.h>

/* An offset detector's field may be wider than a slice can be. */
static int64_t size_for_field(const setup *made, double voxel_mm) {
    return tl_min(field_size(&made->geometry, made->coverage.field_columns, voxel_mm),
                  TL_CT_MAX_SIZE);
}

tl_status state_grid(const setup *made, const tl_source *source, settings *set, tl_error *error) {
    setup own = {.coverage = tl_ct_coverage_default()};
    tl_ct_grid grid, plain = tl_ct_grid_default();
    TL_TRY(TL_ADOPT(tl_ct_geometry, &own.geometry, source->geometry, error));
    TL_TRY(TL_ADOPT(tl_ct_grid, &grid, source->grid, error));
    TL_TRY(tl_ct_resolve(&own.geometry, &plain, error));
    TL_TRY(tl_ct_get_coverage(&own.geometry, &own.coverage, error));
    const double voxel_mm = grid.voxel_mm > 0 ? grid.voxel_mm : plain.voxel_mm;
    const double usual_mm = own.geometry.beam == TL_BEAM_CONE ? voxel_mm : 0;
    const double spacing_mm = grid.slice_spacing_mm > 0 ? grid.slice_spacing_mm : usual_mm;
    const field_height seen =
        field_height_of(&own.geometry, &own.coverage, spacing_mm, grid.slice_thickness_mm);
    const int64_t field = size_for_field(&own, voxel_mm), size = grid.size ? grid.size : field;
    if (size != field || (grid.lines && grid.lines != field))
        STATE(set, size, sides_of(size, grid.lines ? grid.lines : size));
    if (spacing_mm != usual_mm)
        STATE(set, slice_spacing, spacing_mm);
    if (grid.slice_thickness_mm > 0 && grid.slice_thickness_mm != spacing_mm)
        STATE(set, slice_thickness, grid.slice_thickness_mm);
    if (voxel_mm != plain.voxel_mm)
        STATE(set, voxel, voxel_mm);
    if (grid.slices && grid.slices != seen.slices && made->geometry.beam == TL_BEAM_CONE)
        STATE(set, slice_count,
              IS_GIVEN(set, slice_spacing)
                  ? tl_max(llround(fmin((double)grid.slices * spacing_mm / set->slice_spacing,
                                        INT32_MAX)),
                           1)
                  : grid.slices);
    const double usual_z_mm =
        grid.slices == seen.slices ? seen.center_z_mm
        : grid.slices ? table_middle(own.geometry.heights_mm, own.geometry.views, spacing_mm)
                      : 0;
    if (grid.center_x_mm != 0 || grid.center_y_mm != 0 || grid.center_z_mm != usual_z_mm)
        STATE(set, volume_center,
              (number_list){3, {grid.center_x_mm, grid.center_y_mm, grid.center_z_mm}});
    return TL_OK;
}

static tl_status expect_fitting(int64_t count, const char *flag, double voxel_mm,
                                const char *length_flag, tl_error *error) {
    if (count <= TL_CT_MAX_SIZE)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "what was scanned spans %" PRId64 " voxels of %g mm, and the limit is %d; give "
                   "%s for a part of it, or a larger %s",
                   count, voxel_mm, TL_CT_MAX_SIZE, flag, length_flag);
}

tl_status choose_grid(setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    const tl_ct_geometry *geometry = &made->geometry;
    const bool is_cone = geometry->beam == TL_BEAM_CONE;
    tl_ct_grid *grid = &made->grid;
    *grid = tl_ct_grid_default();
    grid->voxel_mm =
        IS_SET(set, voxel) ? set->voxel : geometry->pitch_mm / tl_ct_magnification(geometry);
    const double spacing_mm = IS_SET(set, slice_spacing) ? set->slice_spacing : grid->voxel_mm;
    /* In parallel and fan beam, `project` has a row for each slice, whatever their spacing. */
    if (IS_SET(set, slice_spacing) && (is_cone || work->request->command != PROJECT))
        grid->slice_spacing_mm = spacing_mm;
    grid->slice_thickness_mm = IS_SET(set, slice_thickness) ? set->slice_thickness : 0;
    const field_height seen =
        field_height_of(geometry, &made->coverage, spacing_mm, grid->slice_thickness_mm);
    const int64_t field = field_size(geometry, geometry->columns, grid->voxel_mm);
    grid->size = IS_SET(set, size) ? (int64_t)set->size.values[0] : field;
    grid->lines = IS_SET(set, size) ? (int64_t)set->size.values[1] : field;
    const int64_t joined = llround(fmin(made->joined_mm / spacing_mm, TL_CT_MAX_SIZE));
    grid->slices = IS_SET(set, slice_count) ? set->slice_count : seen.slices + joined;
    if (grid->size == 1 && geometry->columns > 1 && !IS_SET(set, size))
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "one voxel of %g mm is wider than what was scanned; check --voxel and --pixel",
            grid->voxel_mm);
    TL_TRY(expect_fitting(grid->size, "--size", grid->voxel_mm, "--voxel", error));
    TL_TRY(expect_fitting(is_cone ? grid->slices : 0, "--slice-count", spacing_mm,
                          IS_SET(set, slice_spacing) ? "--slice-spacing" : "--voxel", error));
    made->follows_field = !IS_SET(set, slice_count) && set->volume_center.count != 3;
    const io_trajectory *whole = &made->whole.trajectory;
    made->lift_mm = made->follows_field ? seen.center_z_mm
                    : set->volume_center.count == 3 || set->vectors
                        ? 0
                        : table_middle(whole->heights_mm, whole->height_count, spacing_mm);
    grid->center_x_mm = set->volume_center.values[0];
    grid->center_y_mm = set->volume_center.values[1];
    grid->center_z_mm = set->volume_center.values[2] + made->lift_mm;
    if (!is_cone && grid->center_z_mm != 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the Z of --volume-center must be 0, as every row is a slice; choose rows "
                       "with --slices");
    TL_TRY(tl_ct_complete(&made->geometry, grid, error));
    if (made->lift_mm != 0)
        job_note(work,
                 "the volume is centered on what the detector sees, at z = %.6g mm; see "
                 "--volume-center",
                 made->lift_mm);
    DEFAULT_TO(set, size, sides_of(grid->size, grid->lines));
    DEFAULT_TO(set, voxel, grid->voxel_mm);
    if (is_cone)
        DEFAULT_TO(set, slice_count, grid->slices);
    if (grid->slice_spacing_mm > 0) {
        DEFAULT_TO(set, slice_spacing, grid->slice_spacing_mm);
        DEFAULT_TO(set, slice_thickness, grid->slice_thickness_mm);
    }
    REFINE(set, volume_center,
           (number_list){3, {grid->center_x_mm, grid->center_y_mm, grid->center_z_mm}});
    return TL_OK;
}

/* An offset detector scans a shorter stretch of a helix fully. The slices that were chosen are all
 * of them, or the middle one for a picture. */
static void shorten_helix(setup *made, settings *set) {
    const bool takes_all = set->slices.end - set->slices.first == made->grid.slices;
    const int64_t count = set->slice_count = made->grid.slices =
        field_height_of(&made->geometry, &made->coverage, made->grid.slice_spacing_mm,
                        made->grid.slice_thickness_mm)
            .slices;
    if (set->slices.end == UNSET)
        return;
    set->slices.first = takes_all ? 0 : count / 2;
    set->slices.end = takes_all ? count : count / 2 + 1;
}

tl_status fit_grid_to_axis(setup *made, settings *set, tl_error *error) {
    if ((set->origin.center_row == ORIGIN_FOUND || set->origin.laminography == ORIGIN_FOUND) &&
        made->follows_field)
        set->volume_center.values[2] = made->grid.center_z_mm = made->lift_mm =
            field_height_of(&made->geometry, &made->coverage, made->grid.slice_spacing_mm,
                            made->grid.slice_thickness_mm)
                .center_z_mm;
    if (made->coverage.helical && made->coverage.offset_detector && made->follows_field &&
        !IS_GIVEN(set, slices))
        shorten_helix(made, set);
    if (set->origin.size == ORIGIN_DEFAULT) {
        made->grid.size = made->grid.lines = size_for_field(made, made->grid.voxel_mm);
        set->size = sides_of(made->grid.size, made->grid.lines);
    }
    return tl_ct_complete(&made->geometry, &made->grid, error);
}
