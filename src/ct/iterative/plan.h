/* The struct of a solver's plan, and the interface of an iterative method. */
#ifndef TL_CT_ITERATIVE_PLAN_H
#define TL_CT_ITERATIVE_PLAN_H

#include "ct/iterative/region.h"
#include "ct/operations.h"
#include "ops/descent.h"
#include "ops/vectors.h"
#include <tomolith/analytic.h>
#include <tomolith/projector.h>

enum { TL_SOLVER_BATCH = 128 }; /* the most problems at a time */

typedef struct tl_solve tl_solve;
typedef struct tl_prior tl_prior;

/* The arrays of a plan, as [slice][line][column] or [view][row][column]. In parallel and fan beam,
 * an array that all problems share has a single slice or row. */
typedef enum tl_buffer {
    TL_BUFFER_X,
    TL_BUFFER_BACK, /* the adjoint's output */
    TL_BUFFER_DATA,
    TL_BUFFER_MISFIT, /* what the adjoint is to take next; with a prior, at least two subsets */
    TL_BUFFER_VOXEL_WEIGHTS,
    TL_BUFFER_RAY_WEIGHTS,
    TL_BUFFER_VOLUME,      /* a volume for the method's own use */
    TL_BUFFER_RAYS,        /* projections for the method's own use */
    TL_BUFFER_WEIGHTS,     /* of the rays in the data term */
    TL_BUFFER_PULL,        /* see regularized.c */
    TL_BUFFER_MULTIPLIERS, /* see descent.h */
    TL_BUFFER_WATCHED,     /* see step_length.c; it has two images for each slice */
    TL_BUFFER_RADII,       /* one slice: the distances from the axis, in mm */
    TL_BUFFER_COLUMNS,     /* see exterior.c */
    TL_BUFFER_NUMBERS,     /* room for a tl_solver_numbers */
    TL_BUFFERS
} tl_buffer;

typedef struct tl_solver_numbers {
    unsigned long long repaired;
    double totals[TL_SOLVER_BATCH];
    float factors[TL_SOLVER_BATCH];
    tl_prior_terms terms[TL_SOLVER_BATCH];
} tl_solver_numbers;

typedef struct tl_scheme {
    int iterations; /* the defaults */
    double tolerance;
    unsigned buffers; /* a bit for each tl_buffer that it needs besides the first four */
    /* Computes what depends only on the geometry. It runs once for a plan, on a batch of one
     * problem, and may be NULL. */
    tl_status (*weigh)(tl_solve *run, tl_error *error);
    /* `begin` runs once x has its start, and `iterate` does one iteration. Without a prior, both
     * leave the sums of (Ax - b)^2 for the new x in the totals on the device. With one, `iterate`
     * leaves estimates of them in the run's `squares`. */
    tl_status (*begin)(tl_solve *run, tl_error *error);
    tl_status (*iterate)(tl_solve *run, tl_error *error);
} tl_scheme;

extern const tl_scheme tl_sirt_scheme, tl_sart_scheme, tl_cgls_scheme, tl_mlem_scheme,
    tl_regularized_scheme;

struct tl_solver {
    tl_runner runner; /* its mirrors are for the flat, the dark and the volume */
    tl_solver_options options;
    const tl_scheme *scheme;
    const tl_prior *prior; /* or NULL */
    tl_region region;
    tl_solver_needs needs;
    int64_t start_bytes; /* the part of the needs that is allowed for FBP, on the device */
    bool is_cone, is_weighed;
    bool is_whole; /* all slices are one problem */
    tl_array buffers[TL_BUFFERS];
    tl_solver_numbers *numbers; /* on the device */
    tl_vectors vectors;
    tl_instance integrals, descent, multipliers, filter, means;
    tl_filter_problem filter_problem;
    tl_decimate_problem means_problem;
    tl_projector *projector;
    tl_analytic *start;
    double
        voxel_curvature; /* about the diagonal of A'A, and so the variance of A' of white noise */
    tl_solver_report report;
};

static inline bool tl_solver_has_weights(const tl_solver *plan) {
    const tl_weighting weighting = plan->options.weighting;
    return plan->options.takes_weights || weighting == TL_WEIGHTING_COUNTS ||
           (weighting == TL_WEIGHTING_AUTO && plan->options.method == TL_SOLVER_MBIR);
}

typedef struct tl_solver_request {
    const tl_context *context;
    const tl_ct_geometry *geometry;
    const tl_ct_grid *grid;
    const tl_solver_options *options;
} tl_solver_request;

/* Fills in the plan without large allocations: its buffers get shapes but no data. The caller frees
 * the region's placements, also after a failure. */
tl_status tl_solver_design(tl_solver *plan, const tl_solver_request *wanted, tl_error *error);

/* Fails if the plan's needs are past its limits. */
tl_status tl_solver_expect_room(const tl_solver *plan, const tl_device *device, tl_error *error);

/* Makes the tables for an object that is wider than the field of view. */
tl_status tl_exterior_plan(tl_solver *plan, tl_error *error);

/* The problem of the preconditioner's filter for a batch of so many rows, without its tables. */
tl_filter_problem tl_preconditioner_shape(const tl_solver *plan, int64_t rows);

/* Designs that filter and opens its kernel. */
tl_status tl_preconditioner_plan(tl_solver *plan, tl_error *error);

/* Makes what the start needs, for a plan that has its buffers. */
tl_status tl_start_plan(tl_solver *plan, const tl_context *context, const tl_ct_geometry *batch,
                        tl_error *error);

#endif
