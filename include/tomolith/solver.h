/* Iterative reconstruction over the projector pair A of projector.h, for every geometry.
 *
 * Make a plan once and run it many times: a run allocates nothing. A plan serves one thread at a
 * time. Arrays may be on the host or on the plan's GPU, and work on the latter goes on the caller's
 * stream. A run returns when its result is complete.
 *
 * In parallel and fan beam each slice is a problem of its own, with its own step lengths and its
 * own stop. A run takes any number of rows, and how they were cut changes only the rounding. In
 * cone beam, and with `across_slices`, the whole volume is one problem.
 *
 * A solver has three parts. The operator is A. The data term compares Ax with the line integrals b,
 * and may give each ray a weight w. TV and MBIR add a prior.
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
    /* Minimizes sum w (Ax - b)^2 / 2 + tv_weight * sum |gradient of x|, with the differences of
     * differences.h: within a slice, and between slices too if the volume is one problem. */
    TL_SOLVER_TV = 4,
    /* As TV with Huber's function of |gradient of x|, which is quadratic below huber_threshold and
     * so keeps texture; or with the caller's denoiser as the prior. */
    TL_SOLVER_MBIR = 5
} tl_solver_method;

typedef enum tl_weighting {
    TL_WEIGHTING_AUTO = 0, /* counts for MBIR if the samples have a flat, and else equal */
    TL_WEIGHTING_EQUAL = 1,
    TL_WEIGHTING_COUNTS = 2 /* w = min(air_weight * exp(-b), 1), which trusts dim rays less */
} tl_weighting;

/* Denoises `volume` in place, and returns 0, or anything else to stop the run. The volume is the
 * batch on the extended grid: dense float32 [slice][line][column], on the plan's device. It is
 * complete at the call. On a GPU, finish the work or queue it on `stream`, a cudaStream_t. */
typedef int (*tl_denoiser_fn)(void *user, const tl_array *volume, void *stream);

/* MLEM cannot move a voxel away from 0, so it raises the low values of any start a little. */
typedef enum tl_start {
    /* Starts from zero, except that on a circular orbit TV, MBIR and every cone-beam method start
     * from FBP with the Hann filter. */
    TL_START_AUTO = 0,
    TL_START_ZERO = 1,
    TL_START_FBP = 2,   /* FDK in cone beam */
    TL_START_VOLUME = 3 /* the caller's volume, and 0 in the extended grid round it */
} tl_start;

/* The precision that a method has by default: exact for CGLS, and fast for the others. */
TL_API tl_precision tl_solver_precision(tl_solver_method method);

typedef struct tl_solver_options {
    size_t struct_size;
    tl_solver_method method;
    tl_start start;
    tl_filter filter; /* the filter for TL_START_FBP */
    /* For SART, TV and MBIR; 0 chooses by the number of views. */
    int64_t subsets;
    /* The object's width in fields of view; 0 means 1. A wider object is taken for an upright
     * cylinder with the attenuation that the detector's edges show, and every start has that
     * cylinder where it would have 0. The grid widens by at most half, and what lies beyond it is
     * subtracted from b. With steep rays, as in laminography, the grid just widens by this factor.
     */
    double object_width;
    int grid_holds_object;  /* there is nothing outside the grid, so it is not extended */
    int device_arrays_only; /* if set, a GPU plan reserves no memory for host arrays */
    /* Chooses the projector pair. NULL means the defaults, with TL_PRECISION_EXACT for CGLS. */
    const tl_planner_options *planner;
    int64_t host_bytes;     /* the most that the plan may hold; 0 means no limit */
    int64_t device_bytes;   /* the same on the GPU; 0 means most of what is free */
    int64_t max_batch_rows; /* the most rows in a parallel or fan batch; 0 means no limit */
    tl_weighting weighting;
    int takes_weights;  /* runs may be given `weights` */
    int takes_denoiser; /* MBIR's prior is the denoiser that each run is given */
    /* In parallel and fan beam, the prior of TV or MBIR acts between slices too. A run then takes
     * no more rows than the geometry has. */
    int across_slices;
    /* A cone beam's grid may be a slab of a volume that has so many more slices above and below
     * it. `grid_holds_object` is then said of that volume. */
    int64_t slices_above, slices_below;
} tl_solver_options;

static inline tl_solver_options tl_solver_options_default(void) {
    TL_ZEROED(tl_solver_options, options);
    return options;
}

typedef struct tl_solver_needs {
    size_t struct_size;
    int64_t host_bytes, device_bytes; /* with an allowance for a start from FBP */
    int64_t batch_rows;               /* the batch that these sizes are for; `rows` in cone beam */
    int64_t first_row, rows;          /* the detector rows that the grid needs */
    int64_t size, slices;             /* of the extended grid */
    int64_t lines;
    int64_t first_view, views; /* the views that the grid needs */
} tl_solver_needs;

static inline tl_solver_needs tl_solver_needs_default(void) {
    TL_ZEROED(tl_solver_needs, needs);
    return needs;
}

/* Reports what a plan would need with the largest batch that the limits allow, or with the smallest
 * batch if none fits. `grid` and `options` may be NULL, here and in tl_solver_create(). */
TL_API tl_status tl_solver_get_needs(const tl_context *context, const tl_ct_geometry *geometry,
                                     const tl_ct_grid *grid, const tl_solver_options *options,
                                     tl_solver_needs *needs, tl_error *error);

/* Fails with TL_ERROR_MEMORY, before it allocates, if the needs are past the limits. */
TL_API tl_status tl_solver_create(const tl_context *context, const tl_ct_geometry *geometry,
                                  const tl_ct_grid *grid, const tl_solver_options *options,
                                  tl_solver **plan, tl_error *error);

typedef struct tl_solver_settings {
    size_t struct_size;
    int iterations;  /* the upper limit; 0 takes the method's default */
    int nonnegative; /* keeps x at 0 or above, as MLEM must; -1 means yes, except for CGLS */
    /* A problem stops once an iteration changes its residual (for TV and MBIR, once a step changes
     * its volume) by less than this fraction. With 0, all the iterations run. NaN takes the
     * method's default.
     */
    double tolerance;
    double tv_weight;       /* NaN: chosen for each problem from its integrals' size and noise */
    double sharpness;       /* each unit halves a chosen tv_weight, or the denoiser's pull */
    double huber_threshold; /* in 1/mm; NaN: chosen as tv_weight is */
    /* NaN: chosen for each problem, as 2 over the mean transmission of the object. */
    double air_weight;
    /* Factors on the rays' weights, 0 or above; absent while `data` is NULL. They are float32 in
     * the shape of the projections, but an axis of extent 1 is repeated. A ray of weight 0 is
     * masked: its sample has no effect, and it does not count in the residual. */
    tl_array weights;
    tl_denoiser_fn denoiser; /* called at the start and after each iteration */
    void *denoiser_user;
} tl_solver_settings;

static inline tl_solver_settings tl_solver_settings_default(void) {
    TL_ZEROED(tl_solver_settings, made);
    made.nonnegative = -1;
    made.tolerance = made.tv_weight = made.huber_threshold = made.air_weight = NAN;
    return made;
}

/* Replaces the values in `wanted` that stand for defaults. Each that is chosen from the data
 * becomes the median of those that the problems in the first batch of `samples` would get. If
 * `samples` is NULL, those stay as they are. */
TL_API tl_status tl_solver_resolve(tl_solver *plan, const tl_ct_samples *samples, int64_t first_row,
                                   tl_solver_settings *wanted, const tl_call *call,
                                   tl_error *error);

/* `volume` is float32, [slice][line][column], in 1/mm. In parallel and fan beam it has a slice for
 * each row of `samples`, and `first_row` is ignored. In cone beam it is the whole grid, and
 * `samples` has the rows from `first_row`, which include those of tl_solver_needs, and either all
 * views or just those of tl_solver_needs. `wanted` may be NULL. Progress is reported at least once
 * an iteration. */
TL_API tl_status tl_solver_run(tl_solver *plan, const tl_ct_samples *samples, int64_t first_row,
                               const tl_array *volume, const tl_solver_settings *wanted,
                               const tl_call *call, tl_error *error);

/* Returns the projector pair's kernel. `basis` gets how it was chosen, and may be NULL. */
TL_API const tl_kernel_info *tl_solver_kernel(const tl_solver *plan, tl_basis *basis);

typedef struct tl_solver_report {
    size_t struct_size;
    tl_start start;
    int64_t subsets;
    int64_t repaired_samples; /* in all runs */
    /* The iterations so far and |Ax - b| / |b|, for the current batch or else the last one. Until a
     * problem ends, TV and MBIR estimate its residual from one subset. */
    int batch_iterations;
    double batch_residual;
    /* How many of the run's finished problems met the tolerance, ran out of iterations, or
     * overflowed float32. A problem that overflowed has no meaningful slice, and is left out of the
     * members below. */
    int64_t converged, exhausted, overflowed;
    int iterations;                  /* the most that any one problem took */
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
