/* A call of a plan: its stream, its host arrays, and when it returns. */
#include "core/array.h"
#include "core/context.h"
#include "core/runner.h"

tl_status tl_runner_enter(tl_runner *runner, const tl_array *const *arrays, int count,
                          const tl_call *call, tl_visit *visit, tl_error *error) {
    const tl_backend *backend = runner->device->backend;
    tl_call how;
    TL_TRY(TL_ADOPT(tl_call, &how, call, error));
    *visit = (tl_visit){runner->stream, how.waits, .progress = tl_progress_of(&how)};
    for (int i = 0; i < count; i++) {
        if (!arrays[i]->data)
            continue;
        TL_TRY(tl_device_expect_reach(runner->device, arrays[i], error));
        if (tl_device_needs_relay(runner->device, arrays[i]) && !runner->relay.device)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "an array is on the host, but the plan has device_arrays_only set");
        if (arrays[i]->place == TL_PLACE_HOST)
            visit->waits = true;
        else
            visit->stream = how.stream;
    }
    TL_TRY(backend->enter(runner->device, &visit->previous_device, error));
    const tl_status status = backend->stream_await(visit->stream, runner->idle, error);
    if (status != TL_OK)
        backend->leave(visit->previous_device);
    return status;
}

/* It waits after a failure too, as queued work may still be using the caller's arrays. */
tl_status tl_runner_leave(tl_runner *runner, const tl_visit *visit, tl_status status,
                          tl_error *error) {
    const tl_backend *backend = runner->device->backend;
    tl_error *unless_set = status == TL_OK ? error : NULL;
    tl_status ending = backend->event_record(runner->idle, visit->stream, unless_set);
    if (ending == TL_OK && visit->waits)
        ending = backend->event_finish(runner->idle, unless_set);
    backend->leave(visit->previous_device);
    return status == TL_OK ? ending : status;
}

tl_status tl_runner_bring(tl_runner *runner, tl_array *array, void *buffer, bool is_read,
                          tl_error *error) {
    if (!tl_device_needs_relay(runner->device, array))
        return TL_OK;
    const tl_array host = *array;
    *array = tl_relay_mirror(&runner->relay, &host, buffer, true);
    return is_read ? tl_relay_upload(&runner->relay, &host, array, error) : TL_OK;
}

tl_status tl_runner_await_uploads(tl_runner *runner, const tl_visit *visit, tl_error *error) {
    const tl_backend *backend = runner->device->backend;
    if (!tl_visit_may_relay(runner, visit))
        return TL_OK;
    TL_TRY(backend->event_record(runner->uploaded, runner->relay.stream, error));
    return backend->stream_await(visit->stream, runner->uploaded, error);
}

tl_status tl_runner_read_counter(const tl_runner *runner, const void *counter, int64_t *count,
                                 tl_error *error) {
    const tl_backend *backend = runner->device->backend;
    tl_status status;
    void *previous;
    TL_TRY(backend->enter(runner->device, &previous, error));
    TL_STEP(backend->event_finish(runner->idle, error));
    TL_STEP(backend->copy(count, counter, sizeof *count, runner->stream, error));
    status = backend->stream_finish(runner->stream, error);
done:
    backend->leave(previous);
    return status;
}

tl_status tl_errand_add(tl_errand *errand, const tl_array *array, const char *name, int ndim,
                        const int64_t *shape, bool is_output, tl_error *error) {
    TL_TRY(tl_array_expect(array, name, ndim, shape, error));
    TL_TRY(is_output ? tl_array_expect_output(array, name, error)
                     : tl_array_expect_type(array, name, TL_F32, error));
    for (int i = 0; i < errand->count && !errand->may_alias; i++)
        if (array->data == errand->arrays[i].data && (is_output || errand->writes >> i & 1))
            return TL_FAIL(
                error, TL_ERROR_ARGUMENT,
                "the %s array is also another of the call's, and this cannot work in place", name);
    *(is_output ? &errand->writes : &errand->reads) |= 1U << errand->count;
    errand->arrays[errand->count++] = *array;
    return TL_OK;
}

static tl_status run_errand(tl_runner *runner, tl_errand *errand, tl_error *error) {
    const tl_errand callers = *errand;
    for (int i = 0; i < errand->count; i++)
        TL_TRY(tl_runner_bring(runner, &errand->arrays[i], runner->mirrors[i],
                               errand->reads >> i & 1, error));
    TL_TRY(tl_runner_await_uploads(runner, &errand->visit, error));
    TL_TRY(errand->work(runner, errand, error));
    for (int i = 0; i < errand->count; i++)
        if (errand->writes >> i & 1 && tl_device_needs_relay(runner->device, &callers.arrays[i])) {
            TL_TRY(runner->device->backend->stream_finish(errand->visit.stream, error));
            TL_TRY(
                tl_relay_download(&runner->relay, &errand->arrays[i], &callers.arrays[i], error));
        }
    return TL_OK;
}

tl_status tl_runner_call(tl_runner *runner, tl_errand *errand, const tl_call *call,
                         tl_error *error) {
    const tl_array *const arrays[] = {&errand->arrays[0], &errand->arrays[1], &errand->arrays[2],
                                      &errand->arrays[3]};
    TL_TRY(tl_runner_enter(runner, arrays, errand->count, call, &errand->visit, error));
    return tl_runner_leave(runner, &errand->visit, run_errand(runner, errand, error), error);
}
