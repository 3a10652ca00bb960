/* From the description of a whole scan to the geometry of what is used, and the grid that suits it.
 */
#include "job/ct/geometry/setup.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "job/ct/geometry/beam.h"
#include "job/ct/geometry/field.h"
#include "job/ct/geometry/stated.h"
#include "job/ct/geometry/transforms.h"
#include "job/source/source.h"
#include <inttypes.h>

/* The default axis is the middle of the source's detector, of which binning may drop the end. */
static tl_status derive_geometry(setup *made, const settings *set, tl_error *error) {
    io_scan *used = &made->used;
    io_scan_free(used);
    TL_TRY(scan_copy(&made->whole, used, error));
    used->detector.center_column = set->center.numbers.count
                                       ? set->center.numbers.values[0]
                                       : 0.5 * (double)(used->detector.columns - 1);
    used->detector.lean_deg = set->lean.numbers.count ? set->lean.numbers.values[0] : NAN;
    TL_TRY(scan_wind_helix(used, error));
    if (set->angles_negated)
        scan_scale_steps(used, -1);
    if (set->table_reversed)
        scan_reverse_table(used);
    if (set->angles_negated != set->table_reversed)
        used->trajectory.helix_mm *= -1;
    scan_bin(used, made->bin_columns, made->bin_rows);
    TL_TRY(scan_bend_orbit(used, error));
    scan_pick_views(used, made->kept_views ? io_span(0, made->kept_count) : made->views,
                    made->kept_views);
    TL_TRY(scan_find_angles(used, error));
    made->geometry = scan_geometry(used);
    TL_TRY(tl_ct_resolve(&made->geometry, NULL, error));
    made->coverage = tl_ct_coverage_default();
    return tl_ct_get_coverage(&made->geometry, &made->coverage, error);
}

/* An offset detector's field may be wider than a slice can be. */
static int64_t size_for_field(const setup *made, double voxel_mm) {
    return tl_min(field_size(&made->geometry, made->coverage.field_columns, voxel_mm),
                  TL_CT_MAX_SIZE);
}

/* A source's grid counts where it differs from the default, which may then still follow the flags.
 */
static tl_status state_grid(const setup *made, const tl_source *source, settings *set,
                            tl_error *error) {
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

/* What the flags leave open covers the detector's width, and the height that the views see. A
 * volume of a given --slice-count stays about the origin, or the middle of a list of heights. */
static tl_status choose_grid(setup *made, job *work, tl_error *error) {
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

/* Vectors give the distances and the pitch as means over the views. */
static void state_means(const setup *made, settings *set) {
    const tl_ct_geometry *geometry = &made->geometry;
    STATE(set, source_axis, geometry->source_axis_mm);
    STATE(set, source_detector, geometry->source_detector_mm);
    STATE(set, pixel,
          (number_list){2,
                        {geometry->pitch_mm / (double)made->bin_columns,
                         geometry->row_pitch_mm / (double)made->bin_rows}});
}

/* Takes a set-up with its views and bins, for a source of the --shape that is set. */
static tl_status complete(setup *made, const io_scan *stated, job *work, tl_error *error) {
    settings *set = &work->settings;
    const tl_source *source = &work->request->source;
    const number_list *shape = &set->shape;
    if (source->lacks_pitch && set->origin.pixel == ORIGIN_STATED)
        set->origin.pixel = ORIGIN_DEFAULT;
    else
        made->has_pitch = IS_SET(set, pixel) || IS_SET(set, pixel_angle);
    made->whole = io_scan_unstated();
    made->whole.detector.rows = shape->count == 3 ? (int64_t)shape->values[1] : 1;
    made->whole.detector.columns = (int64_t)shape->values[shape->count - 1];
    TL_TRY(describe_beam(&made->whole, (int64_t)shape->values[0], stated, work, error));
    TL_TRY(derive_geometry(made, set, error));
    if (set->vectors) {
        made->has_pitch = true;
        state_means(made, set);
    }
    if (source->geometry && source->grid)
        TL_TRY(state_grid(made, source, set, error));
    return choose_grid(made, work, error);
}

tl_status setup_of_scan(setup *made, scan *input, job *work, tl_error *error) {
    settings *set = &work->settings;
    io_scan stated = input->file->scan;
    const bool gives_angles = IS_SET(set, angles) || IS_SET(set, angle_step) || set->vectors;
    TL_TRY(expect_content(input->path, input->file->metadata, "scan", error));
    if (stated.is_mirrored && !set->vectors)
        STATE(set, flip_columns, true);
    /* A source describes its detector as it is before --flip-columns. */
    if (set->flip_columns)
        scan_flip(&stated, input->file->data->columns);
    state_scan(set, &stated);
    TL_TRY(scan_prepare(input, work, error));
    *made = (setup){.views = input->views,
                    input->bin_columns,
                    input->bin_rows,
                    .sense_is_open = stated.is_from_scanner && !gives_angles};
    if (!stated.sub_scans)
        return complete(made, &stated, work, error);
    made->joined_mm = fabs(stated.sub_scan_mm[stated.sub_scans - 1] - stated.sub_scan_mm[0]);
    TL_TRY(complete(made, &stated, work, error));
    if (made->geometry.beam != TL_BEAM_CONE || tl_views_differ(&made->geometry))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "only cone beams on circles can be joined; pick one sub-scan, as in "
                       "--dataset '~00'");
    return TL_OK;
}

tl_status setup_of_shape(setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    const io_scan nothing = io_scan_unstated();
    if (set->shape.values[0] > TL_CT_MAX_VIEWS)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--shape has more than %d views", TL_CT_MAX_VIEWS);
    if (!set->vectors && !IS_SET(set, angle_step))
        DEFAULT_TO(set, angles, two_numbers(0, has_source(set) ? 360 : 180));
    *made = (setup){.views = {0, (int64_t)set->shape.values[0], 1}, 1, 1};
    TL_TRY(complete(made, &nothing, work, error));
    DEFAULT_TO(set, center, one_number(0.5 * (double)(made->geometry.columns - 1)));
    return TL_OK;
}

tl_status setup_keep_views(setup *made, const int64_t *views, int64_t count, const job *work,
                           tl_error *error) {
    made->kept_views = views;
    made->kept_count = count;
    return derive_geometry(made, &work->settings, error);
}

tl_status setup_take_range(setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    double *range = set->angles.numbers.values;
    if (!IS_SET(set, angle_scale))
        return set->angles_negated ? derive_geometry(made, set, error) : TL_OK;
    scan_scale_steps(&made->whole, set->angle_scale);
    range[1] = range[0] + set->angle_scale * (range[1] - range[0]);
    set->angle_step *= set->angle_scale;
    return derive_geometry(made, set, error);
}

tl_status setup_take_pose(setup *made, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    io_detector *detector = &made->whole.detector;
    if (set->origin.center_row == ORIGIN_FOUND)
        detector->center_row = set->center_row;
    if (set->origin.detector_tilt == ORIGIN_FOUND)
        detector->tilt_deg = set->detector_tilt;
    if (set->origin.detector_yaw == ORIGIN_FOUND)
        detector->yaw_deg = set->detector_yaw;
    if (set->origin.laminography == ORIGIN_FOUND)
        made->whole.trajectory.laminography_deg = set->laminography;
    return derive_geometry(made, set, error);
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

tl_status setup_take_axis(setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    double *range = set->angles.numbers.values;
    if (!made->geometry.vectors && !set->center.numbers.count)
        SETTLE(set, center, ORIGIN_DEFAULT,
               one_number(0.5 * (double)(made->whole.detector.columns - 1)));
    if (!made->geometry.vectors && made->geometry.beam == TL_BEAM_CONE && !set->lean.numbers.count)
        SETTLE(set, lean, ORIGIN_DEFAULT, one_number(0));
    if (set->angles_negated) {
        range[1] = 2 * range[0] - range[1];
        set->angle_step = 0 - set->angle_step; /* which keeps a minus sign off 0 */
    }
    if (set->angles_negated != set->table_reversed)
        set->helix *= -1;
    TL_TRY(setup_take_pose(made, work, error));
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

void setup_free(setup *made) {
    io_scan_free(&made->whole);
    io_scan_free(&made->used);
    *made = (setup){0};
}

tl_ct_grid setup_plan_grid(const setup *made) {
    tl_ct_grid grid = made->grid;
    if (setup_averages_rows(made))
        grid.slice_spacing_mm = grid.slice_thickness_mm = 0;
    return grid;
}

const char *scan_kind_name(scan_kind kind) {
    static const char *const names[] = {"helix",         "free orbit",      "laminography",
                                        "limited angle", "offset detector", "full turn",
                                        "half turn",     "short scan"};
    return names[kind];
}

scan_kind setup_kind(const setup *made) {
    const tl_ct_coverage *coverage = &made->coverage;
    /* The neighboring views bridge so small a gap without a visible trace. */
    const double harmless_deg = made->geometry.beam == TL_BEAM_PARALLEL ? 2 : 0.05;
    return coverage->helical                                 ? HELIX
           : !coverage->circular                             ? FREE_ORBIT
           : setup_is_slanted(made)                          ? LAMINOGRAPHY
           : coverage->missing_rad * DEGREES >= harmless_deg ? LIMITED_ANGLE
           : coverage->offset_detector                       ? OFFSET_DETECTOR
           : coverage->full_turn                             ? FULL_TURN
           : made->geometry.beam == TL_BEAM_PARALLEL         ? HALF_TURN
                                                             : SHORT_SCAN;
}

bool setup_is_slanted(const setup *made) {
    const double steep = tan(5 / DEGREES), *view = made->geometry.vectors;
    return view && fabs(view[5] - view[2]) > steep * hypot(view[3] - view[0], view[4] - view[1]) &&
           fabs(view[2] - (made->grid.center_z_mm - made->lift_mm)) >
               steep * hypot(view[0], view[1]);
}

void setup_spacing(const setup *made, double spacing_mm[3]) {
    spacing_mm[0] = made->has_pitch ? tl_slice_spacing_mm(&made->geometry, &made->grid) : 0;
    spacing_mm[1] = spacing_mm[2] = made->has_pitch ? made->grid.voxel_mm : 0;
}
