/* What CT operations share: the scan's geometry, the volume's grid and the meaning of samples.
 *
 * Projections are [view][row][column] and volumes [slice][line][column]. In a slice, x grows with
 * the column and y falls with the line. At angle a,
 *     across = x cos a + y sin a,    along = source_axis - x sin a + y cos a,
 * and the point is seen in detector column center + u / pixel, where u is `across` (parallel),
 * source_detector * across / along (flat) or source_detector * atan(across / along) (curved).
 *
 * z is up, and row 0 and slice 0 are the top. In cone beam the point is seen in detector row
 * center_row - v / row_pitch, where v is source_detector * z / along (flat) or
 * source_detector * z / hypot(across, along) (curved). */
#ifndef TOMOLITH_CT_H
#define TOMOLITH_CT_H

#include <math.h>
#include <tomolith/array.h>

enum { TL_CT_MAX_VIEWS = 1 << 20, TL_CT_MAX_COLUMNS = 1 << 16, TL_CT_MAX_SIZE = 1 << 16 };
enum { TL_CT_VECTOR_VALUES = 12, TL_CT_SPOT_VALUES = 3 };

/* In parallel and fan beam, every detector row is a slice of its own. */
typedef enum tl_beam { TL_BEAM_PARALLEL = 0, TL_BEAM_FAN = 1, TL_BEAM_CONE = 2 } tl_beam;

typedef enum tl_detector {
    TL_DETECTOR_FLAT = 0,
    TL_DETECTOR_CURVED = 1 /* an arc about the source */
} tl_detector;

typedef struct tl_ct_geometry {
    size_t struct_size;
    tl_beam beam;
    tl_detector detector;
    int64_t views, rows, columns;
    const double *angles_rad; /* one a view, in any order; plans keep a copy */
    double pitch_mm;          /* between columns, along the arc if curved; default 1 */
    double row_pitch_mm;      /* between rows; 0 means the same as pitch_mm */
    double center_column;     /* where the axis is seen; NaN means (columns - 1) / 2 */
    double source_axis_mm, source_detector_mm; /* fan and cone beam */

    /* The remaining members are for cone beam. The central ray runs from the source at a right
     * angle to the axis, and meets the detector at center_column and center_row. */
    double center_row; /* NaN means (rows - 1) / 2; it may lie off the detector */
    /* These turn the detector about the point where the central ray meets it, in this order and by
     * up to 45 degrees each. Yaw moves its last column away from the source, and tilt moves its
     * last row away. A curved detector has no yaw or tilt. With a lean, the image of the axis moves
     * tan(lean_rad) mm along the rows for each mm down the columns. */
    double yaw_rad, tilt_rad, lean_rad;
    /* Unless NULL, [view][12] for a flat detector on any orbit, in mm: x, y and z of the source, of
     * the detector's middle, of the step to the next column and of that to the next row. Plans keep
     * a copy. The other angles and lengths are then ignored, and tl_ct_resolve() fills in mean
     * pitches and distances, taking the origin for the axis. */
    const double *vectors;
    /* Unless NULL, [view]: the z of the source and the detector, which makes the orbit a helix.
     * Plans keep a copy of this list and of the next. Neither goes with vectors. */
    const double *heights_mm;
    /* Unless NULL, [view][3]: how far a flying focal spot is from the source's place, in the
     * directions of `across`, `along` and z. The detector does not follow it. */
    const double *spot_shifts_mm;
} tl_ct_geometry;

static inline tl_ct_geometry tl_ct_geometry_default(void) {
    TL_ZEROED(tl_ct_geometry, geometry);
    geometry.pitch_mm = 1;
    geometry.center_column = geometry.center_row = NAN;
    return geometry;
}

typedef struct tl_ct_grid {
    size_t struct_size;
    int64_t size;                    /* columns of a slice; 0 means the detector's columns */
    double voxel_mm;                 /* 0 means the pitch divided by the magnification */
    double center_x_mm, center_y_mm; /* the middle of a slice, from the axis */
    /* z = center_z_mm + ((slices - 1) / 2 - slice) * slice_spacing_mm. Only a cone beam's slices
     * can be counted or moved here. Those of other beams are as many as fill the detector's height.
     */
    int64_t slices; /* 0 means the detector's rows */
    double center_z_mm;
    int64_t lines; /* of a slice; 0 means `size` */
    /* In parallel and fan beam, slices other than the rows need the plan of slicer.h. */
    double slice_spacing_mm; /* 0 means voxel_mm in cone beam, and otherwise a row */
    /* A reconstructed slice is the mean over this height, or over a row if that is more. The
     * projector pair does not use it. 0 means the spacing. */
    double slice_thickness_mm;
} tl_ct_grid;

static inline tl_ct_grid tl_ct_grid_default(void) {
    TL_ZEROED(tl_ct_grid, grid);
    return grid;
}

/* Validates both, and replaces the values that stand for defaults. `grid` may be NULL. Its last
 * three members stay as they are, so that a 0 still follows a later change of `size` or `voxel_mm`.
 */
TL_API tl_status tl_ct_resolve(tl_ct_geometry *geometry, tl_ct_grid *grid, tl_error *error);

/* Likewise, and fills in those three too. Where each row is a slice, the two lengths become 0. */
TL_API tl_status tl_ct_complete(tl_ct_geometry *geometry, tl_ct_grid *grid, tl_error *error);

/* Fills in the vectors, [view][12], of any cone-beam geometry with a flat detector. */
TL_API tl_status tl_ct_get_vectors(const tl_ct_geometry *geometry, double *vectors,
                                   tl_error *error);

/* source_detector / source_axis, or 1 for a parallel beam. */
TL_API double tl_ct_magnification(const tl_ct_geometry *geometry);

/* How much of the turn the views cover. */
typedef struct tl_ct_coverage {
    size_t struct_size;
    int full_turn;      /* every ray is measured from both sides */
    double range_rad;   /* the arcs of all views together */
    double missing_rad; /* what a complete reconstruction would need in addition */
    /* Set if the views span over three quarters of a turn and the axis is within 40% of the
     * detector's width from one edge. `field_columns` is the width of the field of view: wider than
     * the detector in that case, and otherwise equal to it. */
    int offset_detector;
    int64_t field_columns;
    /* This is 0 if the source does not circle the z axis at one height while facing it, or if its
     * focal spot flies. FDK cannot reconstruct such a scan, and of the members above only the
     * last two then have a meaning, and none for vectors. */
    int circular;
    int64_t helical; /* set if the heights run one way, with no yaw, tilt or lean */
} tl_ct_coverage;

static inline tl_ct_coverage tl_ct_coverage_default(void) {
    TL_ZEROED(tl_ct_coverage, coverage);
    return coverage;
}

TL_API tl_status tl_ct_get_coverage(const tl_ct_geometry *geometry, tl_ct_coverage *coverage,
                                    tl_error *error);

/* Measured samples, and what turns them into line integrals: with a flat,
 * -ln((projections - dark) / (flat - dark)); without one, they are line integrals already.
 * A sample that gives no finite result is interpolated from its neighbors in the row. */
typedef struct tl_ct_samples {
    size_t struct_size;
    tl_array projections; /* [view][row][column], of any type */
    /* These are float32 [row][column], and absent while `data` is NULL. With zero strides, one
     * value serves every pixel: for example, a flat of 1 means that the projections are
     * transmission. */
    tl_array flat, dark;
    /* Beam hardening: an integral p becomes the sum of hardening[n] * p^n, unless all are 0. */
    float hardening[6];
    /* If this is above 0, a starved sample counts as this much above the dark. A sample is starved
     * if it is at or below the dark beside another that is dim too, in a row that has some beam. */
    float least_signal;
} tl_ct_samples;

static inline tl_ct_samples tl_ct_samples_default(void) {
    TL_ZEROED(tl_ct_samples, samples);
    return samples;
}

/* Computes only the line integrals, from host arrays into a host array. `repaired` gets the number
 * of samples that were interpolated, and may be NULL. */
TL_API tl_status tl_ct_line_integrals(const tl_ct_samples *samples, const tl_array *integrals,
                                      int64_t *repaired, tl_error *error);

#endif
