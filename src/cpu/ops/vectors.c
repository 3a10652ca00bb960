/* Arithmetic on whole arrays on the CPU. The references are the same loops on one thread. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ops/formula.h"

/* A sum is made of this many parts whatever the thread count, so it gives the same bits. */
enum { PARTS = 256 };

static double work_on(const tl_vector_task *task, const tl_stretch *stretch) {
    static const float zero = 0;
    const tl_array *const arrays[] = {&task->a, &task->b, &task->c};
    const float *from[3];
    int64_t steps[3];
    for (int i = 0; i < 3; i++) {
        from[i] = arrays[i]->data ? tl_element_at(arrays[i], stretch->at) : &zero;
        steps[i] = arrays[i]->data ? arrays[i]->strides[2] : 0;
    }
    const tl_vector_task own = *task;
    float *to = own.total ? NULL : tl_element_at(&own.result, stretch->at);
    double sum = 0;
    for (int64_t i = 0; i < stretch->count; i++) {
        const double value = tl_evaluate(own.formula, own.alpha, own.beta, from[0][i * steps[0]],
                                         from[1][i * steps[1]], from[2][i * steps[2]]);
        if (to)
            to[i * own.result.strides[2]] = (float)value;
        else
            sum += value;
    }
    return sum;
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_vector_task *task = any_task;
    const int64_t *shape = task->a.shape, stretches = tl_stretches(shape);
    const int64_t elements = instance->kernel->is_reference ? 0 : shape[0] * shape[1] * shape[2];
    double parts[PARTS] = {0};
#pragma omp parallel for num_threads(tl_threads_for(instance, elements))
    for (int part = 0; part < PARTS; part++)
        for (int64_t index = stretches * part / PARTS; index < stretches * (part + 1) / PARTS;
             index++)
            parts[part] += work_on(task, (tl_stretch[]){tl_stretch_at(shape, index)});
    for (int part = 1; part < PARTS; part++)
        parts[0] += parts[part];
    if (task->total)
        *task->total = parts[0];
    return TL_OK;
}

#define KERNEL(id, operation, name, ...) \
    TL_CPU_KERNEL(id, operation, name, .footprint = tl_no_footprint, .run = run, __VA_ARGS__)

KERNEL(combine_reference, TL_OPERATION_COMBINE, "cpu-combine-reference", .is_reference = true);
KERNEL(sum_reference, TL_OPERATION_SUM, "cpu-sum-reference", .is_reference = true);
KERNEL(combine, TL_OPERATION_COMBINE, "cpu-combine", .is_reference = false);
KERNEL(sum, TL_OPERATION_SUM, "cpu-sum", .is_reference = false);
