/* The piece of a helical back-projection on which the planner times its contenders. */
#include "core/sizes.h"
#include "ct/analytic/helix/plan.h"

enum { PIECE_SLICES = 32, VOXELS_A_PROCESSOR = 4096 };

typedef struct piece {
    tl_helix *plan;
    tl_helix_problem problem;
    tl_helix_task task;
} piece;

/* The first pass, over the middle of a few slices from the middle. */
static tl_status prepare(void *user, const tl_kernel *favorite, const void **problem,
                         const void **task, tl_error *error) {
    (void)favorite;
    piece *made = user;
    tl_runner *runner = &made->plan->runner;
    tl_helix_problem *helix = &made->problem;
    const int side = (int)sqrt((double)runner->device->processors * VOXELS_A_PROCESSOR);
    const int size = (int)tl_min(helix->size, side), lines = (int)tl_min(helix->lines, side);
    helix->rays.left += (float)(helix->size - size) / 2;
    helix->rays.top -= (float)(helix->lines - lines) / 2;
    helix->size = size;
    helix->lines = lines;
    helix->slices = (int)tl_min(helix->slices, PIECE_SLICES);
    made->task.first_slice = (helix->grid_slices - helix->slices) / 2 / PIECE_SLICES * PIECE_SLICES;
    made->task.pass = tl_helix_pass_of(&made->plan->scan, 0, made->task.first_slice, helix->slices);
    helix->halves = made->task.pass.halves;
    *problem = helix;
    *task = &made->task;
    TL_TRY(tl_runner_array(
        runner, 3, (int64_t[]){tl_helix_slots(made->task.pass), helix->rows, helix->rays.columns},
        true, &made->task.filtered, error));
    return tl_runner_array(runner, 3, (int64_t[]){helix->slices, lines, size}, false,
                           &made->task.volume, error);
}

tl_status tl_helix_tune(tl_helix *plan, int64_t spare_bytes, tl_error *error) {
    const tl_helix_problem *helix = &plan->scan.helix;
    piece made = {plan, .problem = *helix};
    char class[128];
    snprintf(class, sizeof class, "slices %d, area %d, columns %d, rows %d, voxel %d %d",
             tl_size_class(helix->slices), tl_size_class((double)helix->size * helix->lines),
             tl_size_class(helix->rays.columns), tl_size_class(helix->rows),
             tl_size_class(plan->scan.grid.voxel_mm / plan->scan.columns.step),
             tl_size_class(helix->rays.rows_per_slice));
    const double tasks =
        (double)helix->half_turn / tl_helix_directions(helix) * helix->grid_slices / helix->slices;
    return tl_runner_plan(&plan->runner, TL_OPERATION_HELIX, helix,
                          (tl_trial){class, tasks, spare_bytes, prepare, .user = &made}, error);
}
