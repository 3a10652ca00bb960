/* Iterating on one batch, and deciding when each of its problems stops. A problem that stops is
 * copied out at once, so its result does not depend on how long the others run. */
#include "ct/iterative/batch.h"

typedef struct watch {
    double squares[TL_SOLVER_BATCH]; /* each problem's last sum of (Ax - b)^2 */
    int left;
} watch;

static bool has_converged(const tl_solve *run, int problem, double before, double now) {
    const double tolerance = run->settings.tolerance;
    if (tolerance == 0)
        return false;
    if (run->plan->prior)
        return run->changes[problem] < tolerance;
    return now == 0 || fabs(sqrt(now / before) - 1) < tolerance;
}

static tl_status finish(tl_solve *run, int problem, double squares, bool is_converged,
                        const tl_array *output, tl_error *error) {
    tl_solver_report *report = &run->plan->report;
    run->is_done[problem] = true;
    if (isfinite(squares)) {
        report->converged += is_converged;
        report->exhausted += !is_converged;
        report->iterations = (int)tl_max(report->iterations, run->iteration);
        report->residual_norm = hypot(report->residual_norm, sqrt(squares));
        report->data_norm = hypot(report->data_norm, sqrt(run->data_squares[problem]));
    } else {
        report->overflowed++;
    }
    return tl_solve_deliver(run, problem, output, error);
}

static bool stops(const tl_solve *run, int problem, bool is_converged) {
    return !run->is_done[problem] && (is_converged || !isfinite(run->squares[problem]) ||
                                      run->iteration == run->settings.iterations);
}

/* A method with a prior has only estimated the sums, which will not do for a problem that stops. */
static tl_status find_squares(tl_solve *run, tl_error *error) {
    bool any_stops = false;
    if (!run->plan->prior)
        return tl_solve_totals(run, run->squares, error);
    for (int i = 0; i < run->problems; i++)
        any_stops |= stops(run, i, has_converged(run, i, 0, 0));
    if (!any_stops)
        return TL_OK;
    TL_TRY(tl_solve_subtract(run, error));
    return tl_solve_totals(run, run->squares, error);
}

static tl_status look(tl_solve *run, watch *seen, const tl_array *output, tl_error *error) {
    const double *squares = run->squares;
    double misfit = 0, data = 0;
    TL_TRY(find_squares(run, error));
    for (int i = 0; i < run->problems; i++) {
        if (!run->is_done[i]) {
            const bool is_converged = has_converged(run, i, seen->squares[i], squares[i]);
            seen->squares[i] = squares[i];
            if (stops(run, i, is_converged))
                TL_TRY(finish(run, i, squares[i], is_converged, output, error));
            seen->left -= run->is_done[i];
        }
        if (isfinite(seen->squares[i])) {
            misfit += seen->squares[i];
            data += run->data_squares[i];
        }
    }
    run->plan->report.batch_iterations = run->iteration;
    run->plan->report.batch_residual = data > 0 ? sqrt(misfit / data) : 0;
    return TL_OK;
}

tl_status tl_solve_iterate(tl_solve *run, const tl_array *output, double share, tl_error *error) {
    const tl_scheme *scheme = run->plan->scheme;
    const int most = run->settings.iterations;
    const double before = run->fraction;
    watch seen = {.left = run->problems};
    memset(run->is_done, 0, sizeof run->is_done);
    run->iteration = 0;
    TL_TRY(scheme->begin(run, error));
    run->is_zero = false;
    if (run->settings.tolerance > 0 && !run->plan->prior)
        TL_TRY(tl_solve_totals(run, seen.squares, error));
    while (seen.left) {
        TL_TRY(scheme->iterate(run, error));
        run->iteration++;
        if (run->settings.tolerance > 0 || run->scope.progress.report || run->iteration == most)
            TL_TRY(look(run, &seen, output, error));
        run->fraction = fmin(1, before + share * (seen.left ? (double)run->iteration / most : 1));
        TL_TRY(tl_progress_tell(&run->scope.progress, run->fraction, error));
    }
    return TL_OK;
}
