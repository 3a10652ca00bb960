/* A slab's views, and the blocks in which they are corrected. */
#include "job/ct/plan/slab_views.h"
#include "core/sizes.h"
#include "job/ct/plan/solver_slabs.h"

/* About a turn of a clinical scan, which is enough to tell a stripe from the object. */
enum { BLOCK_VIEWS = 1200 };

static bool follows_table(const engine *method) {
    return method->made->geometry.beam == TL_BEAM_CONE && !method->is_whole &&
           !method->made->coverage.circular;
}

io_range slab_block_of(const engine *method, int64_t view) {
    const int64_t views = method->made->geometry.views;
    const int64_t blocks = follows_table(method) ? tl_ceil_div(views, BLOCK_VIEWS) : 1;
    const int64_t size = tl_ceil_div(views, blocks), last = views - size;
    if (blocks == 1 || view >= last)
        return io_span(last, size);
    return io_span(((view + 1) * (blocks - 1) - 1) / last * last / (blocks - 1), size);
}

tl_status slab_find_views(const engine *method, bool in_blocks, int64_t first, int64_t count,
                          io_range *views, tl_error *error) {
    const setup *made = method->made;
    *views = io_span(0, made->geometry.views);
    if (!follows_table(method))
        return TL_OK;
    if (method->joins_slices)
        *views = solver_slab_at(method, first)->views;
    else
        TL_TRY(tl_analytic_get_views(&made->geometry, &made->grid, first, count, &views->first,
                                     &views->count, error));
    if (in_blocks) {
        const io_range top = slab_block_of(method, views->first),
                       last = slab_block_of(method, views->first + views->count - 1);
        *views = io_span(top.first, last.first + last.count - top.first);
    }
    return TL_OK;
}
