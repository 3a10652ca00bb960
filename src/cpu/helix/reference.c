/* Weighted helical back-projection in float64, one voxel and view at a time. It tries every view of
 * the pass, so it does not rely on the problem's spans. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/analytic/helix/operations.h"

static double clamped(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

static double interpolate(const tl_array *filtered, int slot, double row, double column) {
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int below = corner / 2, beside = corner % 2;
        const double r = floor(row) + below, c = floor(column) + beside;
        if (c >= 0 && c < (double)filtered->shape[2])
            sum += (1 - fabs(row - r)) * (1 - fabs(column - c)) *
                   *tl_place_of(filtered, slot,
                                (int64_t)clamped(r, 0, (double)filtered->shape[1] - 1), (int64_t)c);
    }
    return sum;
}

/* Gives the view's weight, and adds its weighted sample. */
static double add_view(const tl_helix_problem *problem, const tl_helix_task *task, int slot,
                       const double voxel[3], double *sum) {
    const tl_helix_rays *rays = &problem->rays;
    const int view = tl_view_of_slot(task->pass, problem->half_turn, slot);
    const tl_direction direction = problem->directions[view % problem->half_turn];
    const double way = view / problem->half_turn % 2 ? -1 : 1;
    const double across = way * (voxel[0] * direction.cosine + voxel[1] * direction.sine);
    const double along = way * (voxel[1] * direction.cosine - voxel[0] * direction.sine);
    const double sine = clamped(across, -rays->field_sine, rays->field_sine);
    const double cosine = sqrt(1 - sine * sine), angle = 3 * sine / (2 + cosine);
    const double stretch = rays->is_flat ? 1 / cosine : 1;
    const double place = problem->lead + view + angle * rays->views_per_rad;
    const float *depths = problem->depths + (int64_t)place;
    const double depth = depths[0] + (place - floor(place)) * ((double)depths[1] - depths[0]);
    const double row = rays->level_row + (voxel[2] - depth) * rays->rows_per_slice * stretch /
                                             fmax(cosine + along, TL_HELIX_NEAREST);
    const double aperture = clamped((1 + M_2_PI * fabs(angle)) * rays->travel * stretch / cosine,
                                    rays->aperture, rays->widest);
    const double rise = clamped((1 - fabs(row) / aperture) / rays->taper, 0, 1);
    const double weight = rise * rise * (3 - 2 * rise);
    if (weight > 0)
        *sum += weight * interpolate(&task->filtered, slot, row + (problem->rows - 1) / 2.0,
                                     across * rays->columns_per_sine + (rays->columns - 1) / 2.0);
    return weight;
}

static void sum_line(void *context, int64_t index, int thread) {
    (void)thread;
    const tl_helix_problem *problem = ((const tl_cpu_run *)context)->instance->problem;
    const tl_helix_task *task = ((const tl_cpu_run *)context)->task;
    const tl_helix_pass pass = task->pass;
    const int64_t slice = index / problem->lines, line = index % problem->lines;
    for (int column = 0; column < problem->size; column++) {
        const double voxel[] = {problem->rays.left + (double)column,
                                problem->rays.top - (double)line,
                                (double)(task->first_slice + slice)};
        float *place = tl_place_of(&task->volume, slice, line, column);
        double total = task->adds ? *place : 0;
        for (int direction = 0; direction < tl_helix_used(problem, pass); direction++) {
            double sum = 0, weights = 0;
            for (int slot = direction; slot < tl_helix_slots(pass); slot += pass.directions)
                if (tl_view_of_slot(pass, problem->half_turn, slot) < problem->views)
                    weights += add_view(problem, task, slot, voxel, &sum);
            total += sum / fmax(weights, TL_HELIX_LEAST_WEIGHT);
        }
        *place = (float)total;
    }
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_helix_task *task = any_task;
    tl_parallel_for(instance->device->info.threads, task->volume.shape[0] * task->volume.shape[1],
                    sum_line, &(tl_cpu_run){instance, task});
    return TL_OK;
}

TL_CPU_KERNEL(helix_reference, TL_OPERATION_HELIX, "cpu-helix-reference", .is_reference = true,
              .footprint = tl_no_footprint, .run = run);
