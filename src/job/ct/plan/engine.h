/* What turns rows into slices: the library's plan for a method, behind one set of calls. */
#ifndef TL_JOB_ENGINE_H
#define TL_JOB_ENGINE_H

#include "job/ct/geometry/setup.h"
#include "job/executor/counters.h"

typedef struct engine engine;
typedef struct joined_slab joined_slab;

/* The most that a plan may take. Where the bytes are not above 0, there are too few. */
typedef struct engine_limits {
    int64_t slices, host_bytes, device_bytes;
} engine_limits;

/* Corrected samples of some rows, for what is chosen from the data. They have the views that a
 * slice of the grid is made from, which begin at `first_view`. */
typedef struct row_source {
    tl_status (*load)(void *user, int64_t slice, io_range rows, tl_ct_samples *samples,
                      int64_t *first_view, tl_error *error);
    void *user;
} row_source;

/* What the runs of an engine came to on this rank. */
typedef struct engine_totals {
    double filter_seconds, backproject_seconds;
    int iterations; /* the most that a problem took */
    double residual_norm, data_norm;
} engine_totals;

/* In parallel and fan beam, an engine's rows are its slices, which a slicer may have made of the
 * detector's. Slices count from the top of the grid. Arrays are where the plan's kernels run. */
typedef struct engine_kind {
    tl_status (*rows_for)(const engine *self, int64_t first, int64_t count, io_range *rows,
                          tl_error *error);
    /* Sets `batch` and `host_bytes`. After a failure there is no plan. */
    tl_status (*create)(engine *self, const engine_limits *limits, tl_error *error);
    /* Gives the job's settings the values that the plan runs with. With no source, all is chosen
     * already. */
    tl_status (*settle)(engine *self, job *work, const row_source *source, tl_error *error);
    tl_status (*run)(engine *self, const tl_ct_samples *samples, int64_t first_view,
                     int64_t first_row, const tl_array *volume, int64_t first, const tl_call *call,
                     counters *counts, tl_error *error);
    /* Puts how a run is going in the job's activity. May be NULL. */
    void (*show)(const engine *self);
} engine_kind;

struct engine {
    const engine_kind *kind;
    const setup *made;
    const job *work;
    bool joins_slices; /* they depend on each other; see solver_slabs.h for the next members */

    bool is_whole; /* all slices are one problem */
    joined_slab *slabs;
    const joined_slab *planned; /* which the solver's plan is for */
    int64_t slab_count, slab_height, most_slices;
    engine_limits limits;

    int64_t batch; /* the slices that the plan works on at once */
    int64_t host_bytes;
    engine_totals totals;
    tl_analytic *analytic; /* at most one of these two */
    tl_solver *solver;
    tl_solver_settings wanted;
    tl_array weights; /* like the samples of the next run; no data without --weights */
};

static inline void engine_drop_plan(engine *self) {
    tl_analytic_destroy(self->analytic);
    tl_solver_destroy(self->solver);
    self->analytic = NULL;
    self->solver = NULL;
}

extern const engine_kind analytic_engine, iterative_engine;

#endif
