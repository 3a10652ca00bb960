/* Where the source and the detector of a cone-beam view are, in mm and double precision. */
#ifndef TL_CT_GEOMETRY_FRAMES_H
#define TL_CT_GEOMETRY_FRAMES_H

#include <math.h>
#include <stdbool.h>
#include <tomolith/ct.h>

typedef struct tl_vector {
    double x, y, z;
} tl_vector;

static inline tl_vector tl_scaled(tl_vector a, double factor) {
    const tl_vector scaled = {a.x * factor, a.y * factor, a.z * factor};
    return scaled;
}
/* a + factor * b */
static inline tl_vector tl_along(tl_vector a, double factor, tl_vector b) {
    const tl_vector sum = {a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
    return sum;
}
static inline double tl_dot(tl_vector a, tl_vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline tl_vector tl_cross(tl_vector a, tl_vector b) {
    const tl_vector cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return cross;
}
static inline double tl_length(tl_vector a) {
    return sqrt(tl_dot(a, a));
}

/* The angle between the central ray and the ray to a column; 0 for a parallel beam. */
static inline double tl_fan_angle(const tl_ct_geometry *geometry, double column) {
    if (geometry->beam == TL_BEAM_PARALLEL)
        return 0;
    const double ratio =
        (column - geometry->center_column) * geometry->pitch_mm / geometry->source_detector_mm;
    return geometry->detector == TL_DETECTOR_CURVED ? ratio : atan(ratio);
}

/* A curved detector touches this plane at `ahead`, and bends round the point source - shift. */
typedef struct tl_frame {
    tl_vector source;                /* the focal spot */
    tl_vector ahead;                 /* from the source to pixel (center_row, center_column) */
    tl_vector column_step, row_step; /* to the next pixel */
    tl_vector shift;                 /* of a flying focal spot; `source` includes it */
} tl_frame;

/* Whether the views differ by more than a turn about z. */
static inline bool tl_views_differ(const tl_ct_geometry *geometry) {
    return geometry->vectors || geometry->heights_mm || geometry->spot_shifts_mm;
}

/* So many views from `first`. The result points into the same lists. */
static inline tl_ct_geometry tl_some_views(tl_ct_geometry geometry, int64_t first, int64_t count) {
    geometry.views = count;
    if (geometry.angles_rad)
        geometry.angles_rad += first;
    if (geometry.vectors)
        geometry.vectors += TL_CT_VECTOR_VALUES * first;
    if (geometry.heights_mm)
        geometry.heights_mm += first;
    if (geometry.spot_shifts_mm)
        geometry.spot_shifts_mm += TL_CT_SPOT_VALUES * first;
    return geometry;
}

/* These take a validated cone-beam geometry, whose center_row and center_column are the detector's
 * middle if it has vectors. */
tl_frame tl_frame_of(const tl_ct_geometry *geometry, int64_t view);

/* From the source to a pixel. */
tl_vector tl_ray_to(const tl_ct_geometry *geometry, const tl_frame *frame, double row,
                    double column);

/* A direction as so many of a frame's column steps (x), row steps (y) and `ahead` (z). */
tl_vector tl_in_frame(const tl_frame *frame, tl_vector direction);

/* The column (x) and row (y) where a ray from the source lands; z is positive if it does. */
tl_vector tl_pixel_of(const tl_ct_geometry *geometry, const tl_frame *frame, tl_vector direction);

/* Validates the vectors, and works out the lengths that ct.h says follow from them. */
tl_status tl_measure_vectors(tl_ct_geometry *geometry, tl_error *error);

#endif
