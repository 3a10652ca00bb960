/* From the description of a whole scan to the geometry of what is used. */
#include "job/ct/geometry/setup.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "job/ct/geometry/beam.h"
#include "job/ct/geometry/grid_choice.h"
#include "job/ct/geometry/stated.h"
#include "job/ct/geometry/transforms.h"
#include "job/source/source.h"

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
    if (IS_SET(set, series))
        scan_drop_turns(used);
    TL_TRY(scan_find_angles(used, error));
    made->geometry = scan_geometry(used);
    TL_TRY(tl_ct_resolve(&made->geometry, NULL, error));
    made->coverage = tl_ct_coverage_default();
    return tl_ct_get_coverage(&made->geometry, &made->coverage, error);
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
    return fit_grid_to_axis(made, set, error);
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
