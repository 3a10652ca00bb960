/* SIRT, SART and MLEM. Each compares the projection with the data, back-projects the misfit and
 * updates x. Besides the projector pair, that takes one pass over the projections and one over the
 * volume. */
#include "core/array.h"
#include "ct/iterative/batch.h"

/* Lower limits, in voxel lengths, on the sums A1 of a ray and A'1 of a voxel. They keep the weights
 * finite where a ray barely touches the grid or a voxel is barely seen. */
static const float LEAST_RAY = 1, LEAST_VOXEL = 1e-3F;
/* MLEM multiplies a voxel by at most LARGEST_RATIO in an iteration. It raises a nonzero start to at
 * least LEAST_START times the level that the data suggest. */
static const float LARGEST_RATIO = 1024;
static const double LEAST_START = 0.01;

static bool multiplies(const tl_solve *run) {
    return run->plan->options.method == TL_SOLVER_MLEM;
}

/* A voxel's weight is 1 over the largest A'w among the subsets. One volume of weights then serves
 * all subsets, and no step is too long. */
static tl_status weigh_voxels(tl_solve *run, tl_error *error) {
    const float least = LEAST_VOXEL * (float)run->plan->region.grid.voxel_mm;
    TL_TRY(tl_solve_fill(run, &run->misfit, 1, error));
    TL_TRY(tl_solve_weigh_misfit(run, NULL, error));
    for (int64_t turn = 0; turn < run->plan->options.subsets; turn++) {
        const tl_view_range views = tl_subset_at(run->plan, turn);
        const tl_array some = tl_views_of(run->misfit, &views);
        TL_TRY(tl_solve_adjoint(run, &some, &views, &run->back, error));
        TL_TRY(TL_APPLY(run, error, TL_FORMULA_LARGER, 1, .a = run->back,
                        .c = turn ? run->voxel_weights : (tl_array){0},
                        .result = run->voxel_weights));
    }
    return TL_APPLY(run, error, TL_FORMULA_RECIPROCAL, .beta = least, .a = run->voxel_weights,
                    .result = run->voxel_weights);
}

/* If the rays have weights, those of the voxels wait for each batch. */
static tl_status weigh(tl_solve *run, tl_error *error) {
    const float voxel_mm = (float)run->plan->region.grid.voxel_mm;
    const tl_array rays = run->ray_weights;
    if (!tl_solver_has_weights(run->plan))
        TL_TRY(weigh_voxels(run, error));
    if (multiplies(run))
        return TL_OK;
    TL_TRY(tl_solve_fill(run, &run->back, 1, error));
    TL_TRY(tl_solve_forward(run, &run->back, NULL, &rays, error));
    return TL_APPLY(run, error, TL_FORMULA_RECIPROCAL, .beta = LEAST_RAY * voxel_mm, .a = rays,
                    .result = rays);
}

static tl_status compare(tl_solve *run, tl_error *error) {
    return tl_solve_compare(run,
                            multiplies(run)
                                ? (tl_vector_task){TL_FORMULA_RATIO, .alpha = LARGEST_RATIO}
                                : (tl_vector_task){TL_FORMULA_DIFFERENCE, .c = run->ray_weights},
                            error);
}

static tl_status begin(tl_solve *run, tl_error *error) {
    if (tl_solver_has_weights(run->plan))
        TL_TRY(weigh_voxels(run, error));
    return compare(run, error);
}

static tl_status lift_and_begin(tl_solve *run, tl_error *error) {
    const tl_ct_grid *grid = &run->plan->region.grid;
    double levels[TL_SOLVER_BATCH];
    tl_array least;
    for (int i = 0; i < run->problems; i++)
        levels[i] = (run->is_zero ? 1 : LEAST_START) *
                    sqrt(run->data_squares[i] / fmax(run->ray_counts[i], 1)) /
                    ((double)tl_max(grid->size, grid->lines) * grid->voxel_mm);
    TL_TRY(tl_solve_spread(run, levels, &least, NULL, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_LARGER, 1, .a = run->x, .c = least, .result = run->x));
    run->is_zero = false;
    return begin(run, error);
}

/* The first subset needs no projection, since the last iteration left the misfit of all views. */
static tl_status iterate(tl_solve *run, tl_error *error) {
    for (int64_t turn = 0; turn < run->plan->options.subsets; turn++) {
        const tl_view_range views = tl_subset_at(run->plan, turn);
        const tl_array misfit = tl_views_of(run->misfit, &views);
        if (turn > 0) {
            TL_TRY(tl_solve_forward(run, &run->x, &views, &misfit, error));
            TL_TRY(TL_APPLY(run, error, TL_FORMULA_DIFFERENCE, .a = misfit,
                            .b = tl_views_of(run->data, &views),
                            .c = tl_views_of(run->ray_weights, &views), .result = misfit));
            TL_TRY(tl_solve_weigh_misfit(run, &views, error));
        }
        TL_TRY(tl_solve_adjoint(run, &misfit, &views, &run->back, error));
        TL_TRY(TL_APPLY(run, error, multiplies(run) ? TL_FORMULA_GROWTH : TL_FORMULA_STEP, 1,
                        tl_solve_floor(run), run->back, run->voxel_weights, run->x,
                        .result = run->x));
    }
    return compare(run, error);
}

enum { BOTH_WEIGHTS = 1 << TL_BUFFER_VOXEL_WEIGHTS | 1 << TL_BUFFER_RAY_WEIGHTS };

const tl_scheme tl_sirt_scheme = {200, 1e-3, BOTH_WEIGHTS, weigh, begin, iterate};
const tl_scheme tl_sart_scheme = {20, 1e-2, BOTH_WEIGHTS, weigh, begin, iterate};
const tl_scheme tl_mlem_scheme = {100,   1e-3,           1 << TL_BUFFER_VOXEL_WEIGHTS,
                                  weigh, lift_and_begin, iterate};
