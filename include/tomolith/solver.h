/* Iterative reconstruction over the projector pair A of projector.h, for every geometry.
 *
 * Make a plan once and run it many times: a run allocates nothing. A plan serves one thread at a
 * time. Arrays may be on the host or on the plan's GPU, and work on the latter goes on the caller's
 * stream. A run returns when its result is complete.
 *
 * In parallel and fan beam each slice is a problem of its own, with its own step lengths and its
 * own stop. A run takes any number of rows, and how they were cut changes only the rounding. In
 * cone beam the whole volume is one problem.
 *
 * A ray also crosses matter outside the grid. So a plan works on a grid that takes in the whole
 * field of view, and in cone beam the slices above and below that share rays with those wanted. */
#ifndef TOMOLITH_SOLVER_H
#define TOMOLITH_SOLVER_H

#include <tomolith/fbp.h>

typedef struct tl_solver tl_solver;

/* x is the volume and b the line integrals. */
typedef enum tl_solver_method {
    TL_SOLVER_SIRT = 0, /* x += A'((b - Ax) / A1) / A'1 */
    TL_SOLVER_SART = 1, /* the same, for one subset of the views after another */
    TL_SOLVER_CGLS = 2, /* conjugate gradients on |Ax - b|^2 */
    TL_SOLVER_MLEM = 3, /* x *= A'(b / Ax) / A'1, with b cut off at 0 */
    /* Minimizes |Ax - b|^2 / 2 + tv_weight * sum |gradient of x|, with the differences of
     * differences.h: within a slice, and in cone beam between slices too. */
    TL_SOLVER_TV = 4
} tl_solver_method;

/* MLEM cannot leave 0, so it lifts the low values of any start a little. */
typedef enum tl_start {
    /* Zero; but on a circular orbit, TV and any cone beam start from FBP with the Hann filter. */
    TL_START_AUTO = 0,
    TL_START_ZERO = 1,
    TL_START_FBP = 2,   /* FDK in cone beam */
    TL_START_VOLUME = 3 /* what the caller's volume holds, and 0 round it */
} tl_start;

typedef struct tl_solver_options {
    size_t struct_size;
    tl_solver_method method;
    tl_start start;
    tl_filter filter; /* of TL_START_FBP */
    int64_t subsets;  /* for SART; 0 means one for every 8 views, up to 32 */
    /* The field of view is taken this many times as wide, from 1 to 8, for an object that the
     * detector does not span. 0 means 1. */
    double object_width;
    int grid_holds_object;  /* there is nothing outside the grid, so it is not extended */
    int device_arrays_only; /* a GPU plan then sets nothing aside for host arrays */
    /* Chooses the projector pair. NULL means the defaults, with TL_PRECISION_EXACT for CGLS. */
    const tl_planner_options *planner;
    int64_t host_bytes;     /* the most that the plan may hold; 0 means no limit */
    int64_t device_bytes;   /* likewise; 0 means most of what the GPU has free */
    int64_t max_batch_rows; /* parallel and fan beam: the most at a time; 0 means no limit */
} tl_solver_options;

static inline tl_solver_options tl_solver_options_default(void) {
    TL_ZEROED(tl_solver_options, options);
    return options;
}

typedef struct tl_solver_needs {
    size_t struct_size;
    int64_t host_bytes, device_bytes; /* with an allowance for a start from FBP */
    int64_t batch_rows;               /* that these are for; in cone beam, `rows` */
    int64_t first_row, rows;          /* the detector rows that bear on the grid */
    int64_t size, slices;             /* of the extended grid */
} tl_solver_needs;

static inline tl_solver_needs tl_solver_needs_default(void) {
    TL_ZEROED(tl_solver_needs, needs);
    return needs;
}

/* What a plan would take: with the largest batch that the limits allow, or if none fits, with the
 * smallest. `grid` and `options` may be NULL, here and below. */
TL_API tl_status tl_solver_get_needs(const tl_context *context, const tl_ct_geometry *geometry,
                                     const tl_ct_grid *grid, const tl_solver_options *options,
                                     tl_solver_needs *needs, tl_error *error);

/* Fails with TL_ERROR_MEMORY, before it allocates, if the needs are past the limits. */
TL_API tl_status tl_solver_create(const tl_context *context, const tl_ct_geometry *geometry,
                                  const tl_ct_grid *grid, const tl_solver_options *options,
                                  tl_solver **plan, tl_error *error);

typedef struct tl_solver_settings {
    size_t struct_size;
    int iterations;  /* the most; 0 leaves it to the method */
    int nonnegative; /* keeps x at 0 or above, as MLEM must; -1 means yes, except for CGLS */
    /* A problem stops once an iteration changes its residual (for TV, its volume) by less than this
     * share of it. With 0, all the iterations run. NaN leaves it to the method. */
    double tolerance;
    double tv_weight; /* NaN gives each problem one from the size and noise of its integrals */
} tl_solver_settings;

static inline tl_solver_settings tl_solver_settings_default(void) {
    TL_ZEROED(tl_solver_settings, made);
    made.nonnegative = -1;
    made.tolerance = made.tv_weight = NAN;
    return made;
}

/* Replaces the values that stand for defaults. The TV weight becomes the median of those that the
 * problems in the first batch of `samples` would get, and stays as it is if that is NULL. */
TL_API tl_status tl_solver_resolve(tl_solver *plan, const tl_ct_samples *samples, int64_t first_row,
                                   tl_solver_settings *wanted, const tl_call *call,
                                   tl_error *error);

/* `volume` is float32, [slice][size][size], in 1/mm. In parallel and fan beam it has a slice for
 * each row of `samples`, and `first_row` is ignored. In cone beam it is the whole grid, and
 * `samples` has all views of the rows from `first_row`, which include those of tl_solver_needs.
 * `wanted` may be NULL. Progress is reported at least once an iteration. */
TL_API tl_status tl_solver_run(tl_solver *plan, const tl_ct_samples *samples, int64_t first_row,
                               const tl_array *volume, const tl_solver_settings *wanted,
                               const tl_call *call, tl_error *error);

/* The kernel of the projector pair. `basis`, how it was chosen, may be NULL. */
TL_API const tl_kernel_info *tl_solver_kernel(const tl_solver *plan, tl_basis *basis);

typedef struct tl_solver_report {
    size_t struct_size;
    tl_start start;
    int64_t subsets;
    int64_t repaired_samples; /* in all runs */
    /* Of the batch under way, or else the last: its iterations so far, and |Ax - b| / |b|. */
    int batch_iterations;
    double batch_residual;
    /* Of the problems that the run has finished: how many met the tolerance, ran out of iterations,
     * or overflowed float32. The last kind leave no meaningful slice and count in nothing below. */
    int64_t converged, exhausted, overflowed;
    int iterations;                  /* the most that one took */
    double residual_norm, data_norm; /* |Ax - b| and |b| */
} tl_solver_report;

static inline tl_solver_report tl_solver_report_default(void) {
    TL_ZEROED(tl_solver_report, report);
    return report;
}

/* May be called from the progress callback. */
TL_API tl_status tl_solver_get_report(const tl_solver *plan, tl_solver_report *report,
                                      tl_error *error);

/* Accepts NULL. */
TL_API void tl_solver_destroy(tl_solver *plan);

#endif
