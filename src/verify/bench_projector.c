/* The projector pair's workloads, timed through the public API. */
#include "core/sizes.h"
#include "ct/projector/operation.h"
#include "verify/bench_memory.h"

typedef struct workload {
    const char *name;
    tl_beam beam;
    int slices, size, views, columns;
    double source_axis; /* in voxels, which are as wide as a column there */
    double lean_rad;
    int cpu_divisor; /* of all those counts and that distance */
} workload;

static const workload workloads[] = {
    {"project-fan", TL_BEAM_FAN, 256, 512, 1152, 736, 1500, 0, 2},
    {"project-slice", TL_BEAM_FAN, 1, 512, 1152, 736, 1500, 0, 1},
    {"project-parallel", TL_BEAM_PARALLEL, 128, 2048, 1800, 2048, 0, 0, 4},
    {"project-cone", TL_BEAM_CONE, 1024, 1024, 720, 1024, 3000, 0, 4},
    {"project-cone-512", TL_BEAM_CONE, 512, 512, 360, 512, 1500, 0, 4},
    {"project-leaning", TL_BEAM_CONE, 512, 512, 360, 512, 1500, M_PI / 180, 4},
};

static const char *workload_name(int index) {
    return index < TL_COUNT(workloads) ? workloads[index].name : NULL;
}

/* The later stages take every twentieth view, as ordered subsets do. */
enum { STAGES = 4, SUBSETS = 20 };

typedef struct bench {
    tl_memory_bench memory; /* the volume, then the projections */
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_projector *plan;
    tl_view_range views;
    bool is_adjoint;
} bench;

static tl_status run_once(const void *user, tl_error *error) {
    const bench *job = user;
    const tl_array *volume = &job->memory.arrays[0];
    const tl_array scan = tl_array_range(&job->memory.arrays[1], 0, 0, job->views.count);
    return job->is_adjoint ? tl_projector_adjoint(job->plan, &scan, &job->views, volume,
                                                  &job->memory.call, error)
                           : tl_projector_forward(job->plan, volume, &job->views, &scan,
                                                  &job->memory.call, error);
}

static tl_status time_stages(const void *user, tl_planner_options planner, tl_error *error) {
    static const char *const names[STAGES] = {"forward", "adjoint", "forward/20", "adjoint/20"};
    bench job = *(const bench *)user;
    const tl_bench_job *common = job.memory.job;
    const tl_plan_options options = {sizeof options, &planner, .device_arrays_only = true};
    tl_status status = TL_OK;
    TL_TRY(
        tl_projector_create(common->context, &job.geometry, &job.grid, &options, &job.plan, error));
    for (int stage = 0; stage < STAGES; stage++) {
        tl_bench_result result = {common->workload, names[stage], job.grid.slices, .unit = "GUPS"};
        const int step = stage < 2 ? 1 : SUBSETS;
        job.is_adjoint = stage % 2;
        job.views = (tl_view_range){0, tl_ceil_div(job.geometry.views, step), step};
        TL_STEP(tl_bench_time(common, run_once, &job, &result.seconds, error));
        result.kernel = tl_projector_kernel(job.plan, &result.basis);
        result.rate = 1e-9 * (double)(job.grid.slices * job.grid.size * job.grid.size) *
                      (double)job.views.count / result.seconds;
        common->report(common->user, &result);
    }
done:
    tl_projector_destroy(job.plan);
    return status;
}

static tl_status run(const tl_bench_job *common, int index, tl_error *error) {
    const workload *work = &workloads[index];
    bench job = {tl_memory_bench_open(common), .geometry = tl_ct_geometry_default()};
    const int divisor = job.memory.device->info.place == TL_PLACE_HOST ? work->cpu_divisor : 1;
    tl_ct_geometry *scan = &job.geometry;
    tl_status status;
    double *angles_rad;
    bool is_pinned;
    scan->beam = work->beam;
    scan->views = work->views / divisor;
    scan->rows = common->slices ? common->slices : work->slices / divisor;
    scan->columns = work->columns / divisor;
    scan->source_axis_mm = scan->source_detector_mm = work->source_axis / divisor;
    scan->lean_rad = work->lean_rad;
    TL_TRY(TL_NEW(angles_rad, scan->views, "the angles", error));
    for (int view = 0; view < scan->views; view++)
        angles_rad[view] = (work->source_axis > 0 ? 2 : 1) * M_PI * view / (double)scan->views;
    scan->angles_rad = angles_rad;
    job.grid = (tl_ct_grid){sizeof job.grid, .size = work->size / divisor};
    TL_STEP(tl_ct_resolve(scan, &job.grid, error));
    TL_STEP(tl_memory_bench_add(&job.memory, 3,
                                (int64_t[]){job.grid.slices, job.grid.size, job.grid.size}, error));
    TL_STEP(tl_memory_bench_add(&job.memory, 3, (int64_t[]){scan->views, scan->rows, scan->columns},
                                error));
    status = tl_bench_choices(common, TL_OPERATION_PROJECT, time_stages, &job, &is_pinned, error);
done:
    tl_memory_bench_close(&job.memory);
    free(angles_rad);
    return status;
}

const tl_bench_suite tl_projector_bench = {workload_name, run};
