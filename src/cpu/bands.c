#include "cpu/bands.h"
#include "core/sizes.h"
#include "cpu/threads.h"

typedef struct band_run {
    const tl_tiling *tiling;
    const tl_progress *progress;
    int64_t across, down, bands; /* bands along a line, along a column, and in all */
    _Atomic bool is_cancelled;
} band_run;

static void sweep_band(void *context, int64_t index, int thread) {
    band_run *work = context;
    const tl_tiling *tiling = work->tiling;
    if (work->is_cancelled)
        return;
    const int column = (int)(index % work->across) * tiling->tile_columns;
    const int slice = (int)(index / work->across / work->down) * tiling->tile_slices;
    int line = (int)(index / work->across % work->down) * tiling->band_tiles * tiling->tile_lines;
    for (int i = 0; i < tiling->band_tiles && line < tiling->lines; i++, line += tiling->tile_lines)
        tiling->sweep(tiling->context, column, line, slice);
    if (thread == 0 && tl_progress_cancels(work->progress, (double)index / (double)work->bands))
        work->is_cancelled = true;
}

tl_status tl_sweep_in_bands(const tl_tiling *tiling, int threads, const tl_progress *progress,
                            tl_error *error) {
    const int64_t band_lines = (int64_t)tiling->band_tiles * tiling->tile_lines;
    band_run work = {tiling, progress, .across = tl_ceil_div(tiling->columns, tiling->tile_columns),
                     .down = tl_ceil_div(tiling->lines, band_lines)};
    work.bands = work.across * work.down * tl_ceil_div(tiling->slices, tiling->tile_slices);
    tl_parallel_in_order(threads, work.bands, sweep_band, &work);
    return work.is_cancelled ? tl_cancelled(error) : TL_OK;
}
