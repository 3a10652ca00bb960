/* `--metal`: where the metal is, and what the object would be without it. The model is made once a
 * job from a small copy of the whole scan, so that no slab depends on another. */
#ifndef TL_JOB_METAL_MODEL_H
#define TL_JOB_METAL_MODEL_H

#include "job/ct/artifacts/metal_slices.h"
#include "job/ct/artifacts/metal_trace.h"

/* Starts as all zero. Free it whether or not it could be made. */
typedef struct metal_model {
    small_scan rays; /* describes the binned pixels of all views */
    metal_volumes volumes;
    uint8_t *is_metal; /* the voxels' kinds, on the host; NULL if there is no metal */
    io_range slices;   /* that have some */
    float threshold, core_threshold;
    int64_t host_bytes; /* that it holds, and that its use takes */
} metal_model;

/* Settles --metal-threshold. The job's device is open, and the scan follows its estimates. */
tl_status metal_model_make(metal_model *model, const scan *input, const setup *made, job *work,
                           tl_error *error);

void metal_model_free(metal_model *model);

#endif
