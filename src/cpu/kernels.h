/* The CPU's kernels. */
#ifndef TL_CPU_KERNELS_H
#define TL_CPU_KERNELS_H

#include "core/kernel.h"

extern const tl_kernel *const tl_cpu_kernels[];

extern const tl_kernel tl_cpu_filter_reference, tl_cpu_filter_fftw;
extern const tl_kernel tl_cpu_backproject_reference;
extern const tl_kernel tl_cpu_slices_baseline, tl_cpu_pixels_baseline;
extern const tl_kernel tl_cpu_fourier_reference, tl_cpu_gridding_baseline;
extern const tl_kernel tl_cpu_integrals_reference, tl_cpu_integrals, tl_cpu_resample_reference,
    tl_cpu_resample;
extern const tl_kernel tl_cpu_decimate_reference, tl_cpu_decimate;
extern const tl_kernel tl_cpu_cone_reference, tl_cpu_cone_baseline;
extern const tl_kernel tl_cpu_merged_cone_reference, tl_cpu_merged_cone_baseline,
    tl_cpu_merged_fan_reference, tl_cpu_merged_fan_baseline;
extern const tl_kernel tl_cpu_rebin_reference, tl_cpu_rebin;
extern const tl_kernel tl_cpu_helix_reference, tl_cpu_helix_baseline;
extern const tl_kernel tl_cpu_oct_reference, tl_cpu_oct_pattern, tl_cpu_oct_baseline;
extern const tl_kernel tl_cpu_normalize_reference, tl_cpu_normalize, tl_cpu_paganin_reference,
    tl_cpu_paganin, tl_cpu_logarithm_reference, tl_cpu_logarithm;
extern const tl_kernel tl_cpu_volume_reference, tl_cpu_volume_baseline;
extern const tl_kernel tl_cpu_splat_reference, tl_cpu_splat, tl_cpu_fold_reference, tl_cpu_fold;
extern const tl_kernel tl_cpu_helix_splat_reference, tl_cpu_helix_splat_baseline,
    tl_cpu_helix_splat_avx2, tl_cpu_unbin_reference, tl_cpu_unbin;
extern const tl_kernel tl_cpu_gather_reference, tl_cpu_gather;
extern const tl_kernel tl_cpu_gradient_reference, tl_cpu_gradient;
extern const tl_kernel tl_cpu_divergence_reference, tl_cpu_divergence;
extern const tl_kernel tl_cpu_rings_reference, tl_cpu_rings_baseline;
extern const tl_kernel tl_cpu_tv_reference, tl_cpu_tv;
extern const tl_kernel tl_cpu_sparse_reference, tl_cpu_sparse;
extern const tl_kernel tl_cpu_combine_reference, tl_cpu_combine;
extern const tl_kernel tl_cpu_sum_reference, tl_cpu_sum;
extern const tl_kernel tl_cpu_descent_reference, tl_cpu_descent;
extern const tl_kernel tl_cpu_multipliers_reference, tl_cpu_multipliers;
extern const tl_kernel tl_cpu_pair_reference, tl_cpu_pair_slices_baseline,
    tl_cpu_pair_upright_baseline;
extern const tl_kernel tl_cpu_pair_slice_baseline, tl_cpu_pair_rays_baseline;
#ifdef __x86_64__
extern const tl_kernel tl_cpu_gridding_avx2, tl_cpu_gridding_avx512;
extern const tl_kernel tl_cpu_cone_avx2, tl_cpu_cone_avx512;
extern const tl_kernel tl_cpu_merged_cone_avx2, tl_cpu_merged_cone_avx512, tl_cpu_merged_fan_avx2,
    tl_cpu_merged_fan_avx512;
extern const tl_kernel tl_cpu_helix_avx2, tl_cpu_helix_avx512;
extern const tl_kernel tl_cpu_pair_slices_avx2, tl_cpu_pair_slices_avx512;
extern const tl_kernel tl_cpu_pair_slice_avx2, tl_cpu_pair_rays_avx2;
extern const tl_kernel tl_cpu_pair_upright_avx2, tl_cpu_pair_upright_avx512;
extern const tl_kernel tl_cpu_volume_avx2, tl_cpu_volume_avx512;
extern const tl_kernel tl_cpu_rings_avx2, tl_cpu_rings_avx512;
extern const tl_kernel tl_cpu_oct_avx2, tl_cpu_oct_avx512;
extern const tl_kernel tl_cpu_slices_avx2, tl_cpu_pixels_avx2;
extern const tl_kernel tl_cpu_slices_avx512, tl_cpu_pixels_avx512;
#endif

/* Why this processor cannot run code for vectors of so many floats, or NULL. */
const char *tl_cpu_lacks(int lanes);

#endif
