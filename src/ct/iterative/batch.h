/* The batch of problems that is being solved, and the steps that the iterative methods share. Steps
 * are queued on the run's stream, and only those that return numbers to the host wait for it. */
#ifndef TL_CT_ITERATIVE_BATCH_H
#define TL_CT_ITERATIVE_BATCH_H

#include "core/sizes.h"
#include "ct/iterative/plan.h"

struct tl_solve {
    tl_solver *plan;
    tl_solver_settings settings;
    tl_call_scope scope;
    double fraction; /* of the call, as last reported */
    int problems, iteration;
    bool is_zero; /* x starts as all zero */
    /* The plan's buffers, narrowed to the batch. Those that the problems share are broadcast. */
    tl_array x, back, data, misfit, voxel_weights, ray_weights, volume, rays, pull, watched, moved;
    tl_array weights; /* has no data if all are 1 */
    /* These have one entry for each problem. */
    double data_squares[TL_SOLVER_BATCH], ray_counts[TL_SOLVER_BATCH]; /* without masked rays */
    double air_weights[TL_SOLVER_BATCH];  /* the factor on the transmission */
    double mean_weights[TL_SOLVER_BATCH]; /* of the rays through the object, before scaling */
    double squares[TL_SOLVER_BATCH];      /* the sum of (Ax - b)^2 */
    double kept[TL_SOLVER_BATCH];         /* a number that the method keeps between iterations */
    /* These are for a method with a prior. */
    double strengths[TL_SOLVER_BATCH], thresholds[TL_SOLVER_BATCH]; /* see prior.h */
    double noises[TL_SOLVER_BATCH]; /* about the deviation that the rays' noise gives a voxel */
    double step_lengths[TL_SOLVER_BATCH]; /* over the plan's voxel curvature */
    double changes[TL_SOLVER_BATCH];      /* what the tolerance is for */
    bool is_done[TL_SOLVER_BATCH];
};

/* Points the run's arrays at the plan's buffers, for so many rows unless the beam is a cone. */
void tl_solve_cut(tl_solve *run, int64_t rows);

/* `array` repeated along its axes of extent 1, to the shape of `like`. */
tl_array tl_repeated(tl_array array, const tl_array *like);

/* One problem's part of a batch's volume. */
tl_array tl_solve_part(const tl_solve *run, const tl_array *volume, int problem);

/* x's lower bound. */
static inline float tl_solve_floor(const tl_solve *run) {
    return run->settings.nonnegative ? 0 : -INFINITY;
}

/* How to call another plan within this run. */
tl_call tl_solve_call(tl_solve *run);

tl_status tl_solve_forward(tl_solve *run, const tl_array *volume, const tl_view_range *views,
                           const tl_array *rays, tl_error *error);
tl_status tl_solve_adjoint(tl_solve *run, const tl_array *rays, const tl_view_range *views,
                           const tl_array *volume, tl_error *error);

/* Applies a formula to the members of a tl_vector_task that follow `run` and `error`. */
#define TL_APPLY(run, error, ...) \
    tl_combine(&(run)->plan->vectors, (tl_vector_task){__VA_ARGS__}, (run)->scope.stream, error)

/* Like TL_APPLY, and also sums the formula's terms for each problem, over volumes or over
 * projections. The sums stay on the device, and are also copied to `totals` unless that is NULL. */
tl_status tl_sum_voxels(tl_solve *run, tl_vector_task task, double *totals, tl_error *error);
tl_status tl_sum_rays(tl_solve *run, tl_vector_task task, double *totals, tl_error *error);
tl_status tl_solve_totals(tl_solve *run, double *totals, tl_error *error);

/* Fills one of the plan's buffers from the host, and waits for that. */
tl_status tl_solver_upload(tl_solver *plan, tl_buffer buffer, const float *values, tl_error *error);

/* Sends one number for each problem to the device, replacing those sent before. `voxels` and `rays`
 * become views that broadcast each number over its problem's elements. Either may be NULL. */
tl_status tl_solve_spread(tl_solve *run, const double *numbers, tl_array *voxels, tl_array *rays,
                          tl_error *error);

/* Sets an array of any shape to one value. This too replaces the numbers sent. */
tl_status tl_solve_fill(tl_solve *run, const tl_array *array, float value, tl_error *error);

/* Projects x, and then runs the task with Ax as `a`, the data as `b` and the misfit as its
 * result, which is then weighted. */
tl_status tl_solve_compare(tl_solve *run, tl_vector_task task, tl_error *error);

/* Calls tl_solve_compare() to set the misfit to b - Ax. */
tl_status tl_solve_subtract(tl_solve *run, tl_error *error);

/* Subset s holds views s, s + subsets, and so on. Subsets come in bit-reversed order, so that each
 * is far from those just before it. */
tl_view_range tl_subset_at(const tl_solver *plan, int64_t turn);

/* `views` may be NULL for all, and `rays` may have no data. */
tl_array tl_views_of(tl_array rays, const tl_view_range *views);

/* Sets the weights, for a batch that has its line integrals. `given` is on the device, or has no
 * data. This and the next overwrite the misfit. */
tl_status tl_weights_take(tl_solve *run, const tl_array *given, bool are_counts, tl_error *error);

/* Scales the weights to a mean of 1, and sets the run's numbers from `data_squares` to
 * `mean_weights`. */
tl_status tl_weights_scale(tl_solve *run, tl_error *error);

/* Multiplies some views of the misfit, or all for NULL, by their weights. */
tl_status tl_solve_weigh_misfit(tl_solve *run, const tl_view_range *views, tl_error *error);

/* Applies the filter of preconditioner.c to the misfit of one subset. */
tl_status tl_precondition(tl_solve *run, tl_array misfit, tl_array filtered, tl_error *error);

/* Writes one problem's part of x to the caller's grid. */
tl_status tl_solve_deliver(tl_solve *run, int problem, const tl_array *output, tl_error *error);

/* Replaces x by `outside`, or by 0 if that has no data, further than a radius from the axis. */
tl_status tl_solve_keep_within(tl_solve *run, float radius_mm, tl_array outside, tl_error *error);

/* Takes out of the data what a wide object has beyond the grid. It overwrites the misfit. */
tl_status tl_exterior_subtract(tl_solve *run, tl_error *error);

/* Sets x to a smooth guess at a wide object. It overwrites the misfit and `back`. */
tl_status tl_exterior_guess(tl_solve *run, tl_error *error);

/* Sets x, for a batch that has its data. `given` is the caller's volume, on the device. */
tl_status tl_solve_start(tl_solve *run, const tl_array *given, tl_error *error);

/* Iterates until every problem has stopped and been copied to `output`. The batch is the fraction
 * `share` of the call's progress. */
tl_status tl_solve_iterate(tl_solve *run, const tl_array *output, double share, tl_error *error);

#endif
