/* Sizing the passes of the GPU's projector pairs. */
#include "cuda/projector/budget.h"
#include "core/sizes.h"

enum {
    MOST_LAYERS = 2048,
    MOST_VIEWS = 32768,
    MOST_SLICES = 4096,
    MOST_CHUNK = 64,
    FEWEST_LINES = 8
};
/* With more, the integer sums of the scattering adjoint would leave a sample under 13 bits. */
static const double MOST_RAYS_PER_VOXEL = 2048;
static const int64_t PACKED_BYTES = 512 * TL_MIB;

/* What there is to pack. */
typedef struct load {
    int64_t planes, plane_bytes, view_bytes, course_bytes;
} load;

/* The rows on either side of the nearest that can meet a slice, if a kernel for detectors that are
 * upright or nearly so can serve. Over so many, a leaning column must drift under half a voxel. */
static int reach_for(const tl_project_problem *problem) {
    const double slack = problem->is_upright ? 1 : 1.04;
    const double reach = fmax(ceil(slack * problem->rows_per_slice - 0.5), 1);
    return reach <= (problem->is_upright ? 6 : 2) && reach * problem->drift < 0.4 ? (int)reach : 0;
}

/* A slice's step gets at least 13 bits, so that a walk stays within 0.002 slices. The running sums
 * serve if that leaves a sample 12 bits, and if there are not many more slices than rows. */
static tl_running_sums running_sums_for(const tl_project_problem *problem) {
    const double most = problem->rows_per_slice,
                 bits = ceil(13 - log2(problem->fewest_rows_per_slice));
    const double levels = 0.99 * exp2(31 - bits) / (most * (most + 1));
    const double margin = ceil((TL_COLUMN_CHUNK + 2) * most) + 2;
    if (!problem->is_upright || !(most >= 0.8 && levels >= 4096) ||
        (problem->scene.rows + 2 * margin) * exp2(bits) > 0x1p30)
        return (tl_running_sums){0};
    return (tl_running_sums){(int)bits, (int)margin, (float)(1 / levels), (float)(most + 1)};
}

static int places_for(int length, bool is_half) {
    return is_half ? (int)tl_round_up(length, TL_PAIR_BLOCK) + TL_PAIR_BLOCK
                   : length + 2 * TL_PAIR_MARGIN;
}

int tl_plane_places(const tl_scene *scene, int length, bool is_half) {
    return scene->is_cone ? (int)tl_round_up(places_for(length, false), 8)
                          : places_for(length, is_half);
}

static load divide_cone(tl_pair_budget *made, const tl_project_problem *problem, bool is_half) {
    const int size = tl_longer_side(&problem->scene), slices = problem->scene.extents[2];
    const bool z_leads = tl_leading_axes(problem, (tl_view_range){0, problem->view_count, 1}) & 4;
    *made =
        (tl_pair_budget){1, slices, .texture_height = z_leads ? (int)tl_max(size, slices) : slices};
    made->reach = reach_for(problem);
    made->leans = made->reach && !problem->is_upright;
    made->scatters = is_half && problem->rays_per_voxel <= MOST_RAYS_PER_VOXEL;
    if (made->scatters)
        made->running = running_sums_for(problem);
    const int64_t rows = problem->scene.rows;
    const int64_t column_bytes =
        made->running.margin ? 8 * (rows + 2 * (int64_t)made->running.margin + 1)
        : made->scatters     ? 0
                             : 4 * (rows + (made->reach ? 2 * tl_row_margin(made->reach) : 1));
    return (load){z_leads ? made->texture_height : size,
                  tl_times3(is_half ? 2 : 4, tl_plane_places(&problem->scene, size, is_half),
                            made->texture_height + 2 * TL_PAIR_MARGIN),
                  tl_max(column_bytes * problem->scene.columns, 1), 0};
}

/* A pass takes more than a chunk of slices only if all their planes and views fit. */
static load divide_slices(tl_pair_budget *made, const tl_project_problem *problem, bool is_half) {
    const int size = tl_longer_side(&problem->scene), slices = problem->scene.extents[2];
    *made = (tl_pair_budget){is_half      ? 16
                             : slices > 4 ? 8
                             : slices > 1 ? 4
                                          : 1,
                             .view_places = places_for(problem->scene.columns, is_half)};
    while (made->chunk < tl_min(slices, MOST_CHUNK))
        made->chunk *= 2;
    const int64_t bytes = is_half ? 2 : 4;
    const int64_t plane_bytes = bytes * tl_plane_places(&problem->scene, size, is_half),
                  view_bytes = bytes * made->view_places;
    const int64_t fitting =
        PACKED_BYTES / tl_max(plane_bytes * size, view_bytes * problem->view_count);
    const int64_t chunks = tl_max(tl_min(fitting, MOST_SLICES) / made->chunk, 1);
    made->slices = made->chunk * (int)tl_min(chunks, tl_ceil_div(slices, made->chunk));
    return (load){size, plane_bytes * made->slices, view_bytes * made->slices,
                  made->view_places * (int64_t)sizeof(tl_course)};
}

/* As many as fit, in passes of equal length. */
static int lines_for(int64_t count, int64_t line_bytes, int64_t most) {
    const int64_t fitting = tl_min(tl_max(PACKED_BYTES / line_bytes, FEWEST_LINES), most);
    return (int)tl_ceil_div(count, tl_ceil_div(count, fitting));
}

tl_pair_budget tl_pair_budget_for(const tl_project_problem *problem, bool is_half) {
    const tl_scene *scene = &problem->scene;
    tl_pair_budget made;
    const load all = (scene->is_cone ? divide_cone : divide_slices)(&made, problem, is_half);
    made.planes = lines_for(all.planes, all.plane_bytes, MOST_LAYERS);
    made.views = lines_for(problem->view_count, all.view_bytes + all.course_bytes, MOST_VIEWS);
    const int64_t slab_bytes = made.planes * all.plane_bytes;
    made.texture_bytes = scene->is_cone && is_half ? slab_bytes : 0;
    made.columns_at = tl_round_up(problem->view_count * (int64_t)sizeof(tl_view), 256);
    made.peaks_at = made.columns_at + tl_round_up(scene->columns * (int64_t)sizeof(tl_column), 256);
    made.courses_at = made.peaks_at + tl_round_up(4 * (int64_t)made.slices, 256);
    made.packed_at = made.courses_at + tl_round_up(made.views * all.course_bytes, 256);
    made.bytes =
        made.packed_at + tl_max(slab_bytes - made.texture_bytes, made.views * all.view_bytes);
    return made;
}
