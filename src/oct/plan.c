/* Making an OCT plan, and changing its chain. */
#include "oct/plan.h"
#include "core/context.h"
#include "core/options.h"
#include "core/sizes.h"
#include "oct/chain.h"
#include "oct/tables.h"
#include <inttypes.h>

/* Samples in a task: enough to fill a GPU many times over, or to keep a CPU's progress moving. */
static const int64_t GPU_TASK = 1 << 29, CPU_TASK = 1 << 24, BUFFERED_TASK = 1 << 23;
static const int64_t MOST_MEANS = 1 << 22, MOST_ASCANS = 1 << 24, LARGEST_PIECE = 4 * TL_MIB;

static const double *keep_curve(const double *curve, int64_t samples, double *room) {
    return curve ? memmove(room, curve, (size_t)samples * sizeof *room) : NULL;
}

static tl_status load_chain(tl_oct *plan, tl_oct_chain chain, tl_error *error) {
    const tl_backend *backend = plan->device->backend;
    chain.background_spectrum = keep_curve(chain.background_spectrum, chain.samples, plan->curves);
    chain.positions = keep_curve(chain.positions, chain.samples, plan->curves + chain.samples);
    chain.phase_rad = keep_curve(chain.phase_rad, chain.samples, plan->curves + 2 * chain.samples);
    plan->problem.chain = chain;
    tl_tables_fill(&plan->problem, plan->host_tables);
    /* A copy from ordinary memory has read it by the time it returns. */
    TL_TRY(backend->stream_await(plan->stream, plan->idle, error));
    TL_TRY(backend->copy(plan->tables, plan->host_tables, tl_tables_bytes(&plan->problem),
                         plan->stream, error));
    return backend->event_record(plan->idle, plan->stream, error);
}

static tl_status size_problem(tl_oct *plan, const tl_oct_chain *chain,
                              const tl_oct_options *options, tl_error *error) {
    if (options->ascans < 1 || options->ascans > MOST_ASCANS || options->bscans < 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a B-scan has %" PRId64 " A-scans, but must have from 1 to %" PRId64,
                       options->ascans, MOST_ASCANS);
    const int64_t length = tl_chain_length(chain), points = options->ascans * length,
                  job = tl_max(options->bscans, 1);
    const int64_t task = plan->device->info.place == TL_PLACE_HOST ? CPU_TASK : GPU_TASK;
    const int64_t bscans = tl_max(1, tl_min(task / points, MOST_MEANS / length));
    plan->small_batch = tl_max(1, tl_min(tl_min(BUFFERED_TASK / points, bscans), job));
    plan->problem = (tl_oct_problem){*chain, (int)length, options->ascans, bscans,
                                     options->ascans * tl_min(bscans, job)};
    return TL_OK;
}

static tl_status choose_kernels(tl_oct *plan, const tl_oct_options *options, tl_error *error) {
    tl_request request = {plan->device, TL_OPERATION_PATTERN, &plan->problem,
                          tl_planner_options_default()};
    tl_decision decision;
    if (plan->problem.chain.removes_fixed_pattern) {
        TL_TRY(tl_planner_estimate(&request, &decision, error));
        plan->pattern = (tl_instance){decision.kernel, plan->device, .problem = &plan->problem};
        TL_TRY(tl_instance_open(&plan->pattern, plan->stream, error));
    }
    request.operation = TL_OPERATION_OCT;
    TL_TRY(TL_ADOPT(tl_planner_options, &request.options, options->planner, error));
    TL_TRY(tl_planner_estimate(&request, &decision, error));
    TL_TRY(tl_oct_tune(
        &request, plan->tables,
        tl_times3(options->ascans, tl_max(options->bscans, 1), tl_max(options->expected_runs, 1)),
        plan->stream, &decision, error));
    plan->basis = decision.basis;
    plan->transform = (tl_instance){decision.kernel, plan->device, .problem = &plan->problem};
    return tl_instance_open(&plan->transform, plan->stream, error);
}

static tl_status allocate_buffers(tl_oct *plan, tl_error *error) {
    const tl_backend *backend = plan->device->backend;
    const tl_oct_chain *chain = &plan->problem.chain;
    const int64_t lines = plan->small_batch * plan->problem.ascans, pixels = lines * chain->depths;
    if (chain->removes_fixed_pattern)
        TL_TRY(backend->allocate(TL_MEMORY_DEVICE, 8 * pixels, (void **)&plan->field, error));
    if (!plan->has_relay)
        return TL_OK;
    TL_TRY(backend->allocate(TL_MEMORY_DEVICE, 4 * lines * chain->samples, &plan->input, error));
    for (int i = 0; i < TL_OCT_SINKS; i++)
        TL_TRY(backend->allocate(TL_MEMORY_DEVICE, (i == 1 ? 8 : 4) * pixels, &plan->outputs[i],
                                 error));
    const int64_t longest_line = 8 * tl_max(plan->problem.length, plan->problem.ascans);
    return tl_relay_open(
        &plan->relay, plan->device,
        tl_round_up(tl_max(longest_line, tl_min(LARGEST_PIECE, lines * chain->samples)), 256),
        error);
}

static tl_status build(tl_oct *plan, const tl_oct_chain *callers, const tl_oct_options *options,
                       tl_error *error) {
    const tl_backend *backend = plan->device->backend;
    tl_oct_chain chain;
    tl_oct_options wanted;
    TL_TRY(tl_chain_adopt(&chain, callers, error));
    TL_TRY(TL_ADOPT(tl_oct_options, &wanted, options, error));
    TL_TRY(size_problem(plan, &chain, &wanted, error));
    plan->has_relay = plan->device->info.place != TL_PLACE_HOST && !wanted.device_arrays_only;
    TL_TRY(TL_NEW(plan->curves, 3 * chain.samples, "the chain", error));
    if (!(plan->host_tables = tl_calloc(tl_tables_bytes(&plan->problem), 1, "the chain", error)))
        return TL_ERROR_MEMORY;
    TL_TRY(
        backend->allocate(TL_MEMORY_DEVICE, tl_tables_bytes(&plan->problem), &plan->tables, error));
    TL_TRY(backend->stream_create(&plan->stream, error));
    TL_TRY(backend->event_create(&plan->idle, error));
    TL_TRY(load_chain(plan, chain, error));
    TL_TRY(choose_kernels(plan, &wanted, error));
    TL_TRY(allocate_buffers(plan, error));
    return backend->stream_finish(plan->stream, error);
}

tl_status tl_oct_create(const tl_context *context, const tl_oct_chain *chain,
                        const tl_oct_options *options, tl_oct **plan, tl_error *error) {
    if (!context || !plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the context or the place for the plan is NULL");
    int previous;
    *plan = NULL;
    TL_TRY(context->device.backend->enter(&context->device, &previous, error));
    tl_status status = TL_NEW(*plan, 1, "a plan", error);
    if (status == TL_OK) {
        (*plan)->device = &context->device;
        status = build(*plan, chain, options, error);
    }
    context->device.backend->leave(previous);
    if (status != TL_OK) {
        tl_oct_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

tl_status tl_oct_update(tl_oct *plan, const tl_oct_chain *chain, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    const tl_oct_chain *now = &plan->problem.chain;
    tl_oct_chain next;
    TL_TRY(tl_chain_adopt(&next, chain, error));
    if (next.samples != now->samples || tl_chain_length(&next) != plan->problem.length ||
        next.first_depth != now->first_depth || next.depths != now->depths ||
        !next.is_packed_12 != !now->is_packed_12 ||
        !next.removes_fixed_pattern != !now->removes_fixed_pattern ||
        (next.values == TL_VALUES_RAW) != (now->values == TL_VALUES_RAW) ||
        (next.background == TL_BACKGROUND_ROLLING) != (now->background == TL_BACKGROUND_ROLLING))
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "the samples, packing, pad, depths, fixed-pattern removal, raw values and a rolling "
            "background are fixed when a plan is made; make a new one");
    int previous;
    TL_TRY(plan->device->backend->enter(plan->device, &previous, error));
    const tl_status status = load_chain(plan, next, error);
    plan->device->backend->leave(previous);
    return status;
}

const tl_kernel_info *tl_oct_kernel(const tl_oct *plan, tl_basis *basis) {
    if (basis)
        *basis = plan->basis;
    return &plan->transform.kernel->info;
}

void tl_oct_destroy(tl_oct *plan) {
    if (!plan)
        return;
    const tl_backend *backend = plan->device->backend;
    int previous = -1;
    backend->enter(plan->device, &previous, NULL);
    if (plan->idle)
        backend->event_finish(plan->idle, NULL);
    tl_relay_close(&plan->relay);
    backend->stream_destroy(plan->stream);
    backend->event_destroy(plan->idle);
    tl_instance_close(&plan->transform);
    tl_instance_close(&plan->pattern);
    void *const owned[] = {plan->tables,     plan->field,      plan->input,
                           plan->outputs[0], plan->outputs[1], plan->outputs[2]};
    for (int i = 0; i < TL_COUNT(owned); i++)
        backend->release(TL_MEMORY_DEVICE, owned[i]);
    backend->leave(previous);
    free(plan->host_tables);
    free(plan->curves);
    free(plan);
}
