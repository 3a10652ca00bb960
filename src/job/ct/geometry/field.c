/* Measuring the field of view in voxels. */
#include "job/ct/geometry/field.h"
#include "core/sizes.h"
#include <math.h>
#include <stdbool.h>

/* Less than this share of the detector's height is not worth moving or growing the volume for. */
static const double NEGLIGIBLE_HEIGHT = 0.01;
/* A further slice would have its middle well outside what the axis sees. */
static const double HEIGHT_SLACK = 0.51;

/* The length may exceed the voxels by `slack` of one. */
static int64_t voxels_for(double length_mm, double voxel_mm, double slack) {
    return tl_max(1, (int64_t)ceil(fmin(length_mm / voxel_mm, INT32_MAX) - slack));
}

/* A width that is whole but for the rounding of a pitch gets no further voxel. */
int64_t field_size(const tl_ct_geometry *geometry, int64_t columns, double voxel_mm) {
    const double width_mm = (double)columns * geometry->pitch_mm / tl_ct_magnification(geometry);
    return voxels_for(width_mm, voxel_mm, fmin(0.5, 1e-3 * width_mm / voxel_mm));
}

/* The height at which the ray to the detector's middle passes the axis. A ray that runs more along
 * the axis than across it is taken to aim at the origin. */
static double aim_of(const double *view) {
    const double x = view[3] - view[0], y = view[4] - view[1], z = view[5] - view[2];
    const double across = x * x + y * y;
    return across > z * z ? view[2] - z * (view[0] * x + view[1] * y) / across : 0;
}

double table_middle(const double *heights_mm, int64_t views, double spacing_mm) {
    return heights_mm
               ? spacing_mm * round((heights_mm[0] + heights_mm[views - 1]) / 2 / spacing_mm) + 0
               : 0;
}

/* The height of the first view, counting from one end of the scan, that is so far round from that
 * end; NaN if there is none. */
static double height_after(const tl_ct_geometry *geometry, bool from_last, double turn_rad) {
    const int64_t start = from_last ? geometry->views - 1 : 0, step = from_last ? -1 : 1;
    for (int64_t view = start; view >= 0 && view < geometry->views; view += step)
        if (fabs(geometry->angles_rad[view] - geometry->angles_rad[start]) >= turn_rad)
            return geometry->heights_mm[view];
    return NAN;
}

/* The outermost slices are those that the last half turn and fan still have within their cone,
 * even where the field comes nearest to the source. An offset detector needs a whole turn. */
tl_bounds fully_scanned(const tl_ct_geometry *geometry, const tl_ct_coverage *coverage) {
    const double half_columns = (double)coverage->field_columns / 2;
    const double fan_rad = tl_fan_angle(geometry, geometry->center_column + half_columns);
    const double turn_rad = coverage->offset_detector ? 2 * M_PI : M_PI + 2 * fan_rad;
    const double row_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
    const double rows[] = {geometry->center_row - (double)(geometry->rows - 1),
                           geometry->center_row};
    const bool rises = geometry->heights_mm[geometry->views - 1] > geometry->heights_mm[0];
    const double spread = sin(fan_rad) * row_mm;
    return (tl_bounds){
        height_after(geometry, !rises, turn_rad) + rows[0] * row_mm + fabs(rows[0]) * spread,
        height_after(geometry, rises, turn_rad) + rows[1] * row_mm - fabs(rows[1]) * spread};
}

field_height field_height_of(const tl_ct_geometry *geometry, const tl_ct_coverage *coverage,
                             double spacing_mm, double thickness_mm) {
    if (geometry->beam != TL_BEAM_CONE)
        return (field_height){geometry->rows, 0};
    const double row_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
    const double height_mm = (double)geometry->rows * row_mm;
    const tl_bounds full = coverage->helical ? fully_scanned(geometry, coverage) : TL_NO_BOUNDS;
    const double overlap_mm = fmax(thickness_mm - spacing_mm, 0);
    if (full.high - full.low - overlap_mm >= 2 * spacing_mm) {
        const double middle = table_middle((double[]){full.low, full.high}, 2, spacing_mm);
        const double half = fmin(full.high - middle, middle - full.low);
        return (field_height){(int64_t)fmin((2 * half - overlap_mm) / spacing_mm, INT32_MAX),
                              middle};
    }
    tl_bounds aims = TL_NO_BOUNDS;
    const double lift_mm = (geometry->center_row - 0.5 * (double)(geometry->rows - 1)) * row_mm;
    for (int64_t view = 0; view < geometry->views; view++)
        tl_include(&aims, geometry->vectors
                              ? aim_of(geometry->vectors + TL_CT_VECTOR_VALUES * view)
                              : lift_mm + (geometry->heights_mm ? geometry->heights_mm[view] : 0));
    const double travel_mm = aims.high - aims.low, middle_mm = (aims.low + aims.high) / 2;
    const double least_mm = NEGLIGIBLE_HEIGHT * height_mm;
    const bool travels = !coverage->circular && travel_mm > least_mm;
    const int64_t moved = fabs(middle_mm) > least_mm ? llround(middle_mm / spacing_mm) : 0;
    return (field_height){
        voxels_for(height_mm + (travels ? travel_mm : 0), spacing_mm, HEIGHT_SLACK),
        (double)moved * spacing_mm};
}
