/* tl_bench(): the standard workloads, timed through the public API. */
#include "core/clock.h"
#include "core/context.h"
#include "core/kernel.h"
#include "core/noise.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/operations.h"
#include <strings.h>
#include <tomolith/fbp.h>
#include <tomolith/verify.h>

typedef struct workload {
    const char *name;
    int slices, size, views, columns;
    double source_axis_mm, source_detector_mm; /* 0 for a parallel beam; fans are curved */
    double pitch_mm, voxel_mm;
} workload;

static const workload workloads[] = {
    {"fan", 256, 512, 1152, 736, 1500, 1500, 1, 1},
    {"fan-slice", 1, 512, 1152, 736, 1500, 1500, 1, 1},
    {"fan-clinical", 256, 512, 1152, 736, 595, 1085.6, 1.2858, 0.977},
    {"parallel", 128, 2048, 1800, 2048, 0, 0, 1, 1},
};

const char *tl_bench_workload(int index) {
    return index >= 0 && index < TL_COUNT(workloads) ? workloads[index].name : NULL;
}

enum { CPU_SLICES = 64 };

typedef enum stage { BACKPROJECT, FBP, FBP_HOST } stage;

typedef struct bench {
    const tl_context *context;
    const workload *work;
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_array input[2], volume[2]; /* on the device, and on the host */
    tl_stream *stream;
    void (*report)(void *user, const tl_bench_result *result);
    void *user;
} bench;

static tl_status time_runs(const bench *job, tl_fbp *plan, stage part, int runs, double *seconds,
                           tl_error *error) {
    tl_call call = tl_call_default();
    tl_ct_samples samples = tl_ct_samples_default();
    const tl_array *volume = &job->volume[part == FBP_HOST];
    call.stream = job->stream;
    samples.projections = job->input[part == FBP_HOST];
    const double start = tl_seconds();
    for (int run = 0; run < runs; run++)
        TL_TRY(part == BACKPROJECT ? tl_fbp_backproject(plan, &samples.projections, 0, volume,
                                                        TL_WRITE_REPLACE, &call, error)
                                   : tl_fbp_run(plan, &samples, volume, &call, error));
    TL_TRY(job->context->device.backend->stream_finish(job->stream, error));
    *seconds = (tl_seconds() - start) / runs;
    return TL_OK;
}

/* After a warm-up, the median of five timings of at least 20 ms; fewer for runs of seconds. */
static tl_status median_seconds(const bench *job, tl_fbp *plan, stage part, double *median,
                                tl_error *error) {
    double seconds[5];
    TL_TRY(time_runs(job, plan, part, 1, median, error));
    if (*median < 0.1)
        TL_TRY(time_runs(job, plan, part, 1, median, error));
    const int count = *median > 2 ? 1 : *median > 0.3 ? 3 : 5, runs = (int)ceil(0.02 / *median);
    for (int i = 0; i < count; i++) {
        double next;
        TL_TRY(time_runs(job, plan, part, runs, &next, error));
        int place = i;
        for (; place > 0 && seconds[place - 1] > next; place--)
            seconds[place] = seconds[place - 1];
        seconds[place] = next;
    }
    *median = seconds[count / 2];
    return TL_OK;
}

static tl_status time_stage(const bench *job, stage part, tl_planner_options planner,
                            tl_error *error) {
    static const char *const names[] = {"backproject", "fbp", "fbp-host"};
    tl_status status;
    tl_fbp *plan;
    tl_fbp_report report = tl_fbp_report_default();
    tl_fbp_options options = tl_fbp_options_default();
    tl_bench_result result = {job->work->name, names[part], job->geometry.rows, .unit = "GUPS"};
    options.planner = &planner;
    options.device_arrays_only = part != FBP_HOST;
    TL_TRY(tl_fbp_create(job->context, &job->geometry, &job->grid, &options, &plan, error));
    TL_STEP(median_seconds(job, plan, part, &result.seconds, error));
    TL_STEP(tl_fbp_get_report(plan, &report, error));
    result.kernel = report.kernel;
    result.basis = report.basis;
    result.rate = 1e-9 *
                  (double)(result.slices * job->grid.size * job->grid.size * job->geometry.views) /
                  result.seconds;
    job->report(job->user, &result);
done:
    tl_fbp_destroy(plan);
    return status;
}

static tl_status time_stages(const bench *job, tl_planner_options planner, tl_error *error) {
    const tl_device *device = &job->context->device;
    if (planner.kernel || planner.path != TL_PATH_AUTO)
        return time_stage(job, BACKPROJECT, planner, error);
    for (const tl_kernel *const *kernel = device->backend->kernels; *kernel; kernel++) {
        if ((*kernel)->is_reference ||
            strcmp((*kernel)->info.operation, TL_OPERATION_BACKPROJECT) != 0)
            continue;
        tl_planner_options pinned = planner;
        pinned.kernel = (*kernel)->info.name;
        const tl_status status = time_stage(job, BACKPROJECT, pinned, error);
        if (status != TL_ERROR_UNSUPPORTED)
            TL_TRY(status);
    }
    planner.tuning = TL_TUNING_NEVER;
    TL_TRY(time_stage(job, BACKPROJECT, planner, error));
    planner.tuning = TL_TUNING_ALWAYS;
    TL_TRY(time_stage(job, BACKPROJECT, planner, error));
    planner.tuning = TL_TUNING_AUTO;
    TL_TRY(time_stage(job, FBP, planner, error));
    return device->info.place == TL_PLACE_HOST ? TL_OK : time_stage(job, FBP_HOST, planner, error);
}

static tl_status make_arrays(bench *job, tl_error *error) {
    const tl_device *device = &job->context->device;
    const tl_ct_geometry *scan = &job->geometry;
    const int64_t samples = tl_times3(scan->views, scan->rows, scan->columns);
    const int64_t voxels = tl_times3(scan->rows, job->grid.size, job->grid.size);
    float *noise, *volume;
    TL_TRY(TL_NEW(noise, samples, "the benchmark's input", error));
    job->input[0] = job->input[1] =
        tl_array_3d(noise, TL_F32, scan->views, scan->rows, scan->columns);
    TL_TRY(TL_NEW(volume, voxels, "the benchmark's volume", error));
    job->volume[0] = job->volume[1] =
        tl_array_3d(volume, TL_F32, scan->rows, job->grid.size, job->grid.size);
#pragma omp parallel for num_threads(device->info.threads)
    for (int64_t i = 0; i < samples; i++)
        noise[i] = tl_noise((uint64_t)i);
    if (device->info.place == TL_PLACE_HOST)
        return TL_OK;
    job->input[0].place = job->volume[0].place = device->info.place;
    job->input[0].device_index = job->volume[0].device_index = device->info.device_index;
    job->volume[0].data = NULL;
    TL_TRY(device->backend->allocate(TL_MEMORY_DEVICE, 4 * samples, &job->input[0].data, error));
    TL_TRY(device->backend->allocate(TL_MEMORY_DEVICE, 4 * voxels, &job->volume[0].data, error));
    return device->backend->copy(job->input[0].data, noise, 4 * samples, job->stream, error);
}

static tl_status describe(bench *job, int64_t slices, double *angles_rad, tl_error *error) {
    const workload *work = job->work;
    const bool is_fan = work->source_axis_mm > 0;
    for (int view = 0; view < work->views; view++)
        angles_rad[view] = (is_fan ? 2 : 1) * M_PI * view / work->views;
    job->geometry = tl_ct_geometry_default();
    job->geometry.beam = is_fan ? TL_BEAM_FAN : TL_BEAM_PARALLEL;
    job->geometry.detector = is_fan ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT;
    job->geometry.views = work->views;
    const bool is_cpu = job->context->device.info.place == TL_PLACE_HOST;
    job->geometry.rows = slices ? slices : is_cpu ? tl_min(work->slices, CPU_SLICES) : work->slices;
    job->geometry.columns = work->columns;
    job->geometry.angles_rad = angles_rad;
    job->geometry.pitch_mm = work->pitch_mm;
    job->geometry.source_axis_mm = work->source_axis_mm;
    job->geometry.source_detector_mm = work->source_detector_mm;
    job->grid = (tl_ct_grid){sizeof job->grid, work->size, .voxel_mm = work->voxel_mm};
    return tl_ct_resolve(&job->geometry, &job->grid, error);
}

tl_status tl_bench(const tl_context *context, const tl_bench_options *options,
                   void (*report)(void *user, const tl_bench_result *result), tl_error *error) {
    tl_bench_options wanted;
    tl_planner_options planner;
    TL_TRY(TL_ADOPT(tl_bench_options, &wanted, options, error));
    TL_TRY(TL_ADOPT(tl_planner_options, &planner, wanted.planner, error));
    bench job = {.context = context, .report = report, .user = wanted.user};
    for (int i = 0; wanted.workload && i < TL_COUNT(workloads); i++)
        if (strcasecmp(wanted.workload, workloads[i].name) == 0)
            job.work = &workloads[i];
    if (!context || !report || !job.work)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a benchmark needs a context, a report function and a workload that "
                       "tl_bench_workload() names");
    const tl_backend *backend = context->device.backend;
    tl_status status;
    double *angles_rad;
    int previous;
    TL_TRY(backend->enter(&context->device, &previous, error));
    TL_STEP(TL_NEW(angles_rad, job.work->views, "the angles", error));
    TL_STEP(describe(&job, wanted.slices, angles_rad, error));
    TL_STEP(backend->stream_create(&job.stream, error));
    TL_STEP(make_arrays(&job, error));
    status = time_stages(&job, planner, error);
done:
    backend->stream_destroy(job.stream);
    if (job.input[0].place != TL_PLACE_HOST) {
        backend->release(TL_MEMORY_DEVICE, job.input[0].data);
        backend->release(TL_MEMORY_DEVICE, job.volume[0].data);
    }
    free(job.input[1].data);
    free(job.volume[1].data);
    free(angles_rad);
    backend->leave(previous);
    return status;
}
