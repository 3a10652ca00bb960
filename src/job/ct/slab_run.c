/* Running the slicer and the engine on a slab: once, or twice where there is metal. */
#include "job/ct/slab_run.h"
#include "core/clock.h"
#include "job/ct/artifacts/metal_return.h"
#include "job/transfer.h"

/* Passes the progress of a slab's reconstruction on to the call for the whole slab. */
typedef struct slab_progress {
    const engine *method;
    tl_progress whole;
} slab_progress;

static int pass_progress(void *user, double fraction) {
    const slab_progress *state = user;
    if (state->method->kind->show)
        state->method->kind->show(state->method);
    return tl_progress_cancels(&state->whole, fraction);
}

tl_status slab_average_rows(const slabs *plan, int64_t first_row, io_range slices,
                            tl_ct_samples *samples, tl_error *error) {
    if (!plan->slicer)
        return TL_OK;
    const tl_array integrals = samples->projections;
    samples->projections =
        array_on(plan->gpu, tl_array_3d(plan->sinograms, TL_F32, integrals.shape[0], slices.count,
                                        integrals.shape[2]));
    return tl_slicer_run(plan->slicer, &integrals, first_row, &samples->projections, slices.first,
                         &(tl_call){sizeof(tl_call), .waits = true}, error);
}

static tl_status run_engine(slabs *plan, slab_problem problem, counters *counts, tl_error *error) {
    engine *method = &plan->method;
    slab_progress progress = {method, problem.progress};
    const tl_call call = {sizeof call, .progress = pass_progress, .user = &progress, .waits = true};
    TL_TRY(slab_average_rows(plan, problem.first_row, problem.slices, &problem.samples, error));
    return method->kind->run(method, &problem.samples, problem.first_view, problem.first_row,
                             &problem.volume, problem.first_wanted, &call, counts, error);
}

/* Of two runs, the first gives only the metal itself, and counts for nothing. */
tl_status slab_run(slabs *plan, const metal_model *metal, slab_problem problem, counters *counts,
                   double *correct_seconds, tl_error *error) {
    const traced_rows target = {
        problem.samples.projections, problem.first_view,
        problem.first_row,           &metal->rays,
        .bins = metal->rays.bins,    .progress = tl_progress_part(&problem.progress, 0.5, 1)};
    if (!metal->is_metal || !metal_may_meet(&metal->volumes, &target))
        return run_engine(plan, problem, counts, error);
    const engine_totals before = plan->method.totals;
    slab_problem plain = problem;
    plain.volume.data = plan->with_metal;
    plain.progress = tl_progress_part(&problem.progress, 0, 0.5);
    TL_TRY(run_engine(plan, plain, &(counters){0}, error));
    plan->method.totals = before;
    const double since = tl_seconds();
    TL_TRY(metal_mend_trace(&metal->volumes, &target, error));
    *correct_seconds += tl_seconds() - since;
    problem.progress = target.progress;
    TL_TRY(run_engine(plan, problem, counts, error));
    return metal_put_back(metal, plan->method.made, &plain.volume, &problem.volume,
                          problem.slices.first, error);
}
