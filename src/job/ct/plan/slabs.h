/* The plans and the memory that make a volume slab by slab. On a GPU the slabs lie there, and the
 * host holds only the pieces that are on their way. */
#ifndef TL_JOB_SLABS_H
#define TL_JOB_SLABS_H

#include "job/ct/plan/engine.h"
#include "job/ct/reading/band.h"
#include "job/executor/executor.h"

enum { VECTOR_SLICES = 16 }; /* kernels lose much with fewer slices than a vector holds */

/* Starts as all zero, but for the first members of the engine and for the corrections. */
typedef struct slabs {
    engine method;
    tl_correction_options corrections;
    bool corrects;
    int64_t margin_rows;
    int64_t metal_bytes; /* of the host, for a model of metal; 0 if there is none */

    tl_correction *correction;
    int64_t corrected_from; /* the first view of the block that it was made for */
    int64_t most_views;     /* of a slab */
    tl_slicer *slicer;
    engine_limits limits;
    int64_t height; /* a slab lies between multiples of this from the first of --slices */
    int slots;      /* with two, the slabs before and after one are moved while it is computed */
    int64_t host_bytes;
    const tl_context *gpu; /* or NULL */
    char *memory;          /* holds the next six */
    row_band bands[MOST_SLOTS];
    float *integrals, *sinograms, *weights, *volumes[MOST_SLOTS];
    float *with_metal; /* a slab from the line integrals as they were measured */
    io_threads readers, writers;
} slabs;

/* Plans for --slices within --memory and what the GPU has free. Free the slabs whether or not this
 * succeeds; they can then be planned again. */
tl_status slabs_plan(slabs *plan, const scan *input, tl_error *error);
void slabs_free(slabs *plan);

/* Turns rows of the engine into the detector's rows that they are made from. */
tl_status slabs_find_rows(const slabs *plan, io_range *rows, tl_error *error);

/* Makes `correction` fit a block of views, as slab_views.h has them. */
tl_status slabs_plan_correction(slabs *plan, io_range block, tl_error *error);

/* Makes the library's plans again, for another axis or other angles, and keeps all else. */
tl_status slabs_replan(slabs *plan, tl_error *error);

#endif
