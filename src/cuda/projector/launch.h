/* What the GPU's projector pairs are handed, and their launchers.
 *
 * A task is done in passes. Each first packs part of its input into the layout that its kernel
 * reads: forward a slab of planes across one leading axis, and in the adjoint a batch of views. */
#ifndef TL_CUDA_PROJECTOR_LAUNCH_H
#define TL_CUDA_PROJECTOR_LAUNCH_H

#include "ct/projector/operation.h"
#include "cuda/kernels.h"

/* Zeros round packed planes, and round the views of parallel and fan beam. */
enum { TL_PAIR_MARGIN = 2 };
/* The tensor kernel's lines come in blocks of this many places, and end with one of zeros. */
enum { TL_PAIR_BLOCK = 16 };

/* In parallel and fan beam, the ray passes pixel (x, y) at a distance of x * dx + y * dy + offset
 * pixels within the plane. The ray is led by x if dy < 0. */
typedef struct __align__(16) tl_course {
    float dx, dy, offset;
    float stride; /* in pixels, with the sign of the ray's direction along its leading axis */
}
tl_course;

/* The slices that column_adjoint.cu takes at a time. */
enum { TL_COLUMN_CHUNK = 8 };

/* Its running sums along the detector's columns. */
typedef struct tl_running_sums {
    int bits;            /* after the point, in a place along a column */
    int margin;          /* rows before and after the detector's; 0 if that kernel does not serve */
    float unit;          /* what a 1 stands for, as a share of the largest sample */
    float rows_together; /* a bound on the sum of a slice's weights in one column */
} tl_running_sums;

typedef struct tl_pair_pass {
    tl_scene scene;       /* with the pass's slices */
    const tl_view *views; /* on the device, from the pass's first */
    const tl_column *columns;
    int view_count, view_step;
    tl_array volume, projections;
    int axis, first_plane, planes; /* the planes count from index 0 */
    bool adds, surrounds_source, is_half, leans, scatters;

    void *packed;
    int places;        /* in a packed line of a plane or a view, with the margins */
    int chunk;         /* parallel and fan beam: slices that a block works on */
    int sharing_views; /* ... views near enough to each other to cross the same pixels: 1, 2 or 4 */
    tl_course *courses;          /* ... [view][place] */
    int reach;                   /* cone beam: rows either side, or 0 for the general adjoint */
    unsigned *peaks;             /* for half precision: each slice's largest magnitude, as bits */
    cudaSurfaceObject_t surface; /* a layered 2D array, [plane][up][side], ... */
    cudaTextureObject_t texture; /* ... and the same for reading */
    int texture_height;
    tl_running_sums running;
    float rays_per_voxel;         /* the problem's */
    int processors, shared_bytes; /* the device's */
} tl_pair_pass;

typedef cudaError_t tl_pair_launcher(const tl_pair_pass *pass, cudaStream_t stream);

/* The voxels along the longer side of a slice. */
static inline __host__ __device__ int tl_longer_side(const tl_scene *scene) {
    return scene->extents[0] > scene->extents[1] ? scene->extents[0] : scene->extents[1];
}

/* The voxels along a line of the planes across `axis`. */
static inline __host__ __device__ int tl_side_extent(const tl_scene *scene, int axis) {
    return axis == 0 ? scene->extents[1] : scene->extents[0];
}

/* Zeros before and after the rows of a packed detector column. */
static inline __host__ __device__ int tl_row_margin(int reach) {
    return 2 * reach + 1;
}

#ifdef __cplusplus
extern "C" {
#endif

tl_pair_launcher tl_launch_courses;
tl_pair_launcher tl_launch_slices_forward, tl_launch_slices_adjoint;
tl_pair_launcher tl_launch_tensor_forward, tl_launch_tensor_adjoint;
tl_pair_launcher tl_launch_cone_forward, tl_launch_texture_forward;
/* The adjoints take the rays that `axis` leads. One upright packing serves both axes. */
tl_pair_launcher tl_launch_cone_adjoint, tl_launch_upright_pack, tl_launch_upright_adjoint;
tl_pair_launcher tl_launch_column_pack, tl_launch_column_adjoint;
tl_pair_launcher tl_launch_leaning_adjoint, tl_launch_scatter_adjoint;

/* Makes the first of the slices' peaks the largest. */
tl_pair_launcher tl_launch_one_peak;

#ifdef __cplusplus
}
#endif

#endif
