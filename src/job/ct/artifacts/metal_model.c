/* The first steps of normalized metal artifact reduction (Meyer, Raupach, Lell, Schmidt and
 * Kachelriess, 2010). A threshold on the FBP gives the mask. The prior comes from an FBP as well,
 * with or without the trace interpolated, whichever then leaves fewer streaks. */
#include "job/ct/artifacts/metal_model.h"
#include "core/sizes.h"
#include "ct/geometry/reach.h"
#include "io/notes.h"
#include "job/ct/artifacts/metal_levels.h"
#include "job/transfer.h"

enum { MOST_COLUMNS = 1024, BATCH_SLICES = 16 };
static const int64_t MOST_VOXELS = 1 << 25, MOST_SAMPLES = 1 << 26;
static const char FLAG[] = "--metal";
static const float CORE_OVER_BODY = 2;
static const double CLEAR_GAIN = 0.97;    /* of the streaks, as replacing rays also blurs */
static const double CUSHION_SHARE = 0.03; /* of a path through a body that fills the field */

/* The FBP that the prior is made from. */
typedef enum prior_source { NO_PRIOR, UNCORRECTED, INTERPOLATED, PRIOR_SOURCES } prior_source;
static const char KEY[] = "metal-prior", *const SOURCES[] = {"none", "uncorrected", "interpolated"};

typedef struct modeling {
    metal_model *model;
    const scan *input;
    int64_t held_bytes; /* besides the small scan */
    small_scan small;
    float *slices;  /* a batch, on the host */
    bool *in_field; /* for the voxels of a slice */
    int32_t *queue; /* likewise */
    int64_t *histogram;
    float body;
    double streaks; /* in the slices with metal, of the last sweep */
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

/* Each may change one slice of the batch in place. */
typedef void slice_step(modeling *state, int64_t index, const metal_slice *slice);

static void count_slice(modeling *state, int64_t index, const metal_slice *slice) {
    (void)index;
    for (int64_t i = 0; i < slice->size * slice->size; i++) {
        slice->values[i] = slice->in_field[i] ? slice->values[i] : 0;
        count_value(state->histogram, slice->values[i]);
    }
}

static void mask_slice(modeling *state, int64_t index, const metal_slice *slice) {
    metal_model *model = state->model;
    const int64_t first = model->slices.count ? model->slices.first : index;
    if (mark_metal(slice, model->threshold, model->core_threshold, state->queue))
        model->slices = io_span(first, index + 1 - first);
}

static void judge_slice(modeling *state, int64_t index, const metal_slice *slice) {
    const io_range *some = &state->model->slices;
    if (index >= some->first && index < some->first + some->count)
        state->streaks += measure_streaks(slice);
}

static void classify_slice(modeling *state, int64_t index, const metal_slice *slice) {
    judge_slice(state, index, slice);
    flatten_slice(slice, state->body);
}

/* Takes each slice from a new FBP, or else from the volume, through the step into the volume. With
 * no volume, only the slices with metal are made. */
static tl_status sweep(modeling *state, bool reconstructs, slice_step *step, float *volume,
                       tl_error *error) {
    const metal_model *model = state->model;
    const job *work = model->volumes.work;
    const tl_context *gpu = job_gpu(work);
    const tl_ct_grid *grid = &state->small.grid;
    const io_range all = volume ? io_span(0, grid->slices) : model->slices;
    const int64_t area = tl_grid_area(grid), end = all.first + all.count;
    state->streaks = 0;
    for (int64_t first = all.first; first < end; first += BATCH_SLICES) {
        const io_range batch = io_span(first, tl_min(BATCH_SLICES, end - first));
        const tl_array held = tl_grid_slices(grid, state->slices, batch.count);
        const tl_array stored =
            array_on(gpu, tl_grid_slices(grid, volume ? volume + first * area : NULL, batch.count));
        TL_TRY(reconstructs
                   ? small_scan_reconstruct(&state->small, work, 1, batch, state->slices, error)
                   : array_transfer(gpu, held, stored, error));
        for (int64_t i = 0; i < batch.count; i++)
            step(state, first + i,
                 &(metal_slice){grid->size, state->in_field, model->is_metal + (first + i) * area,
                                state->slices + i * area});
        if (volume)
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

/* Replaces the small scan's trace, with the prior or by plain interpolation. */
static tl_status mend_views(const modeling *state, bool with_prior, tl_error *error) {
    const small_scan *small = &state->small;
    metal_volumes volumes = state->model->volumes;
    const traced_rows target = {tl_array_3d(small->views.values, TL_F32, small->views.views,
                                            small->views.rows, small->views.columns),
                                .rays = small, .bins = {1, 1},
                                .progress = {job_keep_waiting, (void *)volumes.work, 0, 0}};
    volumes.prior = with_prior ? volumes.prior : NULL;
    return metal_mend_trace(&volumes, &target, error);
}

static tl_status read_views(modeling *state, tl_error *error) {
    small_scan_drop_views(&state->small);
    return small_scan_read(&state->small, state->input, state->model->volumes.work, TL_FILTER_HANN,
                           state->held_bytes, FLAG, error);
}

static tl_status make_prior(modeling *state, prior_source source, tl_error *error) {
    if (source == INTERPOLATED)
        TL_TRY(mend_views(state, false, error));
    return sweep(state, true, classify_slice, state->model->volumes.prior, error);
}

/* Interpolation removes heavy streaks, but smears dense parts whose rays share the trace. Only the
 * trace of the views is changed, so one trial does not bear on the next. */
static tl_status try_priors(modeling *state, prior_source *best, tl_error *error) {
    double streaks[PRIOR_SOURCES];
    for (prior_source source = UNCORRECTED; source < PRIOR_SOURCES; source++) {
        TL_TRY(make_prior(state, source, error));
        if (source == UNCORRECTED)
            streaks[ *best = NO_PRIOR] = CLEAR_GAIN * state->streaks;
        TL_TRY(mend_views(state, true, error));
        TL_TRY(sweep(state, true, judge_slice, NULL, error));
        streaks[source] = state->streaks;
        *best = streaks[source] <= streaks[*best] ? source : *best;
    }
    if (*best != UNCORRECTED)
        return TL_OK;
    TL_TRY(read_views(state, error));
    return make_prior(state, UNCORRECTED, error);
}

/* Other ranks, and a resumed run, find the choice in the results. */
static tl_status settle_prior(modeling *state, prior_source *source, tl_error *error) {
    metal_model *model = state->model;
    metal_volumes *volumes = &model->volumes;
    const small_scan *small = &state->small;
    const int64_t first = tl_max(model->slices.first - 1, 0);
    const int64_t end = tl_min(model->slices.first + model->slices.count + 1, small->grid.slices);
    volumes->cushion =
        (float)(CUSHION_SHARE * state->body * (double)small->grid.size * small->grid.voxel_mm);
    TL_TRY(tl_analytic_get_rows(&model->rays.geometry, &small->grid, first, end - first,
                                &volumes->rows.first, &volumes->rows.count, error));
    TL_TRY(tl_device_allocate(volumes->work->context, 4 * voxels_of(small),
                              (void **)&volumes->prior, error));
    const char *chosen = io_text_of(volumes->work->results, KEY);
    for (*source = NO_PRIOR; *source < PRIOR_SOURCES; ++*source)
        if (strcmp(chosen, SOURCES[*source]) == 0)
            return *source == NO_PRIOR ? TL_OK : make_prior(state, *source, error);
    TL_TRY(try_priors(state, source, error));
    job_report(volumes->work, "{ss}", KEY, SOURCES[*source]);
    if (*source == NO_PRIOR)
        job_note(volumes->work,
                 "replacing the rays through the metal would not lessen the streaks, so they stay");
    return TL_OK;
}

tl_status metal_model_make(metal_model *model, const scan *input, const setup *made, job *work,
                           tl_error *error) {
    modeling state = {model, .input = input};
    prior_source source = NO_PRIOR;
    tl_status status;
    metal_model_free(model);
    TL_STEP(choose_bins(&state, made, error));
    const int64_t voxels = voxels_of(&state.small), area = tl_grid_area(&state.small.grid);
    const int64_t batch = tl_min(BATCH_SLICES, state.small.grid.slices) * area;
    model->volumes = (metal_volumes){.work = work, .grid = state.small.grid};
    model->host_bytes = (job_gpu(work) ? 1 : 9) * voxels + metal_trace_bytes(&model->rays, work) +
                        8 * tl_grid_area(&made->grid);
    state.held_bytes = model->host_bytes + 4 * batch + 5 * area;
    TL_STEP(read_views(&state, error));
    TL_STEP(TL_NEW(state.slices, batch, "the metal's model", error));
    TL_STEP(TL_NEW(state.in_field, area, "the metal's model", error));
    TL_STEP(TL_NEW(state.queue, area, "the metal's model", error));
    TL_STEP(TL_NEW(state.histogram, VALUE_BINS, "the metal's model", error));
    TL_STEP(TL_NEW(model->is_metal, voxels, "the metal's model", error));
    TL_STEP(tl_device_allocate(work->context, 4 * voxels, (void **)&model->volumes.mask, error));
    mark_field(&state);
    TL_STEP(find_metal(&state, work, error));
    if (model->slices.count)
        TL_STEP(settle_prior(&state, &source, error));
    if (source == NO_PRIOR)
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
