/* Describing a task to the cone-beam kernels, and sizing the windows of those that stage cells. */
#include "core/sizes.h"
#include "cuda/cone/launch.h"

/* Rows of cells have 7 bits. */
enum { TALLEST_WINDOW = 120 };

tl_cone_pass tl_cone_pass_of(const tl_cone_problem *problem, const tl_cone_task *task) {
    const tl_backproject_problem *plane = &problem->plane;
    return (tl_cone_pass){{plane->model, plane->rays, tl_cone_slots(problem, task),
                           (int)task->volume.shape[0], plane->columns, plane->size, plane->lines,
                           task->filtered, task->volume, .adds = task->adds},
                          task->part_stride,
                          tl_cone_parts(problem),
                          problem->quarter_turn,
                          (int)task->filtered.shape[1],
                          task->first_slice,
                          task->first_row - problem->center_row,
                          problem->row_fraction,
                          .height = problem->rows};
}

/* A height of 6 or 10 modulo 16 puts
 * the cells that 4 x 4 pixels see in different banks. */
bool tl_cone_fit_windows(const tl_cone_problem *problem, const tl_device *device, bool is_bulk,
                         tl_cone_pass *pass) {
    const tl_backproject_problem *plane = &problem->plane;
    const double diagonal =
        (double)(tl_min(tl_max(plane->size, plane->lines), TL_BLOCK_SIDE) - 1) * M_SQRT2;
    const double columns = diagonal * plane->columns_per_voxel + 2 + 4 * TL_MARGIN;
    const double rows = ((is_bulk ? TL_BULK_DEPTH : TL_CONE_DEPTH) - 1) * problem->rows_per_slice +
                        (diagonal + plane->rays.is_curved * 8) * problem->rows_per_pixel + 3 +
                        4 * TL_MARGIN;
    if (!(columns < 1000 && rows < TALLEST_WINDOW))
        return false;
    for (pass->height = (int)rows; pass->height % 16 != 6 && pass->height % 16 != 10;)
        pass->height++;
    tl_packed *packed = &pass->plane.packed;
    packed->window_rows = (int)tl_round_up((int)columns, is_bulk ? TL_BULK_COLUMNS : 1);
    const int window_bytes = 8 * packed->window_rows * pass->height;
    /* Two bulk blocks share a multiprocessor, and the system takes 1 KiB for the second. A patch
     * that is too large for one of their windows takes two. */
    const int limit = is_bulk ? (device->shared_bytes - 1024) / 2 : device->shared_bytes;
    const int fitting = (limit - TL_CONE_HEAD_BYTES) / TL_CONE_WINDOWS / 128 * 128;
    pass->window_bytes = (int)tl_min(window_bytes, fitting);
    packed->shared_bytes = TL_CONE_HEAD_BYTES + TL_CONE_WINDOWS * pass->window_bytes;
    return window_bytes <= (is_bulk ? 2 : 1) * fitting;
}

const char *tl_cone_cells_decline(const tl_cone_problem *problem, const tl_device *device,
                                  bool is_bulk) {
    if (is_bulk && device->capability != 90)
        return "needs compute capability 9.0";
    if (!tl_cone_fit_windows(problem, device, is_bulk, &(tl_cone_pass){0}))
        return "needs finer voxels: what a block of these sees overflows shared memory";
    return NULL;
}

int tl_cone_merged_blocks(const tl_cone_pass *pass) {
    const tl_pass *plane = &pass->plane;
    return (int)tl_times3(
        tl_ceil_div(plane->size, TL_MERGE_SIDE), tl_ceil_div(plane->lines, TL_MERGE_SIDE),
        tl_ceil_div(pass->first_slice % TL_MERGE_SIDE + plane->slices, TL_MERGE_SIDE));
}
