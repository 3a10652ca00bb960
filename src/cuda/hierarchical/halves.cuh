/* The scale of the halves that the tensor cores merge. */
#pragma once

#include "cuda/cone/cell_scale.cuh"
#include "cuda/hierarchical/launch.h"

/* Takes the samples' peak, which is kept after those of the merged views, to 2^8. */
static __device__ __forceinline__ int sample_exponent(const tl_merge_pass &pass) {
    return exponent_of(pass.cone.plane.packed.peaks[TL_CONE_VIEWS]) - 8;
}
