/* The events round a pass. */
#include "ct/analytic/pass_clock.h"

tl_status tl_pass_clock_open(tl_pass_clock *clock, const tl_runner *runner, tl_error *error) {
    TL_TRY(runner->device->backend->event_create(&clock->started, error));
    TL_TRY(runner->device->backend->event_create(&clock->filtered, error));
    return runner->device->backend->event_create(&clock->finished, error);
}

void tl_pass_clock_close(tl_pass_clock *clock, const tl_runner *runner) {
    runner->device->backend->event_destroy(clock->started);
    runner->device->backend->event_destroy(clock->filtered);
    runner->device->backend->event_destroy(clock->finished);
}

tl_status tl_pass_await(tl_pass_clock *clock, const tl_runner *runner, tl_fbp_report *report,
                        tl_error *error) {
    const tl_backend *backend = runner->device->backend;
    if (!clock->is_running)
        return TL_OK;
    clock->is_running = false;
    TL_TRY(backend->event_finish(clock->finished, error));
    report->filter_seconds += backend->event_seconds(clock->started, clock->filtered);
    report->backproject_seconds += backend->event_seconds(clock->filtered, clock->finished);
    return TL_OK;
}

tl_status tl_pass_start(tl_pass_clock *clock, const tl_runner *runner, const tl_call_scope *scope,
                        tl_fbp_report *report, tl_error *error) {
    TL_TRY(tl_pass_await(clock, runner, report, error));
    return scope->waits
               ? runner->device->backend->event_record(clock->started, scope->stream, error)
               : TL_OK;
}

tl_status tl_pass_backproject(tl_pass_clock *clock, const tl_runner *runner,
                              const tl_call_scope *scope, const void *task, tl_error *error) {
    const tl_backend *backend = runner->device->backend;
    if (scope->waits)
        TL_TRY(backend->event_record(clock->filtered, scope->stream, error));
    TL_TRY(runner->instance.kernel->run(&runner->instance, task, scope->stream, error));
    if (scope->waits)
        TL_TRY(backend->event_record(clock->finished, scope->stream, error));
    clock->is_running = scope->waits;
    return TL_OK;
}
