/* The mask and the prior are projected for fixed blocks of a small scan's rows, and then enlarged.
 * Across the trace, the ratio of the measured line integrals to the prior's is interpolated along
 * the row. That ratio is flat where the prior is right, so the edges of bone and air survive. */
#include "job/ct/artifacts/metal_trace.h"
#include "core/sizes.h"
#include "job/ct/geometry/transforms.h"
#include "job/executor/io_threads.h"
#include "job/transfer.h"

/* A block has one row more, which it shares with the next. */
enum { BLOCK_ROWS = 31, CHUNK_VIEWS = 32, ANCHOR_PIXELS = 2 };
static const double LEAST_PATH = 0.02; /* through metal, in voxels */

typedef struct mending {
    const metal_volumes *volumes;
    const traced_rows *target;
    io_range block, rows;  /* of the small scan, and those of the integrals that lie in it */
    int64_t first_view;    /* of the chunk, among the integrals */
    float *projected;      /* the chunk's views of the mask or the prior, on the device */
    float *paths, *priors; /* both on the host */
    float *room;           /* for each thread */
} mending;

/* Between two neighbors among so many bins. */
typedef struct tap {
    int64_t first, second;
    float share;
} tap;

static tap tap_of(int64_t pixel, int64_t bin, int64_t bins) {
    const double place =
        fmin(fmax(((double)pixel + 0.5) / (double)bin - 0.5, 0), (double)(bins - 1));
    const int64_t first = (int64_t)place;
    return (tap){first, tl_min(first + 1, bins - 1), (float)(place - (double)first)};
}

static tap row_tap(const traced_rows *target, int64_t row) {
    return tap_of(row, target->bins.rows, target->rays->geometry.rows);
}

static void enlarge_row(const mending *state, const float *view, int64_t row, float *line) {
    const int64_t columns = state->target->rays->geometry.columns;
    const tap down = row_tap(state->target, row);
    const float *upper = view + (down.first - state->block.first) * columns;
    const float *lower = view + (down.second - state->block.first) * columns;
    for (int64_t column = 0; column < state->target->integrals.shape[2]; column++) {
        const tap across = tap_of(column, state->target->bins.columns, columns);
        const float left =
            upper[across.first] + down.share * (lower[across.first] - upper[across.first]);
        const float right =
            upper[across.second] + down.share * (lower[across.second] - upper[across.second]);
        line[column] = left + across.share * (right - left);
    }
}

typedef struct traced_line {
    float *values;
    const float *paths, *priors;
    int64_t columns;
    float least_path, cushion;
} traced_line;

/* Of the pixels from `column` onward that miss the metal; NaN if there is none. */
static float ratio_beside(const traced_line *line, int64_t column, int step) {
    float measured = 0, modeled = 0;
    for (int i = 0; i < ANCHOR_PIXELS && column >= 0 && column < line->columns &&
                    line->paths[column] < line->least_path;
         i++, column += step) {
        measured += line->values[column] + line->cushion;
        modeled += line->priors[column] + line->cushion;
    }
    return modeled > 0 ? measured / modeled : NAN;
}

static void mend_line(const traced_line *line) {
    for (int64_t first = 0, end; first < line->columns; first = end + 1) {
        for (end = first; end < line->columns && line->paths[end] >= line->least_path;)
            end++;
        if (end == first)
            continue;
        float before = ratio_beside(line, first - 1, -1), after = ratio_beside(line, end, 1);
        before = !isnan(before) ? before : isnan(after) ? 1 : after;
        after = isnan(after) ? before : after;
        for (int64_t column = first; column < end; column++) {
            const float share = ((float)(column - first) + 0.5F * (1 + ANCHOR_PIXELS)) /
                                (float)(end - first + ANCHOR_PIXELS);
            line->values[column] =
                (before + share * (after - before)) * (line->priors[column] + line->cushion) -
                line->cushion;
        }
    }
}

static float least_path(const metal_volumes *volumes) {
    return (float)(LEAST_PATH * volumes->grid.voxel_mm);
}

static bool has_trace(const metal_volumes *volumes, const float *paths, int64_t count) {
    const float least = least_path(volumes);
    for (int64_t i = 0; i < count; i++)
        if (paths[i] >= least)
            return true;
    return false;
}

/* The rows beyond the outermost bins' middles belong to the outer blocks. */
static int64_t room_floats(pixel_bins bins, const small_scan *rays) {
    return ((BLOCK_ROWS + 3) * bins.rows + 2) * (rays->geometry.columns + 1) * bins.columns;
}

static tl_status mend_view(void *user, int64_t view, int thread, tl_error *error) {
    const mending *state = user;
    const traced_rows *target = state->target;
    const tl_context *gpu = job_gpu(state->volumes->work);
    const int64_t columns = target->integrals.shape[2];
    const int64_t pixels = state->block.count * target->rays->geometry.columns;
    if (!has_trace(state->volumes, state->paths + view * pixels, pixels))
        return TL_OK;
    float *paths = state->room + thread * room_floats(target->bins, target->rays);
    float *priors = paths + columns, *values = priors + columns;
    const tl_array held = tl_array_3d(values, TL_F32, 1, state->rows.count, columns);
    tl_array stored = tl_array_range(&target->integrals, 0, state->first_view + view, 1);
    stored = tl_array_range(&stored, 1, state->rows.first - target->first_row, state->rows.count);
    TL_TRY(array_transfer(gpu, held, stored, error));
    for (int64_t row = 0; row < state->rows.count; row++) {
        enlarge_row(state, state->paths + view * pixels, state->rows.first + row, paths);
        if (!has_trace(state->volumes, paths, columns))
            continue;
        enlarge_row(state, state->priors + view * pixels, state->rows.first + row, priors);
        mend_line(&(traced_line){values + row * columns, paths, priors, columns,
                                 least_path(state->volumes), state->volumes->cushion});
    }
    return array_transfer(gpu, stored, held, error);
}

static tl_status project(const mending *state, tl_projector *plan, float *volume,
                         tl_view_range views, float *out, tl_error *error) {
    const tl_ct_geometry *geometry = &state->target->rays->geometry;
    const tl_ct_grid *grid = &state->volumes->grid;
    const tl_context *gpu = job_gpu(state->volumes->work);
    tl_array slices = array_on(gpu, tl_grid_slices(grid, volume, grid->slices));
    if (geometry->beam != TL_BEAM_CONE)
        slices = tl_array_range(&slices, 0, state->block.first, state->block.count);
    const tl_array made = array_on(gpu, tl_array_3d(state->projected, TL_F32, views.count,
                                                    state->block.count, geometry->columns));
    TL_TRY(tl_projector_forward(plan, &slices, &views, &made,
                                &(tl_call){sizeof(tl_call), .waits = true}, error));
    return array_transfer(
        gpu, tl_array_3d(out, TL_F32, views.count, state->block.count, geometry->columns), made,
        error);
}

static tl_status plan_block(const mending *state, tl_projector **plan, tl_error *error) {
    const tl_plan_options options = {sizeof options, &STEADY_PLANNER, .device_arrays_only = true};
    tl_ct_grid grid = state->volumes->grid;
    io_scan block;
    tl_status status;
    TL_STEP(scan_copy(&state->target->rays->described, &block, error));
    scan_crop_rows(&block, state->block);
    const tl_ct_geometry geometry = scan_geometry(&block);
    if (geometry.beam != TL_BEAM_CONE)
        grid.slices = state->block.count;
    status =
        tl_projector_create(state->volumes->work->context, &geometry, &grid, &options, plan, error);
done:
    io_scan_free(&block);
    return status;
}

static tl_status mend_block(mending *state, tl_error *error) {
    const metal_volumes *volumes = state->volumes;
    const traced_rows *target = state->target;
    const int64_t count = target->integrals.shape[0];
    const int64_t pixels = state->block.count * target->rays->geometry.columns;
    const io_threads threads = {.count = job_threads(volumes->work)};
    tl_projector *plan = NULL;
    tl_status status;
    TL_STEP(plan_block(state, &plan, error));
    for (state->first_view = 0; state->first_view < count; state->first_view += CHUNK_VIEWS) {
        const tl_view_range views = {target->first_view + state->first_view,
                                     tl_min(CHUNK_VIEWS, count - state->first_view), 1};
        TL_STEP(project(state, plan, volumes->mask, views, state->paths, error));
        if (!has_trace(volumes, state->paths, views.count * pixels))
            continue;
        if (volumes->prior)
            TL_STEP(project(state, plan, volumes->prior, views, state->priors, error));
        TL_STEP(io_threads_run(&threads, true, views.count, mend_view, state, error));
        TL_STEP(tl_progress_tell(&target->progress, 0, error));
    }
done:
    tl_projector_destroy(plan);
    return status;
}

static bool meets(const metal_volumes *volumes, int64_t first, int64_t last) {
    return first < volumes->rows.first + volumes->rows.count && last >= volumes->rows.first;
}

bool metal_may_meet(const metal_volumes *volumes, const traced_rows *target) {
    return meets(volumes, row_tap(target, target->first_row).first,
                 row_tap(target, target->first_row + target->integrals.shape[1] - 1).second);
}

static int64_t chunk_floats(const small_scan *rays) {
    return CHUNK_VIEWS * tl_min(BLOCK_ROWS + 1, rays->geometry.rows) * rays->geometry.columns;
}

tl_status metal_mend_trace(const metal_volumes *volumes, const traced_rows *target,
                           tl_error *error) {
    const job *work = volumes->work;
    const int64_t chunk = chunk_floats(target->rays);
    const int64_t end = target->first_row + target->integrals.shape[1];
    mending state = {volumes, target, .rows = io_span(target->first_row, 0)};
    tl_status status;
    TL_STEP(TL_NEW(state.paths,
                   2 * chunk + job_threads(work) * room_floats(target->bins, target->rays),
                   "the metal's trace", error));
    state.priors = state.paths + chunk;
    state.room = state.priors + chunk;
    TL_STEP(tl_device_allocate(work->context, 4 * chunk, (void **)&state.projected, error));
    for (int64_t row = target->first_row; row < end;) {
        const int64_t first = row_tap(target, row).first / BLOCK_ROWS * BLOCK_ROWS;
        state.block = io_span(first, tl_min(BLOCK_ROWS + 1, target->rays->geometry.rows - first));
        state.rows = io_span(row, 0);
        for (; row < end && row_tap(target, row).first < first + BLOCK_ROWS; row++)
            state.rows.count++;
        if (meets(volumes, first, first + BLOCK_ROWS))
            TL_STEP(mend_block(&state, error));
    }
done:
    tl_device_free(work->context, state.projected);
    free(state.paths);
    return status;
}

/* A projector on the CPU may keep a copy of the slices that it is given. */
int64_t metal_trace_bytes(const small_scan *rays, const job *work) {
    const int64_t slices = rays->geometry.beam == TL_BEAM_CONE ? rays->grid.slices : BLOCK_ROWS + 1;
    return 4 * (4 * chunk_floats(rays) + job_threads(work) * room_floats(rays->bins, rays) +
                (job_gpu(work) ? 0 : slices * tl_grid_area(&rays->grid)));
}
