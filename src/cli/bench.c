/* tomolith bench */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/error.h"
#include "io/bytes.h"
#include "io/notes.h"
#include "io/text/matrix_market.h"
#include "job/device.h"
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

enum { LIST_BYTES = 800 };

static void report(void *user, const tl_bench_result *result) {
    job *work = user;
    const tl_kernel_info *kernel = result->kernel;
    json_t *timings = json_object_get(work->results, "timings");
    json_array_append_new(timings,
                          json_pack("{so ss sI ss ss ss sf sf ss}", "workload",
                                    io_json_text(result->workload), "stage", result->stage,
                                    "slices", (json_int_t)result->slices, "kernel", kernel->name,
                                    "path", tl_path_name(kernel->path), "kernel-origin",
                                    tl_basis_name(result->basis), "seconds", result->seconds,
                                    "rate", result->rate, "unit", result->unit));
    if (work->settings.json)
        return;
    if (json_array_size(timings) == 1)
        say(stdout, "%-15s %6s %-12s %-32s %-9s %9s %8s", "workload", "slices", "stage", "kernel",
            "chosen", "ms", "rate");
    say(stdout, "%-15s %6" PRId64 " %-12s %-32s %-9s %9.3f %8.2f %s", result->workload,
        result->slices, result->stage, kernel->name, tl_basis_name(result->basis),
        1e3 * result->seconds, result->rate, result->unit);
}

static const char *list_workloads(char known[LIST_BYTES]) {
    *known = 0;
    for (int i = 0; tl_bench_workload(i); i++)
        io_append(known, LIST_BYTES, "%s%s", i ? ", " : "", tl_bench_workload(i));
    return known;
}

static void print_workloads(void) {
    char known[LIST_BYTES];
    putchar('\n');
    say_wrapped(stdout, "Workloads: ", list_workloads(known));
}

static bool is_workload(const char *name) {
    for (int i = 0; tl_bench_workload(i); i++)
        if (strcasecmp(name, tl_bench_workload(i)) == 0)
            return true;
    return false;
}

static tl_status expect_operand(const char *name, tl_error *error) {
    char known[LIST_BYTES];
    if (is_workload(name) || access(name, R_OK) == 0)
        return TL_OK;
    if (strpbrk(name, "./"))
        return IO_CANNOT_READ(name, error);
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "there is no workload or file '%.80s'; there are %s",
                   name, list_workloads(known));
}

/* An operand that names no workload is a Matrix Market file. */
static tl_status time_operand(job *work, tl_bench_options wanted, bool is_first, tl_error *error) {
    tl_status status;
    const char *path = wanted.workload;
    tl_sparse_matrix matrix = tl_sparse_matrix_default();
    if (!is_workload(path)) {
        TL_STEP(io_read_matrix(path, job_memory(work), &matrix, error));
        wanted.matrix = &matrix;
        wanted.workload = basename(path);
        json_array_append_new(json_object_get(work->results, "matrices"),
                              json_pack("{so sI sI sI}", "file", io_json_text(path), "rows",
                                        (json_int_t)matrix.rows, "columns",
                                        (json_int_t)matrix.columns, "entries",
                                        (json_int_t)matrix.entries));
    }
    if (is_first && !work->settings.quiet)
        say_device(stderr, work);
    if (wanted.matrix && !work->settings.quiet)
        say(stderr, "matrix    %s: %" PRId64 " x %" PRId64 " with %" PRId64 " entries", path,
            matrix.rows, matrix.columns, matrix.entries);
    status = tl_bench(work->context, &wanted, report, error);
done:
    io_matrix_free(&matrix);
    return status;
}

/* Unasked, the CPU gets the workloads that take it seconds. */
static const char *workload_at(const invocation *call, int index) {
    static const char *const short_ones[] = {"fan", "fan-slice", "oct", NULL};
    if (call->operand_count)
        return index < call->operand_count ? call->operands[index] : NULL;
    return call->line.work.settings.device.choice == TL_DEVICE_CUDA ? tl_bench_workload(index)
                                                                    : short_ones[index];
}

static tl_status run(invocation *call, tl_error *error) {
    job *work = &call->line.work;
    const tl_planner_options planner = job_planner_options(work);
    tl_bench_options wanted = tl_bench_options_default();
    wanted.slices = work->settings.bench_slices == UNSET ? 0 : work->settings.bench_slices;
    wanted.planner = &planner;
    wanted.user = work;
    for (int i = 0; i < call->operand_count; i++)
        TL_TRY(expect_operand(call->operands[i], error));
    /* There is nothing to clean up, and a timing cannot be cancelled. */
    catch_interruptions(false);
    json_object_update_new(work->results, json_pack("{s[] s[]}", "timings", "matrices"));
    TL_TRY(job_open_device(work, error));
    for (int i = 0; (wanted.workload = workload_at(call, i)); i++)
        TL_TRY(time_operand(work, wanted, i == 0, error));
    return TL_OK;
}

const command bench_command = {
    "bench",
    BENCH,
    "[WORKLOAD|FILE.mtx]...",
    0,
    64,
    .purpose = "time every kernel",
    .about = "Times workloads on noise, with each kernel and with the planner's choice. GUPS is "
             "voxels x views /\n"
             "seconds / 1e9. By default a GPU runs them all, and the CPU fan, fan-slice and oct. A "
             "Matrix Market\n"
             "file times the sparse product on that matrix. The stages copy, fftw and cusparse "
             "are for scale.",
    .examples = "  tomolith bench\n"
                "  tomolith bench fan --precision exact\n"
                "  tomolith bench fan-slice --device cpu --threads 1\n"
                "  tomolith bench sparse-ct matrix.mtx\n",
    .run = run,
    .print_more = print_workloads,
};
