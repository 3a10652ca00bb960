/* tomolith check */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/error.h"
#include "job/device.h"

static void report(void *user, const tl_check_result *result) {
    job *work = user;
    const tl_kernel_info *kernel = result->kernel;
    const char *verdict = result->failed ? "FAILED" : result->passed ? "passed" : "skipped";
    json_t *kernels = json_object_get(work->results, "kernels");
    json_array_append_new(
        kernels, json_pack("{ss ss ss ss ss si si si so? sf ss}", "kernel", kernel->name,
                           "operation", kernel->operation, "path", tl_path_name(kernel->path),
                           "precision", tl_precision_name(kernel->precision), "verdict", verdict,
                           "passed", result->passed, "failed", result->failed, "declined",
                           result->declined, "error", json_real(result->worst_error), "limit",
                           result->limit, "detail", result->detail));
    if (work->settings.json)
        return;
    if (json_array_size(kernels) == 1)
        say(stdout, "%-32s %-12s %-9s %5s %8s %8s %8s", "kernel", "operation", "path", "cases",
            "declined", "error", "limit");
    const bool explains = result->failed || !result->passed;
    say(stdout, "%-32s %-12s %-9s %5d %8d %8.1e %8.1e  %s%s%s", kernel->name, kernel->operation,
        tl_path_name(kernel->path), result->passed + result->failed, result->declined,
        result->worst_error, result->limit, verdict, explains ? ": it " : "",
        explains ? result->detail : "");
}

static tl_status conclude(invocation *call, tl_error *error) {
    int passed = 0, failed = 0;
    size_t index;
    json_t *kernel;
    json_array_foreach (json_object_get(call->line.work.results, "kernels"), index, kernel) {
        passed += (int)json_integer_value(json_object_get(kernel, "passed"));
        failed += (int)json_integer_value(json_object_get(kernel, "failed"));
    }
    call->has_results = true;
    if (!call->line.work.settings.quiet)
        say_device(stderr, &call->line.work);
    if (failed)
        return TL_FAIL(error, TL_ERROR_DATA, "%d of %d kernel runs failed the check", failed,
                       passed + failed);
    return passed ? TL_OK
                  : TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                            "no kernel could run here, so nothing was checked");
}

static tl_status run(invocation *call, tl_error *error) {
    job *work = &call->line.work;
    settings *set = &work->settings;
    tl_check_options wanted = tl_check_options_default();
    DEFAULT_TO(set, cases, wanted.random_cases);
    wanted.random_cases = (int)set->cases;
    wanted.seed = (uint64_t)set->seed;
    wanted.kernel = set->kernel;
    wanted.progress = job_progress;
    wanted.user = work;
    json_object_set_new(work->results, "kernels", json_array());
    TL_TRY(job_open_device(work, error));
    TL_TRY(tl_check(work->context, &wanted, report, error));
    return conclude(call, error);
}

const command check_command = {
    "check",
    CHECK,
    "",
    0,
    0,
    .purpose = "test every kernel against the reference",
    .about = "Runs every kernel of a device on awkward and random shapes, inside guard areas, and "
             "holds it to\n"
             "its precision class against the float64 reference. Shows the case that came nearest "
             "to its limit.",
    .examples = "  tomolith check\n"
                "  tomolith check --device cpu --cases 200 --seed 7\n",
    .run = run,
};
