/* Timing the passes of a cone-beam plan, each of which filters and then back-projects. Calls that
 * return before their work is done are not timed. */
#ifndef TL_CT_ANALYTIC_PASS_CLOCK_H
#define TL_CT_ANALYTIC_PASS_CLOCK_H

#include "core/runner.h"
#include <tomolith/fbp.h>

typedef struct tl_pass_clock {
    tl_event *started, *filtered, *finished; /* of the last pass */
    bool is_running;                         /* its times are yet to be counted */
} tl_pass_clock;

/* The clock starts zeroed. Close it whether or not this succeeds. */
tl_status tl_pass_clock_open(tl_pass_clock *clock, const tl_runner *runner, tl_error *error);
void tl_pass_clock_close(tl_pass_clock *clock, const tl_runner *runner);

/* Waits for the last pass, and adds its times to the report. */
tl_status tl_pass_await(tl_pass_clock *clock, const tl_runner *runner, tl_fbp_report *report,
                        tl_error *error);

/* Awaits the last pass first. */
tl_status tl_pass_start(tl_pass_clock *clock, const tl_runner *runner, const tl_call_scope *scope,
                        tl_fbp_report *report, tl_error *error);

/* Ends the pass by running the plan's kernel on the task. */
tl_status tl_pass_backproject(tl_pass_clock *clock, const tl_runner *runner,
                              const tl_call_scope *scope, const void *task, tl_error *error);

#endif
