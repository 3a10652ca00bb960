/* Reading slabs of a volume, and projecting each as a scan of its own. */
#include "job/volume/projection.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "io/stack.h"
#include <inttypes.h>
#include <malloc.h>

static const int64_t LARGEST_RUN = 1024 * TL_MIB;
enum { THINNEST_DOUBLED_SLAB = 16 };

/* In cone beam, a CPU's projector may keep each ray beside its sample, for a batch of views. */
static const int64_t RAY_BYTES = 40, RAY_BATCH_BYTES = 128 * TL_MIB;

static int passes_of(const projection *state) {
    return (int)tl_ceil_div(state->volume->frames, state->slices);
}

/* A third of the memory each goes to the slabs, the views and the projector's own work. */
static tl_status share_memory(projection *state, int64_t slice, int64_t view, tl_error *error) {
    const settings *set = &state->work->settings;
    const tl_ct_geometry *geometry = &state->made->geometry;
    const io_stack *volume = state->volume;
    const int64_t fixed =
        volume->scratch_bytes + volume->rows * io_row_bytes(volume) + 3 * view +
        io_output_bytes(set->output, geometry->views, geometry->rows, geometry->columns);
    const int64_t third = (job_memory(state->work) - fixed) / 3;
    const int64_t fewest_views = state->is_sinogram ? geometry->views : 1;
    const int64_t least = tl_max(slice, 2 * view * fewest_views);
    if (third < least)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "projecting one slice takes %.1f MiB; raise --memory from %.6g MiB",
                       (double)job_memory_for(fixed + 3 * least) / TL_MIB,
                       (double)set->memory / TL_MIB);
    const bool is_whole = third / slice >= volume->frames;
    const bool doubles = is_whole || (third / slice >= MOST_SLOTS * THINNEST_DOUBLED_SLAB &&
                                      third >= 3 * view * fewest_views);
    state->slots = doubles ? MOST_SLOTS : 1;
    state->slices = is_whole ? volume->frames : third / slice / state->slots;
    const int64_t buffers = doubles && !is_whole ? 3 : 2;
    state->views = tl_min(geometry->views,
                          tl_max(fewest_views, tl_min(third, LARGEST_RUN) / (buffers * view)));
    if (geometry->beam == TL_BEAM_CONE && !job_gpu(state->work) && third < RAY_BATCH_BYTES)
        state->views = tl_min(state->views, tl_max(fewest_views, third / (view / 4 * RAY_BYTES)));
    return TL_OK;
}

static tl_status plan_piece(projection *state, io_range slices, io_range views, tl_error *error) {
    const io_range piece[] = {slices, views};
    if (state->plan && memcmp(piece, state->planned, sizeof piece) == 0)
        return TL_OK;
    tl_ct_geometry geometry = tl_some_views(state->made->geometry, views.first, views.count);
    tl_ct_grid grid = state->made->grid;
    if (geometry.beam == TL_BEAM_CONE)
        tl_grid_take_slices(&grid, slices.first, slices.count);
    else
        geometry.rows = slices.count;
    const tl_planner_options planner = job_planner_options(state->work);
    const tl_plan_options options = {sizeof options, .planner = &planner};
    tl_projector_destroy(state->plan);
    malloc_trim(0); /* or the holes that earlier plans left would stay resident */
    memcpy(state->planned, piece, sizeof piece);
    return tl_projector_create(state->work->context, &geometry, &grid, &options, &state->plan,
                               error);
}

tl_status projection_open(projection *state, tl_error *error) {
    const tl_ct_geometry *geometry = &state->made->geometry;
    const int64_t area = tl_grid_area(&state->made->grid);
    const int64_t pixels = geometry->rows * geometry->columns;
    TL_TRY(share_memory(state, 4 * area, 4 * pixels, error));
    TL_TRY(
        TL_NEW(state->stored, state->volume->rows * io_row_bytes(state->volume), "a slice", error));
    for (int slot = 0; slot < state->slots; slot++) {
        if (!slot || passes_of(state) > 1)
            TL_TRY(TL_NEW(state->slabs[slot], state->slices * area, "a slab of the volume", error));
        TL_TRY(TL_NEW(state->sums[slot], state->views * pixels, "the projections", error));
    }
    if (geometry->beam == TL_BEAM_CONE && passes_of(state) > 1)
        TL_TRY(TL_NEW(state->part, state->views * pixels, "the projections", error));
    return plan_piece(state, io_span(0, state->slices), io_span(0, state->views), error);
}

static tl_status read_slice(const projection *state, int64_t index, float *slice, tl_error *error) {
    io_stack *data = state->volume;
    const tl_array stored = tl_array_2d(state->stored, data->type, data->rows, data->columns);
    const tl_array values = tl_array_2d(slice, TL_F32, data->rows, data->columns);
    TL_TRY(io_read(data, io_span(index, 1), io_span(0, data->rows), stored.data, error));
    TL_TRY(tl_array_copy(&values, &stored, error));
    float *voxel = slice;
    for (int64_t line = 0; line < data->rows; line++)
        for (int64_t column = 0; column < data->columns; column++, voxel++) {
            if (!isfinite(*voxel))
                return TL_FAIL(error, TL_ERROR_DATA,
                               "%.800s has NaN or infinity in slice %" PRId64 ", line %" PRId64
                               "; replace it, as it would spoil every view",
                               data->path, index, line);
            *voxel = (float)(state->slope * *voxel + state->intercept);
            *voxel = *voxel < state->least ? 0 : *voxel;
        }
    return TL_OK;
}

static io_range slices_of(const projection *state, const chunk *part) {
    const int64_t first = part->pass * state->slices;
    return io_span(first, tl_min(state->slices, state->volume->frames - first));
}

static float *slab_of(const projection *state, const chunk *part) {
    return state->slabs[passes_of(state) > 1 ? part->input_slot : 0];
}

static tl_status read_slab(void *user, chunk *part, tl_error *error) {
    const projection *state = user;
    const io_range slices = slices_of(state, part);
    const int64_t area = tl_grid_area(&state->made->grid);
    for (int64_t i = 0; i < slices.count && (part->is_first || passes_of(state) > 1); i++)
        TL_TRY(read_slice(state, slices.first + i, slab_of(state, part) + i * area, error));
    return TL_OK;
}

static tl_status project_slab(void *user, chunk *part, const tl_call *call, tl_error *error) {
    projection *state = user;
    const tl_ct_geometry *geometry = &state->made->geometry;
    const io_range slices = slices_of(state, part);
    const io_range views = state->is_sinogram ? io_span(0, geometry->views)
                                              : io_span(part->frames.first, part->frames.count);
    float *sums = state->sums[part->output_slot];
    const bool adds = state->part && part->pass > 0;
    tl_array out = tl_array_3d(adds ? state->part : sums, TL_F32, views.count, geometry->rows,
                               geometry->columns);
    if (geometry->beam != TL_BEAM_CONE)
        out = tl_array_range(&out, 1, slices.first, slices.count);
    const tl_array slab = tl_grid_slices(&state->made->grid, slab_of(state, part), slices.count);
    TL_TRY(plan_piece(state, slices, views, error));
    TL_TRY(tl_projector_forward(state->plan, &slab, NULL, &out, call, error));
    for (int64_t i = 0; adds && i < views.count * out.strides[0]; i++)
        sums[i] += state->part[i];
    return TL_OK;
}

static tl_status write_views(void *user, chunk *part, tl_error *error) {
    const projection *state = user;
    return sink_write(part->output, part->frames, state->sums[part->output_slot], error);
}

task projection_task(projection *state) {
    return (task){state,
                  "project",
                  state->slots,
                  .passes = passes_of(state),
                  .unit = 1,
                  .height = state->views,
                  .read = read_slab,
                  .compute = project_slab,
                  .write = write_views};
}

void projection_close(projection *state) {
    tl_projector_destroy(state->plan);
    for (int slot = 0; slot < MOST_SLOTS; slot++) {
        free(state->slabs[slot]);
        free(state->sums[slot]);
    }
    free(state->stored);
    free(state->part);
    *state = (projection){0};
}
