/* Measuring the field of view in voxels. */
#include "job/ct/geometry/field.h"
#include "core/sizes.h"
#include "ct/geometry/upright.h"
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

field_height field_height_of(const tl_ct_geometry *geometry, const tl_ct_coverage *coverage,
                             double spacing_mm) {
    if (geometry->beam != TL_BEAM_CONE)
        return (field_height){geometry->rows, 0};
    const double row_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
    const double height_mm = (double)geometry->rows * row_mm;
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
