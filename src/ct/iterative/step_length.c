/* Adapting the step length to how x moves. Long steps fill in what the rays leave open, as in a
 * scan of limited angle, but keep x swinging about its minimum. So the steps grow while x keeps its
 * direction from one window of steps to the next, and shrink when it turns.
 *
 * Some lines of x are enough to tell. `watched` holds them as they were at the end of the last
 * window, `moved` how they moved in it, and `kept` that move's sum of squares. */
#include "ct/iterative/step_length.h"
#include "core/array.h"

enum { WINDOW_STEPS = 8 }; /* the fewest; a window has whole iterations */
/* The cosine between two moves at which the step length stays, and the most of it that is trusted
 * to go on. */
static const double STEADY_COSINE = 0.7, MOST_REPEATED = 0.8;
/* Shorter steps would hide a slow drift from the tolerance, and longer ones outrun the filter. */
static const double SHORTEST = 0.02, LONGEST = 0.4;
/* A slice of air counts as if it held this share of its noise, or it would never stop. */
static const double LEAST_SIZE = 0.2;

/* The slices that a cone beam adds to the caller's go on drifting, as few rays see them. */
static tl_array watched_lines(const tl_solve *run) {
    tl_array lines = tl_array_range(&run->x, 0, run->plan->region.corner[0], run->watched.shape[0]);
    lines.shape[1] = run->watched.shape[1];
    lines.strides[1] *= run->x.shape[1] / lines.shape[1];
    return lines;
}

tl_status tl_step_length_begin(tl_solve *run, tl_error *error) {
    for (int i = 0; i < run->problems; i++) {
        run->step_lengths[i] = TL_USUAL_STEP_LENGTH;
        run->kept[i] = 0;
        run->changes[i] = INFINITY;
    }
    TL_TRY(tl_solve_fill(run, &run->moved, 0, error));
    return TL_APPLY(run, error, .alpha = 1, .a = watched_lines(run), .result = run->watched);
}

/* Sums over the watched lines, for each problem. */
typedef struct motion {
    double along[TL_SOLVER_BATCH];    /* of the move times the last move */
    double squares[TL_SOLVER_BATCH];  /* of the move */
    double distance[TL_SOLVER_BATCH]; /* of the move's magnitudes */
    double size[TL_SOLVER_BATCH];     /* of the magnitudes of x */
} motion;

static tl_status measure(tl_solve *run, motion *found, tl_error *error) {
    const tl_array lines = watched_lines(run), move = run->watched;
    TL_TRY(tl_sum_voxels(
        run,
        (tl_vector_task){TL_FORMULA_ABSOLUTE_BLEND, 1, -1, lines, run->watched, .result = move},
        found->distance, error));
    TL_TRY(tl_sum_voxels(run, (tl_vector_task){TL_FORMULA_DOT, .a = move, .b = run->moved},
                         found->along, error));
    TL_TRY(tl_sum_voxels(
        run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = move, .result = run->moved},
        found->squares, error));
    return tl_sum_voxels(
        run, (tl_vector_task){TL_FORMULA_ABSOLUTE_BLEND, 1, .a = lines, .result = run->watched},
        found->size, error);
}

static int64_t window_iterations(const tl_solve *run) {
    return tl_ceil_div(WINDOW_STEPS, run->plan->options.subsets);
}

bool tl_step_length_is_due(const tl_solve *run) {
    return (run->iteration + 1) % window_iterations(run) == 0;
}

/* A change counts for more if it keeps its direction, as it then adds up like a geometric series.
 * It is taken by magnitudes, since in a sum of squares a small dense part would hide the rest. */
tl_status tl_step_length_adapt(tl_solve *run, double *moves, tl_error *error) {
    const double steps = (double)(window_iterations(run) * run->plan->options.subsets);
    const double voxels = (double)tl_array_count(&run->watched) / run->problems;
    motion found;
    TL_TRY(measure(run, &found, error));
    for (int i = 0; i < run->problems; i++) {
        const double both = sqrt(run->kept[i]) * sqrt(found.squares[i]);
        const double cosine = both > 0 ? found.along[i] / both : STEADY_COSINE;
        const double length = run->step_lengths[i] * exp(cosine - STEADY_COSINE);
        const double size = fmax(found.size[i], LEAST_SIZE * voxels * run->noises[i]);
        moves[i] = found.distance[i] == 0 ? 0 : found.distance[i] / size;
        run->changes[i] = moves[i] / steps / (1 - fmin(fmax(cosine, 0), MOST_REPEATED));
        run->step_lengths[i] = fmin(fmax(length, SHORTEST), LONGEST);
        run->kept[i] = found.squares[i];
    }
    return TL_OK;
}
