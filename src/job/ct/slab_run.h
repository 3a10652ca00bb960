/* Turning a slab's corrected samples into its slices. */
#ifndef TL_JOB_SLAB_RUN_H
#define TL_JOB_SLAB_RUN_H

#include "job/ct/artifacts/metal_model.h"
#include "job/ct/plan/slabs.h"

/* Slices count from the top of the grid. */
typedef struct slab_problem {
    tl_ct_samples samples;
    int64_t first_view, first_row;
    int64_t first_wanted; /* the slab's own first slice */
    io_range slices;      /* those that are computed for its sake, which `volume` holds */
    tl_array volume;
    tl_progress progress;
} slab_problem;

/* Replaces the samples from `first_row` by those of some slices, if a slicer makes them. */
tl_status slab_average_rows(const slabs *plan, int64_t first_row, io_range slices,
                            tl_ct_samples *samples, tl_error *error);

/* Adds the time that metal takes to `*correct_seconds`. */
tl_status slab_run(slabs *plan, const metal_model *metal, slab_problem problem, counters *counts,
                   double *correct_seconds, tl_error *error);

#endif
