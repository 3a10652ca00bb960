/* What the passes of the GPU's gridding are handed, and their launchers.
 *
 * A group of slices goes through these buffers. cuFFT transforms all but the spectra in place,
 * along their last axis, and no transform mixes two slices.
 *     rings    [pair of views][slice][period]: two padded rows, as real and imaginary parts
 *     spectra  [view][harmonic][slice], for the harmonics from 0
 *     planes   [slice][x][y], for x from 0 to side / 2, since a slice is real
 *     lines    [slice][pair of lines][x]: two lines of a slice, as real and imaginary parts */
#ifndef TL_CUDA_FOURIER_LAUNCH_H
#define TL_CUDA_FOURIER_LAUNCH_H

#include "ct/analytic/gridding.h"
#include "cuda/kernels.h"

enum { TL_GRIDDING_SLICES = 16 }; /* the most in a group */

/* A view's line through the frequency plane. Its step, in cells a harmonic, is the sum of two
 * floats, since one would misplace the last of thousands of harmonics. */
typedef struct __align__(16) tl_gpu_spoke {
    float2 step, step_rest;
    float2 inverse_step;
    int view;
}
tl_gpu_spoke;

typedef struct tl_gridding_pass {
    int size, height, square; /* a slice's columns and lines, and the larger of them */
    int side, period, harmonics, views;
    int strips;      /* values of x in a plane: a multiple of 4 */
    int lanes;       /* slices that the buffers have room for */
    float radius;    /* of the last harmonic, in cells */
    float sharpness; /* the window's, for a power of 2 */

    const tl_gpu_spoke *spokes; /* by their angle in the plane, from 0 to pi */
    const int *spokes_before;   /* [views]: how many lie before the angle index x pi / views */
    const unsigned *turns;      /* [view]: the origin's phase a harmonic, in 2^-32 turns */
    const float *gains;         /* [harmonic] */
    const float *boosts;        /* [square] */
    float2 *rings, *spectra, *planes, *lines;

    /* The group's part of the task. Its first view is at the start of `spectra`. */
    tl_array filtered, volume;
    int first_view;
    bool adds;
} tl_gridding_pass;

#ifdef __cplusplus
extern "C" {
#endif

/* From `filtered` to the rings, and from those to the spectra, for some of the task's views. */
cudaError_t tl_launch_gridding_pad(const tl_gridding_pass *pass, int first, int views,
                                   cudaStream_t stream);
cudaError_t tl_launch_gridding_part(const tl_gridding_pass *pass, int first, int views,
                                    cudaStream_t stream);
cudaError_t tl_launch_gridding_gather(const tl_gridding_pass *pass, cudaStream_t stream);
/* From the planes to the lines, and from those to `volume`, for some of the group's slices. */
cudaError_t tl_launch_gridding_pair(const tl_gridding_pass *pass, int first, int slices,
                                    cudaStream_t stream);
cudaError_t tl_launch_gridding_crop(const tl_gridding_pass *pass, int first, int slices,
                                    cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
