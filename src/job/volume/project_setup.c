/* The scan that `project` makes: by default one that `ct` turns into the volume's own grid. */
#include "job/volume/project_setup.h"
#include "core/sizes.h"
#include "io/sink.h"
#include "job/ct/geometry/beam.h"
#include "job/ct/geometry/trajectory.h"
#include <inttypes.h>

static bool differ(double one_mm, double other_mm) {
    return one_mm > 0 && other_mm > 0 && fabs(one_mm / other_mm - 1) > 1e-4;
}

static bool is_cone(const settings *set) {
    return set->vectors || set->geometry == TL_BEAM_CONE;
}

/* Leaves --voxel unset if the file has none. A given --voxel makes cubes, unless --slice-spacing is
 * given too. */
static tl_status choose_voxel(const io_file *volume, job *work, tl_error *error) {
    settings *set = &work->settings;
    const double *mm = volume->spacing_mm;
    const bool is_spaced = differ(mm[0], mm[2]) && (volume->data->frames > 1 || !is_cone(set));
    if (is_spaced && !isnan(set->voxel) && !IS_SET(set, slice_spacing))
        job_note(work,
                 "--voxel makes cubes, though the file has slices %g mm apart and voxels %g mm "
                 "wide; see --slice-spacing",
                 mm[0], mm[2]);
    if (!isnan(set->voxel) || !(mm[2] > 0))
        return TL_OK;
    if (differ(mm[1], mm[2]))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the voxels of %.700s are %g x %g x %g mm, and must be squares in a slice; "
                       "resample the volume, or give --voxel to take them as such",
                       volume->data->path, mm[0], mm[1], mm[2]);
    STATE(set, voxel, mm[2]);
    if (is_spaced)
        STATE(set, slice_spacing, mm[0]);
    return TL_OK;
}

/* So many pixels of `pitch_mm` span as much as `count` voxels. */
static double pixels_for(int64_t count, double voxel_mm, double pitch_mm) {
    const double pixels = ceil((double)count * voxel_mm / pitch_mm - 1e-3);
    return isnan(pixels) ? (double)count : fmin(fmax(pixels, 1), INT32_MAX);
}

/* Without a list or a step, half a turn has as many views as the detector has columns. */
static tl_status count_views(const job *work, double columns, double *views, tl_error *error) {
    const settings *set = &work->settings;
    int64_t listed;
    TL_TRY(count_listed_views(work, &listed, error));
    const double *range = set->angles.numbers.values;
    const double span = set->angles.numbers.count ? fabs(range[1] - range[0])
                        : has_source(set)         ? 360
                                                  : 180;
    const double step = fabs(set->angle_step) > 0 ? fabs(set->angle_step) : 180 / columns;
    *views = listed ? (double)listed : fmin(fmax(round(span / step), 1), INT32_MAX);
    return TL_OK;
}

static tl_status choose_detector(const io_stack *data, job *work, tl_error *error) {
    settings *set = &work->settings;
    const double slice_mm = IS_SET(set, slice_spacing) ? set->slice_spacing : set->voxel;
    const double ratio = set->source_detector / set->source_axis;
    const double magnification = has_source(set) && !isnan(ratio) ? ratio : 1;
    if (!set->vectors && isnan(set->pixel_angle) && !isnan(set->voxel))
        DEFAULT_TO(set, pixel,
                   (number_list){
                       2,
                       {set->voxel * magnification,
                        (is_cone(set) ? fmin(slice_mm, set->voxel) : slice_mm) * magnification}});
    const number_list *pixel = set->vectors ? &(number_list){0} : &set->pixel;
    const double angular_mm = set->pixel_angle / DEGREES * set->source_axis;
    const double column_mm = pixel->count ? pixel->values[0] / magnification : angular_mm;
    const double row_mm =
        pixel->count ? pixel->values[pixel->count - 1] / magnification : angular_mm;
    const double rows = pixels_for(data->frames, is_cone(set) ? slice_mm : NAN, row_mm);
    double *shape = set->shape.values;
    if (!set->shape.count) {
        shape[1] = pixels_for(tl_max(data->rows, data->columns), set->voxel, column_mm);
        TL_TRY(count_views(work, shape[1], &shape[0], error));
    }
    if (set->shape.count < 3)
        REFINE(set, shape, (number_list){3, {shape[0], rows, shape[1]}});
    if (is_cone(set) || shape[1] == rows)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "--shape has %.0f rows, but in this beam each of the volume's %.0f slices is a "
                   "row; give VIEWS,COLUMNS",
                   shape[1], rows);
}

/* The array is projected as it is stored, so a position counts only along Tomolith's own axes. It
 * scales with --voxel and --slice-spacing. In parallel and fan beam each slice is a row, whatever
 * its height. */
static void take_position(const io_file *volume, setup *made, job *work) {
    settings *set = &work->settings;
    const io_placement place = io_placement_in_scan(volume->metadata);
    const int given = work->request->given.volume_center.count;
    if (!place.has_own_axes)
        job_note(work,
                 "the volume's axes are not Tomolith's, so its position is not used: it is "
                 "projected as it is stored, with the first slice on top; see --volume-center");
    if (!place.has_own_axes || !place.has_middle)
        return;
    const double unit = set->voxel / (volume->spacing_mm[2] > 0 ? volume->spacing_mm[2] : 1);
    const double z_unit =
        volume->spacing_mm[0] > 0 ? made->grid.slice_spacing_mm / volume->spacing_mm[0] : unit;
    double *center = set->volume_center.values;
    bool is_moved = false;
    for (int axis = given; axis < (is_cone(set) ? 3 : 2); axis++) {
        center[axis] = place.middle[axis] * (axis == 2 ? z_unit : unit);
        is_moved |= center[axis] != 0;
    }
    made->grid.center_x_mm = center[0];
    made->grid.center_y_mm = center[1];
    made->grid.center_z_mm = center[2];
    if (is_moved)
        job_note(work,
                 "the volume's middle is at x = %.6g, y = %.6g, z = %.6g mm, as it records; see "
                 "--volume-center",
                 center[0], center[1], center[2]);
}

tl_status project_setup(const io_file *volume, setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    const io_stack *data = volume->data;
    if (data->ndim < 2)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.900s holds a list of numbers; a volume has two or three dimensions",
                       data->path);
    const io_placement place = io_placement_of(volume->metadata);
    const io_grid grid = io_grid_of(&place, (int64_t[]){data->frames, data->rows, data->columns},
                                    volume->spacing_mm);
    if (is_cone(set) && io_shear_deg(&grid) > 0)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the slices of %.700s are sheared by %.3g degrees, as from a tilted gantry; "
                       "resample the volume, or project each slice with --geometry fan or parallel",
                       data->path, io_shear_deg(&grid));
    STATE(set, size, sides_of(data->columns, data->rows));
    if (is_cone(set))
        STATE(set, slice_count, data->frames);
    TL_TRY(choose_voxel(volume, work, error));
    const bool has_voxel = !isnan(set->voxel);
    if (!has_voxel && IS_SET(set, slice_spacing))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the volume has no voxel size, so --slice-spacing needs --voxel as well");
    TL_TRY(choose_detector(data, work, error));
    TL_TRY(setup_of_shape(made, work, error));
    if (!has_voxel && made->has_pitch)
        job_note(work, "the volume has no voxel size, so that of a pixel at the axis is taken; see "
                       "--voxel");
    take_position(volume, made, work);
    return TL_OK;
}
