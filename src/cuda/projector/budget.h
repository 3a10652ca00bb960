/* How a projector pair of the GPU divides a problem, and its workspace. */
#ifndef TL_CUDA_PROJECTOR_BUDGET_H
#define TL_CUDA_PROJECTOR_BUDGET_H

#include "cuda/projector/launch.h"

/* The most of each in a pass, and where the parts of the workspace begin. It starts with the
 * views. */
typedef struct tl_pair_budget {
    int chunk, slices, planes, views, reach, texture_height;
    int view_places;
    bool leans;    /* there is a reach, but the detector is not upright */
    bool scatters; /* the adjoint works in the tiles of tiles.cuh */
    tl_running_sums running;
    int64_t columns_at, peaks_at, courses_at, packed_at, bytes, texture_bytes;
} tl_pair_budget;

tl_pair_budget tl_pair_budget_for(const tl_project_problem *problem, bool is_half);

/* In a packed line of a plane, for so many voxels. */
int tl_plane_places(const tl_scene *scene, int length, bool is_half);

#endif
