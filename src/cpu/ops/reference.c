/* Gather, differences and the steps with a prior as plain float64 loops, and arithmetic on whole
 * arrays one element at a time. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ops/descent.h"

#define EACH_ELEMENT(at, of)                            \
    for ((at)[0] = 0; (at)[0] < (of)[0]; (at)[0]++)     \
        for ((at)[1] = 0; (at)[1] < (of)[1]; (at)[1]++) \
            for ((at)[2] = 0; (at)[2] < (of)[2]; (at)[2]++)

static tl_status gather(const tl_instance *instance, const void *any_task, tl_stream *stream,
                        tl_error *error) {
    (void)stream, (void)error;
    const tl_gather_problem *problem = instance->problem;
    const tl_gather_task *task = any_task;
    const int ndim = problem->source.ndim;
    for (int64_t point = 0; point < task->values.shape[0]; point++) {
        double sum = 0;
        for (int corner = 0; corner < 1 << ndim; corner++) {
            double weight = 1;
            int64_t at[3] = {0};
            for (int own = 0, axis = 3 - ndim; own < ndim; own++, axis++) {
                const double given =
                    ((const float *)task->positions.data)[point * task->positions.strides[0] +
                                                          own * task->positions.strides[1]];
                const double position = fmin(fmax(given, -2), (double)problem->source.of[axis] + 1);
                const int64_t index = (int64_t)floor(position) + (corner >> own & 1);
                at[axis] = tl_max(0, tl_min(index, problem->source.of[axis] - 1));
                weight *= at[axis] != index && problem->border == TL_BORDER_ZERO
                              ? 0
                              : 1 - fabs(position - (double)index);
            }
            sum += weight * *tl_element_at(&task->source, at);
        }
        ((float *)task->values.data)[point * task->values.strides[0]] = (float)sum;
    }
    return TL_OK;
}

static tl_status gradient(const tl_instance *instance, const void *any_task, tl_stream *stream,
                          tl_error *error) {
    (void)stream, (void)error;
    const tl_extents *image = instance->problem;
    const tl_stencil_task *task = any_task;
    int64_t at[3];
    EACH_ELEMENT (at, image->of)
        for (int own = 0, axis = 3 - image->ndim; axis < 3; own++, axis++) {
            const float *here = tl_element_at(&task->image, at);
            tl_element_at(&task->field, at)[own * task->component_stride] =
                at[axis] + 1 < image->of[axis]
                    ? (float)((double)here[task->image.strides[axis]] - *here)
                    : 0;
        }
    return TL_OK;
}

static double divergence_at(const tl_extents *image, const tl_array *field,
                            int64_t component_stride, const int64_t at[3]) {
    double sum = 0;
    for (int own = 0, axis = 3 - image->ndim; axis < 3; own++, axis++) {
        const float *here = tl_element_at(field, at) + own * component_stride;
        sum += at[axis] + 1 < image->of[axis] ? *here : 0;
        sum -= at[axis] > 0 ? here[-field->strides[axis]] : 0;
    }
    return sum;
}

static tl_status divergence(const tl_instance *instance, const void *any_task, tl_stream *stream,
                            tl_error *error) {
    (void)stream, (void)error;
    const tl_extents *image = instance->problem;
    const tl_stencil_task *task = any_task;
    int64_t at[3];
    EACH_ELEMENT (at, image->of)
        *tl_element_at(&task->image, at) =
            (float)divergence_at(image, &task->field, task->component_stride, at);
    return TL_OK;
}

typedef struct relaxed {
    int64_t index;
    double change, ahead;
} relaxed;

static relaxed relax(const tl_tv_problem *problem, const tl_tv_task *task, const int64_t at[3]) {
    const int64_t *of = problem->image.of, volume = tl_tv_volume(problem);
    const tl_array field =
        tl_array_3d((float *)task->from + volume, TL_F32, of[0], of[1], problem->pitch);
    const int64_t index = (at[0] * of[1] + at[1]) * problem->pitch + at[2];
    const double before = task->from[index];
    const double change =
        before + task->relaxation * (divergence_at(&problem->image, &field, volume, at) - before);
    return (relaxed){index, change,
                     (double)task->noisy[index] * task->inverse_weight + change +
                         task->momentum * (change - before)};
}

static tl_status tv(const tl_instance *instance, const void *any_task, tl_stream *stream,
                    tl_error *error) {
    (void)stream, (void)error;
    const tl_tv_problem *problem = instance->problem;
    const tl_tv_task *task = any_task;
    const int ndim = problem->image.ndim;
    const int64_t volume = tl_tv_volume(problem);
    int64_t at[3];
    memset(task->to, 0, sizeof(float) * (size_t)((1 + ndim) * volume));
    EACH_ELEMENT (at, problem->image.of) {
        const relaxed here = relax(problem, task, at);
        double dual[3], length = 0;
        for (int own = 0; own < ndim; own++) {
            int64_t next[3];
            for (int axis = 0; axis < 3; axis++)
                next[axis] =
                    tl_min(at[axis] + (axis == 3 - ndim + own), problem->image.of[axis] - 1);
            dual[own] = task->from[(1 + own) * volume + here.index] +
                        task->dual_step * (relax(problem, task, next).ahead - here.ahead);
            length = hypot(length, dual[own]);
        }
        task->to[here.index] = (float)here.change;
        for (int own = 0; own < ndim; own++)
            task->to[(1 + own) * volume + here.index] = (float)(dual[own] / fmax(1, length));
    }
    return TL_OK;
}

static int64_t index_in(const int64_t shape[3], const int64_t at[3]) {
    return (at[0] * shape[1] + at[1]) * shape[2] + at[2];
}

static tl_status descent(const tl_instance *instance, const void *any_task, tl_stream *stream,
                         tl_error *error) {
    (void)instance, (void)stream, (void)error;
    const tl_descent_task *task = any_task;
    const int64_t *shape = task->shape, strides[] = {shape[1] * shape[2], shape[2], 1};
    int64_t at[3];
    EACH_ELEMENT (at, shape) {
        const int64_t here = index_in(shape, at);
        const tl_prior_terms terms = task->terms[task->across > 0 ? 0 : at[0]];
        double pull = task->pull[here];
        for (int axis = task->across > 0 ? 0 : 1; axis < 3; axis++) {
            const float *own = task->multipliers + (2 - axis) * tl_descent_voxels(task) + here;
            pull += (double)terms.weight * (axis ? 1 : task->across) *
                    ((double)*own - (at[axis] > 0 ? own[-strides[axis]] : 0));
        }
        const double next = fmax(task->image[here] + terms.step * pull, task->floor);
        task->ahead[here] = (float)(2 * next - task->image[here]);
        task->next[here] = (float)next;
    }
    return TL_OK;
}

static tl_status multipliers(const tl_instance *instance, const void *any_task, tl_stream *stream,
                             tl_error *error) {
    (void)instance, (void)stream, (void)error;
    const tl_descent_task *task = any_task;
    const int64_t *shape = task->shape, strides[] = {shape[1] * shape[2], shape[2], 1};
    const int64_t voxels = tl_descent_voxels(task);
    const int first = task->across > 0 ? 0 : 1;
    int64_t at[3];
    EACH_ELEMENT (at, shape) {
        const int64_t here = index_in(shape, at);
        const tl_prior_terms terms = task->terms[first ? at[0] : 0];
        double field[3], length = 0;
        for (int axis = first; axis < 3; axis++) {
            field[axis] = (double)terms.keep * task->multipliers[(2 - axis) * voxels + here];
            if (at[axis] + 1 < shape[axis])
                field[axis] += ((double)task->ahead[here + strides[axis]] - task->ahead[here]) *
                               terms.slope * (axis ? 1 : task->across);
            length = hypot(length, field[axis]);
        }
        for (int axis = first; axis < 3; axis++)
            task->next[(2 - axis) * voxels + here] = (float)(field[axis] / fmax(length, 1));
    }
    return TL_OK;
}

static float operand(const tl_array *array, const int64_t at[3]) {
    return array->data ? *tl_element_at(array, at) : 0;
}

static tl_status combine(const tl_instance *instance, const void *any_task, tl_stream *stream,
                         tl_error *error) {
    (void)instance, (void)stream, (void)error;
    const tl_vector_task *task = any_task;
    int64_t at[3];
    if (task->total)
        memset(task->total, 0, sizeof(double) * (size_t)(task->sums_frames ? task->a.shape[0] : 1));
    EACH_ELEMENT (at, task->a.shape) {
        const float a = operand(&task->a, at), b = operand(&task->b, at), c = operand(&task->c, at);
        if (task->total)
            task->total[task->sums_frames ? at[0] : 0] +=
                tl_term(task->formula, task->alpha, task->beta, a, b, c);
        if (task->result.data)
            *tl_element_at(&task->result, at) =
                tl_value(task->formula, task->alpha, task->beta, a, b, c);
    }
    return TL_OK;
}

#define REFERENCE(id, operation, loop)                                                      \
    TL_CPU_KERNEL(id##_reference, operation, "cpu-" #id "-reference", .is_reference = true, \
                  .footprint = tl_no_footprint, .run = (loop))

REFERENCE(gather, TL_OPERATION_GATHER, gather);
REFERENCE(gradient, TL_OPERATION_GRADIENT, gradient);
REFERENCE(divergence, TL_OPERATION_DIVERGENCE, divergence);
REFERENCE(tv, TL_OPERATION_TV, tv);
REFERENCE(descent, TL_OPERATION_DESCENT, descent);
REFERENCE(multipliers, TL_OPERATION_MULTIPLIERS, multipliers);
REFERENCE(combine, TL_OPERATION_COMBINE, combine);
REFERENCE(sum, TL_OPERATION_SUM, combine);
