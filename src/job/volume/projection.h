/* The steps that project a volume: for each run of views, one pass for each slab of the volume. */
#ifndef TL_JOB_PROJECTION_H
#define TL_JOB_PROJECTION_H

#include "job/ct/geometry/setup.h"
#include "job/executor/executor.h"

/* All after `is_sinogram` starts as 0. */
typedef struct projection {
    const job *work;
    const setup *made;
    io_stack *volume;
    double slope, intercept; /* from its stored values to 1/mm */
    double least;            /* a voxel that attenuates less is taken as empty */
    bool is_sinogram;        /* the output is one frame, [view][column] */

    int64_t slices, views; /* the most at a time */
    int slots;
    char *stored;             /* a slice as the source has it */
    float *slabs[MOST_SLOTS]; /* only the first, if it holds the whole volume */
    float *sums[MOST_SLOTS];  /* of a run of views */
    float *part;              /* what one slab adds to them, in cone beam */
    tl_projector *plan;       /* for these slices and views: */
    io_range planned[2];
} projection;

/* Shares the memory out, and makes the plan for the first slab and views. */
tl_status projection_open(projection *state, tl_error *error);

task projection_task(projection *state);

/* Leaves the state all zero, and accepts one that is. */
void projection_close(projection *state);

#endif
