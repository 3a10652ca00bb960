/* Handing arithmetic on whole arrays to the back end. */
#include "ops/vectors.h"
#include "core/array.h"
#include "core/sizes.h"

tl_status tl_vectors_open(tl_vectors *vectors, tl_runner *runner, tl_error *error) {
    TL_TRY(tl_runner_open(runner, TL_OPERATION_COMBINE, NULL, &vectors->combine, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_SUM, NULL, &vectors->sum, error));
    return tl_runner_array(runner, 1, (int64_t[]){2}, false, &vectors->total, error);
}

void tl_vectors_close(tl_vectors *vectors) {
    tl_instance_close(&vectors->combine);
    tl_instance_close(&vectors->sum);
}

/* Gives the arrays three axes; dense ones become one long line. */
static void straighten(tl_vector_task *task) {
    tl_array *const arrays[] = {&task->a, &task->b, &task->c, &task->result};
    const int64_t count = tl_array_count(&task->a);
    bool are_dense = true;
    for (int i = 0; i < TL_COUNT(arrays); i++)
        are_dense &= !arrays[i]->data || tl_array_is_dense(arrays[i]);
    for (int i = 0; i < TL_COUNT(arrays); i++)
        if (arrays[i]->data)
            *arrays[i] = are_dense ? tl_array_3d(arrays[i]->data, TL_F32, 1, 1, count)
                                   : tl_array_as_3d(arrays[i]);
}

tl_status tl_combine(const tl_vectors *vectors, tl_vector_task task, tl_stream *stream,
                     tl_error *error) {
    straighten(&task);
    return vectors->combine.kernel->run(&vectors->combine, &task, stream, error);
}

tl_status tl_sum(const tl_vectors *vectors, tl_vector_task task, tl_stream *stream, double *total,
                 tl_error *error) {
    const tl_backend *backend = vectors->sum.device->backend;
    straighten(&task);
    task.total = vectors->total.data;
    TL_TRY(vectors->sum.kernel->run(&vectors->sum, &task, stream, error));
    TL_TRY(backend->copy(total, task.total, sizeof *total, stream, error));
    return backend->stream_finish(stream, error);
}
