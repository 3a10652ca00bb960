/* Rays crossing a band of planes: the part of the CPU's projector pair that is compiled once for
 * each instruction set. */
#ifndef TL_CPU_PROJECTOR_BAND_H
#define TL_CPU_PROJECTOR_BAND_H

#include "ct/projector/rays.h"

/* Voxels round a plane. They are zeros to read, and what is added to them is dropped. */
enum { TL_BAND_MARGIN = 2 };
/* Floats round a run along z that is read by whole vectors. */
enum { TL_RUN_MARGIN = 48 };
/* The most rows of an upright detector in a slice for which that margin is enough. */
enum { TL_MOST_ROWS_PER_SLICE = 6 };
enum { TL_BAND_MAX_VECTORS = 4 };

/* One ray, or the rays that have one path within a slice. */
typedef struct tl_bundle {
    tl_walk walk; /* of the central row, where there are several */
    /* An upright detector: each row is so much further up, and so much more with each plane. */
    float row_up, row_up_slope;
    int axis;
} tl_bundle;

typedef struct tl_band {
    const tl_scene *scene;
    int axis, first, end; /* its planes */
    /* The voxel at (plane, side, up) is origin[(plane - first) * plane_step + side * side_step +
     * up], where `up` counts from slice 0 of those worked on in parallel and fan beam. */
    float *origin;
    int64_t plane_step, side_step;
    /* Each bundle has `width` values, which are `value_step` from those of the next. They leave out
     * the length between planes. */
    int width, value_step;
} tl_band;

/* Whether the bundle crosses the band, and in which planes. */
TL_KERNEL_INLINE bool tl_crosses(const tl_band *band, const tl_bundle *bundle, int *first,
                                 int *end) {
    *first = bundle->walk.first > band->first ? bundle->walk.first : band->first;
    *end = bundle->walk.end < band->end ? bundle->walk.end : band->end;
    return bundle->axis == band->axis && *first < *end;
}

/* Adds the band to the values, or with `is_adjoint` the values to the band. */
typedef void tl_band_kernel(const tl_band *band, const tl_bundle *bundles, int64_t count,
                            float *values, bool is_adjoint);

/* Slices in the lanes: `width` is a multiple of them, up to TL_BAND_MAX_VECTORS times. */
tl_band_kernel tl_band_slices_baseline, tl_band_slices_avx2, tl_band_slices_avx512;
/* One slice. */
tl_band_kernel tl_band_slice_baseline, tl_band_slice_avx2, tl_band_slice_avx512;
/* Any cone beam: a bundle is one ray. */
tl_band_kernel tl_band_rays_baseline, tl_band_rays_avx2, tl_band_rays_avx512;
/* An upright cone beam: a bundle is a detector column. */
tl_band_kernel tl_band_upright_baseline, tl_band_upright_avx2, tl_band_upright_avx512;

#endif
