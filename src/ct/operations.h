/* The CT operations that back ends have kernels for. A problem is fixed when a plan is made; a task
 * is one run. A task's arrays are on the kernel's device, with any strides. */
#ifndef TL_CT_OPERATIONS_H
#define TL_CT_OPERATIONS_H

#include "core/kernel.h"
#include <tomolith/ct.h>

/* Line integrals, times weights, padded, and convolved round a ring of `length` samples:
 *     | the row | last sample x taper, falling | zeros | first sample x taper, rising |
 * The row's level far beyond the ring, far_share x the mean of its first and last sample, is first
 * taken from the row and the tapers: the ramp of an endless constant is 0, but not that of a ring.
 */
#define TL_OPERATION_FILTER "filter"

typedef struct tl_filter_problem {
    int views, columns;
    int rows;          /* the most in a task */
    int length;        /* even, and at least twice the width */
    int pad;           /* entries in the taper */
    int width, before; /* a filtered row has `width` columns, from `before` ahead of the first */
    float far_share;
    float center_row;
    /* The width of a back-projected column, in these. A window spans that column's bandwidth. */
    float window_scale;
    float lift; /* the share by which the ramp is raised in the middle of that bandwidth */
    /* Before its weight, a sample moves by this share toward the next, or if negative the one
     * before. */
    float shift;
    bool is_separable; /* a weight is a column's factor times a view's */
    /* Host tables. */
    float *weights; /* [view][column], or if separable [column] and then [view] */
    /* [column], or NULL. A cone beam's weights are over sqrt(1 + slope (row - center_row)^2). */
    float *slopes;
    float *taper;    /* from next to the row outward */
    float *response; /* [length], real and even; it includes the 1 / length of the inverse FFT */
} tl_filter_problem;

static inline int64_t tl_weight_count(const tl_filter_problem *problem) {
    const int64_t views = problem->views;
    return problem->is_separable ? problem->columns + views : problem->columns * views;
}

typedef struct tl_filter_task {
    tl_ct_samples samples;
    tl_array filtered;
    unsigned long long *repaired; /* a counter on the device, to add to */
    int first_view, first_row;
} tl_filter_task;

/* The line integrals of a filter task's samples on their own, into `filtered`. It has no problem.
 */
#define TL_OPERATION_INTEGRALS "integrals"

/* What tl_fbp_backproject() describes. Samples beyond the detector are 0. */
#define TL_OPERATION_BACKPROJECT "backproject"

/* Which formula finds the column of a voxel; see projection.h. */
typedef enum tl_ray_model {
    TL_RAYS_PARALLEL,
    TL_RAYS_FLAT,
    TL_RAYS_CURVED,
    TL_RAYS_GENERAL /* any fan: very wide, or with voxels at or behind the source */
} tl_ray_model;

/* TL_RAYS_CURVED serves detectors that end within this sine of the central ray: 33 degrees. */
#define TL_CURVED_MAX_SINE 0.55

/* Voxels nearer to the source than twice this share of source_axis fade out, and those nearer than
 * this get nothing from the view. Only corners far outside the field of view come so close. */
#define TL_NEAR_SOURCE (1.0F / 32)

/* What kernels need of the geometry, in voxels and columns. */
typedef struct tl_rays {
    float left, top;       /* x and y of voxel [0][0] */
    float scale;           /* fan beam: source_detector / pitch */
    float center_fraction; /* the axis is at center_column + center_fraction */
    int center_column;
    int is_curved;
} tl_rays;

/* The cosine and sine of a view, times voxel / pitch (parallel) or voxel / source_axis (fan). */
typedef struct tl_direction {
    float cosine, sine;
} tl_direction;

typedef struct tl_backproject_problem {
    int views, columns;
    int size, lines; /* of a slice */
    int slices;      /* the most in a task */
    tl_ray_model model;
    tl_rays rays;
    tl_direction *directions; /* on the host */
    double columns_per_voxel; /* the largest anywhere in the volume; not for TL_RAYS_GENERAL */
    /* What all that was derived from, for the reference. */
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    const struct tl_merge_design *merging; /* only for the hierarchical operations */
} tl_backproject_problem;

typedef struct tl_backproject_task {
    tl_array filtered; /* [view][slice][column] */
    int first_view;
    tl_array volume;
    bool adds;
    tl_progress progress; /* for kernels that return only when they are done */
} tl_backproject_task;

#endif
