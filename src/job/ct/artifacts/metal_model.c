/* The first steps of normalized metal artifact reduction (Meyer, Raupach, Lell, Schmidt and
 * Kachelriess, 2010). A threshold on the FBP gives the mask. The prior comes from an FBP with the
 * trace interpolated, in which air becomes 0, the body becomes flat, and lung and bone stay. */
#include "job/ct/artifacts/metal_model.h"
#include "core/sizes.h"
#include "ct/geometry/reach.h"
#include "job/ct/artifacts/metal_levels.h"
#include "job/transfer.h"

enum { MOST_COLUMNS = 1024, BATCH_SLICES = 16 };
static const int64_t MOST_VOXELS = 1 << 25, MOST_SAMPLES = 1 << 26;
static const char FLAG[] = "--metal";
/* Over the body's value: the ramps from air to what is kept, such as lung, from that to the body,
 * and from the body to bone. */
static const float AIR_END[] = {0.05F, 0.15F}, BODY_START[] = {0.5F, 0.75F},
                   BONE_START[] = {1.2F, 1.4F};
static const float CORE_OVER_BODY = 2;
static const double CUSHION_SHARE = 0.03; /* of a path through a body that fills the field */

typedef struct modeling {
    metal_model *model;
    small_scan small;
    float *slices;  /* a batch, on the host */
    bool *in_field; /* for the voxels of a slice */
    int32_t *queue; /* likewise */
    int64_t *histogram;
    float body;
} modeling;

static int64_t voxels_of(const small_scan *small) {
    return small->grid.slices * tl_grid_area(&small->grid);
}

static tl_status choose_bins(modeling *state, const setup *made, tl_error *error) {
    const int64_t columns = made->geometry.columns;
    small_scan *small = &state->small;
    int64_t bin = tl_ceil_div(columns, MOST_COLUMNS);
    for (;; bin++) {
        TL_TRY(small_scan_describe(small, made, bin, tl_max(3 * columns / (2 * bin), 1), error));
        if (bin == columns ||
            (voxels_of(small) <= MOST_VOXELS && small_scan_samples(small) <= MOST_SAMPLES))
            break;
    }
    TL_TRY(small_scan_expect_fbp(small, FLAG, error));
    return small_scan_describe(&state->model->rays, made, bin, TL_CT_MAX_VIEWS, error);
}

static void mark_field(const modeling *state) {
    const tl_ct_grid *grid = &state->small.grid;
    const double radius_mm = tl_rim_of(&state->small.geometry, &state->small.coverage).radius_mm;
    for (int64_t line = 0; line < grid->lines; line++)
        for (int64_t column = 0; column < grid->size; column++)
            state->in_field[line * grid->size + column] =
                hypot(tl_grid_x_mm(grid, column), tl_grid_y_mm(grid, line)) <
                radius_mm - grid->voxel_mm;
}

/* Each changes one slice of the batch in place. */
typedef void slice_step(modeling *state, int64_t index, float *values);

static void count_slice(modeling *state, int64_t index, float *values) {
    (void)index;
    for (int64_t i = 0; i < tl_grid_area(&state->small.grid); i++) {
        values[i] = state->in_field[i] ? values[i] : 0;
        count_value(state->histogram, values[i]);
    }
}

/* Clears the cores that can be reached from the slice's corner, which is outside the field. */
static void clear_open_cores(const modeling *state, uint8_t *kinds) {
    const int64_t size = state->small.grid.size, area = tl_grid_area(&state->small.grid);
    const int64_t steps[] = {1, -1, size, -size};
    int64_t count = 1;
    kinds[state->queue[0] = 0] = NOT_METAL;
    for (int64_t done = 0; done < count; done++)
        for (int i = 0; i < TL_COUNT(steps); i++) {
            const int64_t next = state->queue[done] + steps[i];
            if (next >= 0 && next < area && kinds[next] == METAL_CORE)
                kinds[state->queue[count++] = (int32_t)next] = NOT_METAL;
        }
}

static void mask_slice(modeling *state, int64_t index, float *values) {
    metal_model *model = state->model;
    const int64_t area = tl_grid_area(&state->small.grid);
    uint8_t *kinds = model->is_metal + index * area;
    bool has_metal = false;
    for (int64_t i = 0; i < area; i++) {
        kinds[i] = values[i] > model->threshold ? METAL : METAL_CORE;
        has_metal |= kinds[i] == METAL;
    }
    if (has_metal)
        clear_open_cores(state, kinds);
    for (int64_t i = 0; i < area; i++) {
        kinds[i] = has_metal && values[i] > model->core_threshold ? kinds[i] : NOT_METAL;
        values[i] = kinds[i] != NOT_METAL;
    }
    const int64_t first = model->slices.count ? model->slices.first : index;
    model->slices = has_metal ? io_span(first, index + 1 - first) : model->slices;
}

static float ramp(float value, const float ends[2]) {
    return fminf(fmaxf((value - ends[0]) / (ends[1] - ends[0]), 0), 1);
}

/* Ramps between the classes keep an edge where it is within a voxel. */
static void classify_slice(modeling *state, int64_t index, float *values) {
    const int64_t area = tl_grid_area(&state->small.grid);
    for (int64_t i = 0; i < area; i++) {
        const float share = state->in_field[i] ? values[i] / state->body : 0;
        const float flat = state->model->is_metal[index * area + i]
                               ? 1
                               : ramp(share, BODY_START) - ramp(share, BONE_START);
        values[i] = state->body * (flat + (1 - flat) * ramp(share, AIR_END) * share);
    }
}

/* Takes each slice from a new FBP, or else from the volume, through the step into the volume. */
static tl_status sweep(modeling *state, bool reconstructs, slice_step *step, float *volume,
                       tl_error *error) {
    const job *work = state->model->volumes.work;
    const tl_context *gpu = job_gpu(work);
    const tl_ct_grid *grid = &state->small.grid;
    const int64_t area = tl_grid_area(grid);
    for (int64_t first = 0; first < grid->slices; first += BATCH_SLICES) {
        const io_range batch = io_span(first, tl_min(BATCH_SLICES, grid->slices - first));
        const tl_array held = tl_grid_slices(grid, state->slices, batch.count);
        const tl_array stored =
            array_on(gpu, tl_grid_slices(grid, volume + first * area, batch.count));
        TL_TRY(reconstructs
                   ? small_scan_reconstruct(&state->small, work, 1, batch, state->slices, error)
                   : array_transfer(gpu, held, stored, error));
        for (int64_t i = 0; i < batch.count; i++)
            step(state, first + i, state->slices + i * area);
        TL_TRY(array_transfer(gpu, stored, held, error));
    }
    return TL_OK;
}

static tl_status find_metal(modeling *state, job *work, tl_error *error) {
    metal_model *model = state->model;
    settings *set = &work->settings;
    TL_TRY(sweep(state, true, count_slice, model->volumes.mask, error));
    const metal_levels levels = find_metal_levels(state->histogram);
    if (!IS_SET(set, metal_threshold) && levels.threshold > 0)
        SETTLE(set, metal_threshold, ORIGIN_FOUND, io_rounded(levels.threshold, 3));
    model->threshold = (float)set->metal_threshold;
    state->body = (float)levels.body;
    model->core_threshold = fminf(CORE_OVER_BODY * state->body, model->threshold);
    if (levels.body > 0 && set->metal_threshold <= levels.body)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--metal-threshold %g would take most of the object for metal, as that has "
                       "about %.3g /mm; raise it",
                       set->metal_threshold, levels.body);
    TL_TRY(sweep(state, false, mask_slice, model->volumes.mask, error));
    if (model->slices.count)
        job_note(work,
                 "what is above %g /mm is taken for metal, in a body of %.3g and with a peak of "
                 "%.3g; see --metal-threshold",
                 set->metal_threshold, levels.body, levels.peak);
    else
        job_note(work,
                 "no metal shows, as the body has %.3g /mm and the peak only %.3g, so nothing is "
                 "replaced; see --metal-threshold",
                 levels.body, levels.peak);
    return TL_OK;
}

static tl_status make_prior(modeling *state, tl_error *error) {
    metal_model *model = state->model;
    metal_volumes *volumes = &model->volumes;
    const small_scan *small = &state->small;
    const int64_t first = tl_max(model->slices.first - 1, 0);
    const int64_t end = tl_min(model->slices.first + model->slices.count + 1, small->grid.slices);
    const traced_rows target = {tl_array_3d(small->views.values, TL_F32, small->views.views,
                                            small->views.rows, small->views.columns),
                                .rays = small, .bins = {1, 1},
                                .progress = {job_keep_waiting, (void *)volumes->work, 0, 0}};
    volumes->cushion =
        (float)(CUSHION_SHARE * state->body * (double)small->grid.size * small->grid.voxel_mm);
    TL_TRY(tl_analytic_get_rows(&model->rays.geometry, &small->grid, first, end - first,
                                &volumes->rows.first, &volumes->rows.count, error));
    TL_TRY(metal_mend_trace(volumes, &target, error));
    TL_TRY(tl_device_allocate(volumes->work->context, 4 * voxels_of(small),
                              (void **)&volumes->prior, error));
    return sweep(state, true, classify_slice, volumes->prior, error);
}

tl_status metal_model_make(metal_model *model, const scan *input, const setup *made, job *work,
                           tl_error *error) {
    modeling state = {.model = model};
    tl_status status;
    metal_model_free(model);
    TL_STEP(choose_bins(&state, made, error));
    const int64_t voxels = voxels_of(&state.small), area = tl_grid_area(&state.small.grid);
    const int64_t batch = tl_min(BATCH_SLICES, state.small.grid.slices) * area;
    model->volumes = (metal_volumes){.work = work, .grid = state.small.grid};
    model->host_bytes = (job_gpu(work) ? 1 : 9) * voxels + metal_trace_bytes(&model->rays, work) +
                        8 * tl_grid_area(&made->grid);
    TL_STEP(small_scan_read(&state.small, input, work, TL_FILTER_HANN,
                            model->host_bytes + 4 * batch + 5 * area, FLAG, error));
    TL_STEP(TL_NEW(state.slices, batch, "the metal's model", error));
    TL_STEP(TL_NEW(state.in_field, area, "the metal's model", error));
    TL_STEP(TL_NEW(state.queue, area, "the metal's model", error));
    TL_STEP(TL_NEW(state.histogram, VALUE_BINS, "the metal's model", error));
    TL_STEP(TL_NEW(model->is_metal, voxels, "the metal's model", error));
    TL_STEP(tl_device_allocate(work->context, 4 * voxels, (void **)&model->volumes.mask, error));
    mark_field(&state);
    TL_STEP(find_metal(&state, work, error));
    if (model->slices.count)
        status = make_prior(&state, error);
    else
        metal_model_free(model);
done:
    free(state.slices);
    free(state.in_field);
    free(state.queue);
    free(state.histogram);
    small_scan_free(&state.small);
    return status;
}

void metal_model_free(metal_model *model) {
    const job *work = model->volumes.work;
    if (work) {
        tl_device_free(work->context, model->volumes.mask);
        tl_device_free(work->context, model->volumes.prior);
    }
    free(model->is_metal);
    small_scan_free(&model->rays);
    *model = (metal_model){0};
}
