/* The GPU's projector pairs as registry entries: what each can serve, its memory, and how it cuts a
 * task into passes. */
#include "core/sizes.h"
#include "cuda/backproject/launch.h"
#include "cuda/common/texture.h"
#include "cuda/projector/budget.h"

typedef struct variant {
    tl_pair_launcher *forward, *adjoint; /* a cone beam's adjoint depends on the problem */
    bool is_cone, is_half;
    /* Picoseconds a voxel column and view on an H100: for a chunk, and for each of its slices. */
    double chunk_ps, slice_ps;
    double launch_us; /* for all of a run's launches, which decide between small runs */
} variant;

typedef struct state {
    tl_pair_budget space;
    tl_texture texture;
} state;

static tl_pair_budget budget_for(const tl_instance *instance) {
    return tl_pair_budget_for(instance->problem,
                              ((const variant *)instance->kernel->detail)->is_half);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_pair_budget space = budget_for(instance);
    return (tl_footprint){space.bytes, space.texture_bytes};
}

static const char *declines(const tl_instance *instance) {
    const tl_project_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    if (problem->scene.is_cone != kind->is_cone)
        return kind->is_cone ? "takes cone beams only" : "takes no cone beam";
    if (kind->is_half && kind->is_cone &&
        tl_max(tl_longer_side(&problem->scene), problem->scene.extents[2]) >
            instance->device->texture_width)
        return "takes no volume that is wider than a texture";
    if (kind->is_half && !kind->is_cone && instance->device->capability < 80)
        return "needs compute capability 8.0";
    if (kind->is_half && !kind->is_cone && problem->surrounds_source)
        return "takes no volume that reaches the source";
    return NULL;
}

static double estimate(const tl_instance *instance) {
    const tl_project_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    const int slices = problem->scene.extents[2], chunk = budget_for(instance).chunk;
    return 1e-6 * kind->launch_us +
           1e-12 * (kind->chunk_ps + chunk * kind->slice_ps) * (double)tl_ceil_div(slices, chunk) *
               tl_project_updates(problem) / slices * 132 / instance->device->processors;
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_project_problem *problem = instance->problem;
    const tl_backend *backend = instance->device->backend;
    state *made;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    made->space = budget_for(instance);
    TL_TRY(backend->copy(instance->workspace, problem->views,
                         problem->view_count * (int64_t)sizeof(tl_view), stream, error));
    TL_TRY(backend->copy((char *)instance->workspace + made->space.columns_at, problem->columns,
                         problem->scene.columns * (int64_t)sizeof(tl_column), stream, error));
    const tl_texture_shape shape = {tl_longer_side(&problem->scene),
                                    made->space.texture_height,
                                    made->space.planes,
                                    1,
                                    .is_half = true,
                                    .filters = true};
    return made->space.texture_bytes ? tl_texture_open(&made->texture, shape, error) : TL_OK;
}

static void destroy(tl_instance *instance) {
    state *made = instance->state;
    if (made)
        tl_texture_close(&made->texture);
    free(made);
}

/* `lines` is [line][slice][place]. */
static cudaError_t find_peaks(const tl_pair_pass *pass, tl_array lines, cudaStream_t stream) {
    const tl_pass same = {.views = (int)lines.shape[0],
                          .slices = (int)lines.shape[1],
                          .columns = (int)lines.shape[2],
                          .filtered = lines,
                          .packed.peaks = pass->peaks};
    const cudaError_t result = tl_launch_peaks(&same, stream);
    return result || !pass->scene.is_cone ? result : tl_launch_one_peak(pass, stream);
}

/* The number of views a warp takes for which its 32 rays cross the fewest pixels of a plane. */
static int sharing_views(const tl_project_problem *problem, tl_view_range views) {
    const tl_ct_geometry *scan = &problem->geometry;
    const double *angles_rad = scan->angles_rad + views.first;
    const double magnification =
        scan->beam == TL_BEAM_FAN ? scan->source_detector_mm / scan->source_axis_mm : 1;
    const double spacing = scan->pitch_mm / magnification / problem->grid.voxel_mm;
    double turn_rad = 0;
    for (int64_t i = 1; i < views.count; i++)
        turn_rad += fabs(
            remainder(angles_rad[i * views.step] - angles_rad[(i - 1) * views.step], 2 * M_PI));
    const double shift =
        turn_rad / (double)tl_max(views.count - 1, 1) * tl_longer_side(&problem->scene) / 4;
    return views.count >= 4 && shift < 4 * spacing    ? 4
           : views.count >= 2 && shift < 16 * spacing ? 2
                                                      : 1;
}

static cudaError_t project(const tl_instance *instance, tl_pair_pass pass, tl_view_range views,
                           cudaStream_t stream) {
    const variant *kind = instance->kernel->detail;
    const tl_pair_budget *space = &((const state *)instance->state)->space;
    const int planes = space->planes;
    const unsigned axes = tl_leading_axes(instance->problem, views);
    tl_array lines = pass.volume;
    lines.shape[0] = pass.volume.shape[1], lines.strides[0] = pass.volume.strides[1];
    lines.shape[1] = pass.volume.shape[0], lines.strides[1] = pass.volume.strides[0];
    cudaError_t result = kind->is_half ? find_peaks(&pass, lines, stream) : cudaSuccess;
    pass.sharing_views = kind->is_cone ? 1 : sharing_views(instance->problem, views);
    for (pass.axis = 0; pass.axis < 3; pass.axis++) {
        const int extent = axes >> pass.axis & 1 ? pass.scene.extents[pass.axis] : 0;
        pass.places =
            tl_plane_places(&pass.scene, tl_side_extent(&pass.scene, pass.axis), kind->is_half);
        for (pass.first_plane = 0; !result && pass.first_plane < extent;
             pass.first_plane += planes) {
            pass.planes = (int)tl_min(planes, extent - pass.first_plane);
            pass.adds = pass.first_plane > 0;
            result = kind->forward(&pass, stream);
        }
    }
    return result;
}

/* `pack` is for a packing that serves both axes, and may be NULL. */
typedef struct cone_adjoint {
    tl_pair_launcher *pack, *launch;
} cone_adjoint;

static cone_adjoint cone_adjoint_for(const tl_pair_pass *pass) {
    if (pass->running.margin)
        return (cone_adjoint){tl_launch_column_pack, tl_launch_column_adjoint};
    if (pass->scatters)
        return (cone_adjoint){NULL, tl_launch_scatter_adjoint};
    if (pass->reach && !pass->leans)
        return (cone_adjoint){tl_launch_upright_pack, tl_launch_upright_adjoint};
    return (cone_adjoint){NULL, pass->leans ? tl_launch_leaning_adjoint : tl_launch_cone_adjoint};
}

static cudaError_t collect_batch(const variant *kind, tl_pair_pass pass, unsigned axes,
                                 cudaStream_t stream) {
    if (!kind->is_cone) {
        cudaError_t result = tl_launch_courses(&pass, stream);
        if (!result && kind->is_half)
            result = find_peaks(&pass, pass.projections, stream);
        return result ? result : kind->adjoint(&pass, stream);
    }
    const cone_adjoint way = cone_adjoint_for(&pass);
    cudaError_t result = way.pack ? way.pack(&pass, stream) : cudaSuccess;
    for (pass.axis = 0; !result && pass.axis < 3; pass.axis++)
        if (axes >> pass.axis & 1) {
            result = way.launch(&pass, stream);
            pass.adds = true;
        }
    return result;
}

static cudaError_t collect(const tl_instance *instance, tl_pair_pass pass, tl_view_range views,
                           cudaStream_t stream) {
    const tl_pair_budget *space = &((const state *)instance->state)->space;
    const int batch = space->views;
    pass.places = space->view_places;
    cudaError_t result = cudaSuccess;
    for (int64_t left = views.count; !result && left > 0; left -= batch, pass.adds = true) {
        pass.projections.shape[0] = views.count = pass.view_count = (int)tl_min(batch, left);
        result = collect_batch(instance->kernel->detail, pass,
                               tl_leading_axes(instance->problem, views), stream);
        views.first += views.count * views.step;
        pass.views += views.count * views.step;
        pass.projections.data =
            (float *)pass.projections.data + views.count * pass.projections.strides[0];
    }
    return result;
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    const tl_project_problem *problem = instance->problem;
    const tl_project_task *task = any_task;
    const state *made = instance->state;
    char *workspace = instance->workspace;
    tl_pair_pass pass = {problem->scene,
                         (const tl_view *)workspace + task->views.first,
                         (const tl_column *)(workspace + made->space.columns_at),
                         (int)task->views.count,
                         (int)task->views.step,
                         task->volume,
                         task->projections,
                         .surrounds_source = problem->surrounds_source,
                         .is_half = ((const variant *)instance->kernel->detail)->is_half,
                         .leans = made->space.leans,
                         .scatters = made->space.scatters,
                         .running = made->space.running,
                         .packed = workspace + made->space.packed_at,
                         .chunk = made->space.chunk,
                         .courses = (tl_course *)(workspace + made->space.courses_at),
                         .reach = made->space.reach,
                         .peaks = (unsigned *)(workspace + made->space.peaks_at),
                         .surface = made->texture.surface,
                         .texture = made->texture.texture,
                         .texture_height = made->space.texture_height,
                         .rays_per_voxel = (float)problem->rays_per_voxel,
                         .processors = instance->device->processors,
                         .shared_bytes = instance->device->shared_bytes};
    for (int64_t first = 0; first < task->volume.shape[0]; first += made->space.slices) {
        if (!problem->scene.is_cone) {
            const int64_t slices = tl_min(made->space.slices, task->volume.shape[0] - first);
            pass.volume.shape[0] = pass.projections.shape[1] = pass.scene.rows =
                pass.scene.extents[2] = (int)slices;
            pass.volume.data = (float *)task->volume.data + first * task->volume.strides[0];
            pass.projections.data =
                (float *)task->projections.data + first * task->projections.strides[1];
        }
        TL_TRY(tl_cuda_status((task->is_adjoint ? collect : project)(instance, pass, task->views,
                                                                     (cudaStream_t)stream),
                              "projecting", error));
    }
    return TL_OK;
}

#define KERNEL(id, path, precision, ...)                                   \
    const tl_kernel tl_cuda_pair_##id = {                                  \
        .info = {TL_OPERATION_PROJECT, "cuda-pair-" #id, TL_PATH_##path,   \
                 TL_PRECISION_##precision},                                \
        .detail = &(const variant){tl_launch_##id##_forward, __VA_ARGS__}, \
        .declines = declines,                                              \
        .estimate = estimate,                                              \
        .footprint = footprint,                                            \
        .create = create,                                                  \
        .run = run,                                                        \
        .destroy = destroy}

KERNEL(slices, READONLY, EXACT, tl_launch_slices_adjoint, false, false, 0.41, 0.42, 68);
KERNEL(tensor, TENSOR, FAST, tl_launch_tensor_adjoint, false, true, 3.4, 0.11, 114);
KERNEL(cone, READONLY, EXACT, NULL, true, false, 0, 1.3, 0);
KERNEL(texture, TEXTURE, FAST, NULL, true, true, 0, 1.0, 0);
