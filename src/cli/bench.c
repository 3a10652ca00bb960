/* tomolith bench */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/error.h"
#include "io/words.h"
#include <inttypes.h>
#include <signal.h>
#include <strings.h>

static void report(void *user, const tl_bench_result *result) {
    job *work = user;
    const tl_kernel_info *kernel = result->kernel;
    json_t *timings = json_object_get(work->results, "timings");
    json_array_append_new(timings,
                          json_pack("{ss ss sI ss ss ss sf sf ss}", "workload", result->workload,
                                    "stage", result->stage, "slices", (json_int_t)result->slices,
                                    "kernel", kernel->name, "path", tl_path_name(kernel->path),
                                    "kernel-origin", tl_basis_name(result->basis), "seconds",
                                    result->seconds, "rate", result->rate, "unit", result->unit));
    if (work->settings.json)
        return;
    if (json_array_size(timings) == 1)
        say(stdout, "%-13s %6s %-12s %-22s %-10s %10s %10s", "workload", "slices", "stage",
            "kernel", "chosen", "ms", "rate");
    say(stdout, "%-13s %6" PRId64 " %-12s %-22s %-10s %10.3f %10.2f %s", result->workload,
        result->slices, result->stage, kernel->name, tl_basis_name(result->basis),
        1e3 * result->seconds, result->rate, result->unit);
}

static tl_status expect_workload(const char *name, tl_error *error) {
    char known[256] = "";
    for (int i = 0; tl_bench_workload(i); i++) {
        if (strcasecmp(name, tl_bench_workload(i)) == 0)
            return TL_OK;
        io_append(known, sizeof known, "%s%s", i ? ", " : "", tl_bench_workload(i));
    }
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "there is no workload '%.80s'; there are %s", name,
                   known);
}

/* Unasked, the CPU gets the workloads that take it seconds. */
static const char *workload_at(const invocation *call, int index) {
    static const char *const short_ones[] = {"fan", "fan-slice", "oct", NULL};
    if (call->operand_count)
        return index < call->operand_count ? call->operands[index] : NULL;
    return call->work.settings.device.choice == TL_DEVICE_CUDA ? tl_bench_workload(index)
                                                               : short_ones[index];
}

static tl_status run(invocation *call, tl_error *error) {
    job *work = &call->work;
    const tl_planner_options planner = job_planner_options(work);
    tl_bench_options wanted = tl_bench_options_default();
    wanted.slices = work->settings.bench_slices == UNSET ? 0 : work->settings.bench_slices;
    wanted.planner = &planner;
    wanted.user = work;
    for (int i = 0; i < call->operand_count; i++)
        TL_TRY(expect_workload(call->operands[i], error));
    /* There is nothing to clean up, and a timing cannot be cancelled. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    json_object_set_new(work->results, "timings", json_array());
    tl_status status;
    tl_context *context;
    TL_STEP(job_open_device(work, &context, error));
    if (!work->settings.quiet)
        say_device(stderr, work);
    for (int i = 0; (wanted.workload = workload_at(call, i)); i++)
        TL_STEP(tl_bench(context, &wanted, report, error));
done:
    tl_context_destroy(context);
    return status;
}

const command bench_command = {
    "bench",
    BENCH,
    "[WORKLOAD]...",
    0,
    64,
    .purpose = "time every kernel",
    .about = "Times workloads on noise, with each kernel and with the planner's choice. GUPS is "
             "voxels x views /\n"
             "seconds / 1e9. The workloads are fan, fan-slice, fan-clinical, parallel, oct, "
             "oct-picture, oct-2048,\n"
             "oct-1664 and oct-stream. By default a GPU runs them all, and the CPU fan, fan-slice "
             "and oct.",
    .examples = "  tomolith bench\n"
                "  tomolith bench fan --precision exact\n"
                "  tomolith bench fan-slice --device cpu --threads 1\n",
    .run = run,
};
