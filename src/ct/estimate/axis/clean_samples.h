/* The scan whose opposite rays are paired, and its samples without the stripes and zingers that
 * would mislead the match. */
#ifndef TL_CT_ESTIMATE_AXIS_CLEAN_SAMPLES_H
#define TL_CT_ESTIMATE_AXIS_CLEAN_SAMPLES_H

#include "core/sizes.h"
#include "ct/estimate/axis/mirror.h"
#include "ct/geometry/orbit.h"

typedef struct tl_opposites {
    tl_ct_geometry geometry;
    const tl_array *integrals;
    tl_orbit orbit;
    tl_line_pairs pairs;
    bool is_seam;               /* the views barely overlap, so their two ends form one pair */
    const tl_stop *ends[2];     /* the outermost good views of a seam */
    double from_rad, range_rad; /* of the pairs' first lines, from the start of the scan */
    float *stripes;             /* [row][column] */
} tl_opposites;

/* Allocates and fills in `work->stripes`. */
tl_status tl_find_axis_stripes(tl_opposites *work, tl_error *error);

/* For work that visits each sample of so many views. */
int tl_opposites_threads(const tl_opposites *work, int64_t views);

static inline double tl_opposites_span_rad(const tl_opposites *work) {
    return work->orbit.stops[work->orbit.count - 1].angle_rad;
}

static inline float tl_stored_sample(const tl_opposites *work, int64_t view, int64_t row,
                                     int64_t column) {
    const int64_t *strides = work->integrals->strides;
    column = tl_min(tl_max(column, 0), work->pairs.columns - 1);
    return ((const float *)
                work->integrals->data)[view * strides[0] + row * strides[1] + column * strides[2]];
}

/* Unlike fminf() and fmaxf(), these compile to one instruction. */
static inline float tl_least(float a, float b) {
    return a < b ? a : b;
}
static inline float tl_most(float a, float b) {
    return a > b ? a : b;
}

static inline float tl_middle_of(float a, float b, float c) {
    return tl_most(tl_least(a, b), tl_least(tl_most(a, b), c));
}

/* Returns a sample without its stripe. The median of three neighbors also removes zingers. */
static inline float tl_clean_sample(const tl_opposites *work, int64_t view, int64_t row,
                                    int column) {
    const float *stripes = work->stripes + row * work->pairs.columns;
    const int before = (int)tl_max(column - 1, 0),
              after = (int)tl_min(column + 1, work->pairs.columns - 1);
    return tl_middle_of(tl_stored_sample(work, view, row, before) - stripes[before],
                        tl_stored_sample(work, view, row, column) - stripes[column],
                        tl_stored_sample(work, view, row, after) - stripes[after]);
}

#endif
