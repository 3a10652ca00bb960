/* A slab's views, and the blocks in which they are corrected. */
#include "job/ct/plan/slab_views.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"

/* About a turn of a clinical scan, which is enough to tell a stripe from the object. */
enum { BLOCK_VIEWS = 1200 };

static bool follows_table(const slabs *plan) {
    return plan->method.kind == &analytic_engine && !plan->method.made->coverage.circular;
}

io_range slabs_block_of(const slabs *plan, int64_t view) {
    const int64_t views = plan->method.made->geometry.views;
    const int64_t blocks = follows_table(plan) ? tl_ceil_div(views, BLOCK_VIEWS) : 1;
    const int64_t size = tl_ceil_div(views, blocks), last = views - size;
    if (blocks == 1 || view >= last)
        return io_span(last, size);
    return io_span(((view + 1) * (blocks - 1) - 1) / last * last / (blocks - 1), size);
}

tl_status slabs_find_views(const slabs *plan, int64_t first, int64_t count, io_range *views,
                           tl_error *error) {
    const setup *made = plan->method.made;
    *views = io_span(0, made->geometry.views);
    if (!follows_table(plan))
        return TL_OK;
    TL_TRY(tl_analytic_get_views(&made->geometry, &made->grid, first, count, &views->first,
                                 &views->count, error));
    if (plan->corrects) {
        const io_range top = slabs_block_of(plan, views->first),
                       last = slabs_block_of(plan, views->first + views->count - 1);
        *views = io_span(top.first, last.first + last.count - top.first);
    }
    return TL_OK;
}

static tl_ct_geometry geometry_of(const slabs *plan, io_range block) {
    return tl_some_views(plan->method.made->geometry, block.first, block.count);
}

tl_status slabs_correction_needs(const slabs *plan, tl_correction_needs *needs, tl_error *error) {
    const tl_ct_geometry geometry = geometry_of(plan, slabs_block_of(plan, 0));
    *needs = tl_correction_needs_default();
    return plan->corrects ? tl_correction_get_needs(plan->method.work->context, &geometry,
                                                    &plan->corrections, needs, error)
                          : TL_OK;
}

/* Only flats from several times make one block's plan differ from another's. */
tl_status slabs_plan_correction(slabs *plan, io_range block, tl_error *error) {
    const tl_ct_geometry geometry = geometry_of(plan, block);
    tl_correction_options options = plan->corrections;
    if (plan->correction && (!options.flat_positions || block.first == plan->corrected_from))
        return TL_OK;
    tl_correction_destroy(plan->correction);
    plan->correction = NULL;
    plan->corrected_from = block.first;
    if (options.flat_positions)
        options.flat_positions += block.first;
    return tl_correction_create(plan->method.work->context, &geometry, &options, &plan->correction,
                                error);
}
