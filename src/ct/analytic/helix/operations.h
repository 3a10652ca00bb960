/* The operations of weighted filtered back-projection (Stierstorfer and others, 2004).
 *
 * The fans of a helix are sorted into parallel views: sets of rays that are parallel when seen from
 * above. Parallel view `half * half_turn + direction` has one of `half_turn` directions, and odd
 * halves look the other way. A pass takes a few directions in all the halves that see a slab. */
#ifndef TL_CT_ANALYTIC_HELIX_OPERATIONS_H
#define TL_CT_ANALYTIC_HELIX_OPERATIONS_H

#include "core/element.h"
#include "ct/operations.h"

enum { TL_HELIX_SPOTS = 4, TL_HELIX_DIRECTIONS = 32 };

/* Its arrays are [slot][row][column], with `directions` slots for each half in turn. */
typedef struct tl_helix_pass {
    int first_direction, directions, first_half, halves;
} tl_helix_pass;

typedef struct tl_view_span {
    int first, end;
} tl_view_span;

/* Each ray of a parallel view, interpolated linearly between the two nearest views of its focal
 * spot. Beyond the views that a task has, the first or the last of them stands in. */
#define TL_OPERATION_REBIN "rebin"

/* Angles count in the sense of rotation, so they rise. */
typedef struct tl_rebin_ray {
    double lag_rad; /* from the parallel view's angle to the source's */
    int column, spot;
} tl_rebin_ray;

typedef struct tl_rebin_problem {
    double first_rad, step_rad; /* of the parallel views */
    int half_turn, ray_count;
    int starts[TL_HELIX_SPOTS + 1]; /* of each spot's views in the next two lists */
    /* Host tables. */
    double *angles_rad;
    int *views;
    tl_rebin_ray *rays;
} tl_rebin_problem;

typedef struct tl_rebin_task {
    tl_array from; /* [view][row][column] */
    int first_view;
    tl_array to; /* [slot][row][ray] */
    tl_helix_pass pass;
} tl_rebin_task;

typedef struct tl_view_pair {
    int before, after;
    float share_after;
} tl_view_pair;

static inline int tl_helix_slots(tl_helix_pass pass) {
    return pass.directions * pass.halves;
}

TL_KERNEL_INLINE int tl_view_of_slot(tl_helix_pass pass, int half_turn, int slot) {
    return (pass.first_half + slot / pass.directions) * half_turn + pass.first_direction +
           slot % pass.directions;
}

TL_KERNEL_INLINE tl_view_pair tl_views_round(const tl_rebin_problem *problem, int parallel_view,
                                             tl_rebin_ray ray) {
    const double angle = problem->first_rad + parallel_view * problem->step_rad + ray.lag_rad;
    const double *angles = problem->angles_rad;
    int low = problem->starts[ray.spot];
    for (int count = problem->starts[ray.spot + 1] - 1 - low; count > 1; count -= count / 2)
        low += angles[low + count / 2] <= angle ? count / 2 : 0;
    const float share = (float)(angle - angles[low]) / (float)(angles[low + 1] - angles[low]);
    const tl_view_pair pair = {problem->views[low], problem->views[low + 1],
                               share < 0 ? 0 : (share > 1 ? 1 : share)};
    return pair;
}

/* Where a view lies in the task's samples, in floats. */
TL_KERNEL_INLINE int64_t tl_rebin_offset(const tl_rebin_task *task, int view, int column) {
    const int64_t own = view - task->first_view, last = task->from.shape[0] - 1;
    return (own < 0 ? 0 : (own > last ? last : own)) * task->from.strides[0] +
           column * task->from.strides[2];
}

/* For each direction, a voxel gets the weighted mean of the bilinearly interpolated samples of all
 * halves. A weight is 1 in the middle rows, and falls as a smooth step to 0 over the outer
 * `taper` of the aperture. Beyond the rows the edge repeats, and beyond the columns samples
 * are 0. The weights' sum counts as at least TL_HELIX_LEAST_WEIGHT, so that a voxel fades out
 * beyond the ends of the scan. sight.h has the geometry. */
#define TL_OPERATION_HELIX "helix"
#define TL_HELIX_LEAST_WEIGHT (1.0F / 64)

/* Voxels count as at least this many source radii from the source. */
#define TL_HELIX_NEAREST (1.0F / 16)

/* Rows count from the middle one. A sine is a distance from the axis over the source's. */
typedef struct tl_helix_rays {
    float left, top;        /* x and y of voxel [0][0], in voxels */
    float columns_per_sine; /* the axis is at the middle column */
    float field_sine;       /* of the outermost ray */
    float views_per_rad;    /* negative if the angles fall */
    float rows_per_slice;   /* at the axis */
    float level_row;        /* of a ray that neither climbs nor falls */
    float aperture,
        widest;        /* half of the detector's height in rows, and the most it is widened to */
    float travel;      /* the aperture that the axis needs: see sight.h */
    float taper, edge; /* a share of the aperture, and 1 over that */
    int columns, is_flat;
} tl_helix_rays;

typedef struct tl_helix_problem {
    int size, lines, rows;
    int slices, halves; /* the most in a task */
    int half_turn, views;
    int lead; /* entries of `depths` before that of view 0, and after that of the last view */
    tl_helix_rays rays;
    double steepest; /* the most rows from one slice to the next */
    /* Host tables. */
    tl_direction *directions; /* [half_turn], times voxel / source radius */
    float *depths;            /* the source's place in slices, at each parallel view's angle */
    int grid_slices;
    int first_whole, end_whole; /* no voxel of the slices between these fades at the scan's ends */
    tl_view_span *spans; /* [grid_slices]: parallel views beyond these do not see the slice */
} tl_helix_problem;

typedef struct tl_helix_task {
    tl_array filtered; /* contiguous; it may have more directions than the problem has left */
    tl_helix_pass pass;
    int first_slice;
    tl_array volume;
    bool adds;
    tl_progress progress; /* for kernels that return only when they are done */
} tl_helix_task;

/* The parallel views that may see some of the slices from `first` to `last`. */
TL_KERNEL_INLINE tl_view_span tl_span_of(const tl_view_span *spans, int first, int last) {
    const tl_view_span a = spans[first], b = spans[last];
    const tl_view_span both = {a.first < b.first ? a.first : b.first,
                               a.end > b.end ? a.end : b.end};
    return both;
}

/* The halves in which a direction has one of these views. */
TL_KERNEL_INLINE tl_view_span tl_halves_of(tl_view_span views, int half_turn, int direction) {
    const tl_view_span halves = {(views.first - direction + half_turn - 1) / half_turn,
                                 (views.end - direction + half_turn - 1) / half_turn};
    return halves;
}

/* The directions in each pass but the last: an even number. */
static inline int tl_helix_directions(const tl_helix_problem *problem) {
    const int passes = (problem->half_turn - 1) / TL_HELIX_DIRECTIONS + 1;
    return ((problem->half_turn - 1) / passes + 2) / 2 * 2;
}

/* Those of a pass that count. */
static inline int tl_helix_used(const tl_helix_problem *problem, tl_helix_pass pass) {
    const int left = problem->half_turn - pass.first_direction;
    return left < pass.directions ? left : pass.directions;
}

static inline int64_t tl_helix_depths(const tl_helix_problem *problem) {
    return problem->views + 2 * (int64_t)problem->lead;
}

/* About how many halves of a direction see a voxel on the axis. */
static inline double tl_helix_halves_seen(const tl_helix_problem *problem) {
    return fmin(problem->rays.aperture / problem->rays.travel, problem->halves);
}

/* The updates of the largest task, for a kernel that takes so many slices at a time. Kernels
 * compare alike for any height of slab, so all slabs get the same one. */
static inline double tl_helix_updates(const tl_helix_problem *problem, int together) {
    const double beam_slices = 2 * problem->rays.aperture / problem->rays.rows_per_slice;
    return (double)problem->size * problem->lines * problem->slices * tl_helix_directions(problem) *
           tl_helix_halves_seen(problem) * (1 + together / fmin(beam_slices, problem->grid_slices));
}

/* The rows that kernels add above and below the samples, so that the widest aperture has some. */
static inline int tl_helix_margin(const tl_helix_problem *problem) {
    return (int)ceil(fmax(problem->rays.widest - (problem->rows - 1) / 2.0, 0)) + 1;
}

#endif
