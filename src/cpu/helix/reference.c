/* Weighted helical back-projection and its transpose in float64, one voxel and view at a time. It
 * tries every view of the pass, so it does not rely on the problem's spans. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/analytic/adjoint/operations.h"

static double clamped(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* Where a view sees a voxel. */
typedef struct hit {
    double weight, row, column;
} hit;

/* The weight of one of the four samples round a hit, and its index in the slot. */
static double tap_of(const tl_helix_problem *problem, hit at, int corner, int64_t *index) {
    const int below = corner / 2, beside = corner % 2, columns = problem->rays.columns;
    const double r = floor(at.row) + below, c = floor(at.column) + beside;
    *index = (int64_t)(clamped(r, 0, problem->rows - 1) * columns + clamped(c, 0, columns - 1));
    return c >= 0 && c < columns ? at.weight * (1 - fabs(at.row - r)) * (1 - fabs(at.column - c))
                                 : 0;
}

static hit hit_of(const tl_helix_problem *problem, const tl_helix_task *task, int slot,
                  const double voxel[3]) {
    const tl_helix_rays *rays = &problem->rays;
    const int view = tl_view_of_slot(task->pass, problem->half_turn, slot);
    if (view >= problem->views)
        return (hit){0};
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
    return (hit){rise * rise * (3 - 2 * rise), row + (problem->rows - 1) / 2.0,
                 across * rays->columns_per_sine + (rays->columns - 1) / 2.0};
}

static int64_t slot_samples(const tl_helix_problem *problem) {
    return (int64_t)problem->rows * problem->rays.columns;
}

/* Gives the sum of a direction's weights. Adds its weighted samples to `*value`, or if there are
 * `sums`, adds the weighted `*value` to those. */
static double visit(const tl_helix_problem *problem, const tl_helix_task *task, int direction,
                    const double voxel[3], double *value, double *sums) {
    double weights = 0;
    for (int slot = direction; slot < tl_helix_slots(task->pass); slot += task->pass.directions) {
        const hit at = hit_of(problem, task, slot, voxel);
        weights += at.weight;
        for (int corner = 0; corner < 4 && value && at.weight > 0; corner++) {
            int64_t index;
            const double weight = tap_of(problem, at, corner, &index);
            index += slot * slot_samples(problem);
            if (sums)
                sums[index] += weight * *value;
            else
                *value += weight * ((const float *)task->filtered.data)[index];
        }
    }
    return fmax(weights, TL_HELIX_LEAST_WEIGHT);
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
            double sum = 0;
            const double weights = visit(problem, task, direction, voxel, &sum, NULL);
            total += sum / weights;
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

static tl_footprint splat_footprint(const tl_instance *instance) {
    const tl_helix_problem *problem = instance->problem;
    return (tl_footprint){
        8 * slot_samples(problem) * problem->halves * tl_helix_directions(problem), 0};
}

static tl_status splat(const tl_instance *instance, const void *any_task, tl_stream *stream,
                       tl_error *error) {
    (void)stream, (void)error;
    const tl_helix_problem *problem = instance->problem;
    const tl_helix_task *task = any_task;
    const int64_t samples = tl_helix_slots(task->pass) * slot_samples(problem);
    const int64_t size = problem->size, lines = problem->lines;
    double *sums = memset(instance->workspace, 0, sizeof *sums * samples);
    for (int64_t i = 0; i < task->volume.shape[0] * lines * size; i++) {
        const int64_t at[] = {i / size / lines, i / size % lines, i % size};
        const double voxel[] = {problem->rays.left + (double)at[2],
                                problem->rays.top - (double)at[1],
                                (double)(task->first_slice + at[0])};
        for (int direction = 0; direction < tl_helix_used(problem, task->pass); direction++) {
            double share = *tl_element_at(&task->volume, at) /
                           visit(problem, task, direction, voxel, NULL, NULL);
            visit(problem, task, direction, voxel, &share, sums);
        }
    }
    for (int64_t i = 0; i < samples; i++)
        ((float *)task->filtered.data)[i] = (float)sums[i];
    return TL_OK;
}

TL_CPU_KERNEL(helix_splat_reference, TL_OPERATION_HELIX_SPLAT, "cpu-helix-splat-reference",
              .is_reference = true, .footprint = splat_footprint, .run = splat);
TL_CPU_KERNEL(helix_reference, TL_OPERATION_HELIX, "cpu-helix-reference", .is_reference = true,
              .footprint = tl_no_footprint, .run = run);
