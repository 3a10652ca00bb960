/* Reading a slab's rows, correcting and reconstructing them, and trying single slices. A slab's
 * frames count from the first of --slices. */
#include "job/ct/slab_steps.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "job/ct/plan/method.h"
#include "job/ct/plan/slab_views.h"
#include "job/ct/plan/solver_slabs.h"
#include "job/ct/reading/decoding.h"
#include "job/ct/slab_correction.h"
#include "job/ct/slab_run.h"
#include "job/ct/slab_weights.h"
#include "job/ct/slab_writing.h"
#include "job/ct/volume_range.h"
#include "job/ct/volume_values.h"
#include "job/transfer.h"

/* Up to so many slices, a few single ones can take as long as all together. */
enum { FEW_SLICES = 256 };

/* A slab that has more of its data left as a residual holds little but noise. */
static const double MOST_RESIDUAL = 0.5;

static int64_t in_grid(const slab_steps *steps, frame_run slices) {
    return steps->plan->method.work->settings.slices.first + slices.first;
}

/* The slices that are computed for the sake of these: those that are one problem with them, or all
 * if they were computed for the trials. */
static frame_run computed_for(const slab_steps *steps, frame_run slices) {
    const engine *method = &steps->plan->method;
    const index_range *all = &method->work->settings.slices;
    if (!method->joins_slices)
        return steps->is_computed ? (frame_run){0, all->end - all->first} : slices;
    const io_range solved = solver_slab_at(method, in_grid(steps, slices))->slices;
    return (frame_run){solved.first - all->first, solved.count};
}

static tl_status rows_for(const slab_steps *steps, frame_run slices, io_range *rows,
                          tl_error *error) {
    const engine *method = &steps->plan->method;
    TL_TRY(method->kind->rows_for(method, in_grid(steps, slices), slices.count, rows, error));
    return slabs_find_rows(steps->plan, rows, error);
}

/* One pass over compressed frames serves all the slabs. */
static tl_status expect_slabs(void *user, const frame_run *list, int64_t count, tl_error *error) {
    const slab_steps *steps = user;
    tl_status status = TL_OK;
    io_range *rows;
    TL_TRY(TL_NEW(rows, count, "a list of slabs", error));
    for (int64_t i = 0; i < count; i++) {
        TL_STEP(rows_for(steps, list[i], &rows[i], error));
        rows[i] = rows_with_margins(steps->input, rows[i], steps->plan->margin_rows);
    }
    status = scan_decode_rows(steps->input, rows, count, steps->plan->method.work, error);
done:
    free(rows);
    return status;
}

static tl_status load(const slab_steps *steps, const chunk *part, io_range views, io_range rows,
                      tl_error *error) {
    slabs *plan = steps->plan;
    const io_range used = steps->input->views;
    plan->bands[part->input_slot].views =
        (io_range){used.first + views.first * used.step, views.count, used.step};
    io_threads readers = plan->readers;
    readers.stops = part->stops;
    return band_fill(&plan->bands[part->input_slot],
                     rows_with_margins(steps->input, rows, plan->margin_rows),
                     !part->is_first && plan->slots > 1 ? &plan->bands[!part->input_slot] : NULL,
                     &readers, error);
}

static tl_status read_slab(void *user, chunk *part, tl_error *error) {
    const slab_steps *steps = user;
    io_range rows, views;
    TL_TRY(rows_for(steps, part->frames, &rows, error));
    TL_TRY(slab_find_views(&steps->plan->method, steps->plan->corrects,
                           in_grid(steps, part->frames), part->frames.count, &views, error));
    return steps->is_computed ? TL_OK : load(steps, part, views, rows, error);
}

static tl_status correct(slab_steps *steps, chunk *part, io_range rows, const tl_call *whole,
                         tl_ct_samples *samples, tl_error *error) {
    const double since = tl_seconds();
    TL_TRY(slab_correct(steps->plan, part, rows, whole, samples, error));
    steps->correct_seconds += steps->plan->corrects ? tl_seconds() - since : 0;
    return TL_OK;
}

/* Where in the caller's array the slab can be made, or NULL. */
static float *place_in_sink(const slab_steps *steps, const chunk *part) {
    const slabs *plan = steps->plan;
    return !part->output || steps->is_computed ||
                   computed_for(steps, part->frames).count > part->frames.count ||
                   volume_needs_finishing(&plan->method.work->settings)
               ? NULL
               : sink_place(part->output, part->frames, plan->gpu);
}

static tl_status compute_slab(void *user, chunk *part, const tl_call *whole, tl_error *error) {
    slab_steps *steps = user;
    slabs *plan = steps->plan;
    engine *method = &plan->method;
    if (steps->is_computed) {
        part->counts = steps->counts;
        return TL_OK;
    }
    const frame_run slices = computed_for(steps, part->frames);
    float *place = place_in_sink(steps, part);
    const tl_array volume = array_on(
        plan->gpu, tl_grid_slices(&method->made->grid,
                                  place ? place : plan->volumes[part->output_slot], slices.count));
    const row_band *band = &plan->bands[part->input_slot];
    slab_problem problem = {.first_view = band_first_view(band),
                            .first_wanted = in_grid(steps, part->frames),
                            .slices = io_span(in_grid(steps, slices), slices.count),
                            .volume = volume,
                            .progress = tl_progress_of(whole)};
    io_range rows;
    TL_TRY(rows_for(steps, part->frames, &rows, error));
    problem.first_row = rows.first;
    TL_TRY(correct(steps, part, rows, whole, &problem.samples, error));
    TL_TRY(slab_load_weights(plan, band, plan->slicer ? problem.slices : rows, error));
    return slab_run(plan, steps->metal, problem, &part->counts, &steps->correct_seconds, error);
}

static tl_status write_slab(void *user, chunk *part, tl_error *error) {
    const slab_steps *steps = user;
    return place_in_sink(steps, part)
               ? TL_OK
               : slab_write(steps->plan, part, computed_for(steps, part->frames).first, error);
}

/* Ranks get equal shares: in whole vectors of slices, if there are many. */
task slab_task(slab_steps *steps) {
    const slabs *plan = steps->plan;
    const job *work = plan->method.work;
    const int64_t slices = work->settings.slices.end - work->settings.slices.first;
    const bool are_many = slices >= 8 * plan->height * work->ranks.size;
    return (task){steps,
                  "reconstruct",
                  plan->slots,
                  .unit = plan->method.joins_slices ? plan->height
                          : are_many                ? VECTOR_SLICES
                                                    : 1,
                  .height = plan->height,
                  .expect = expect_slabs,
                  .read = read_slab,
                  .compute = compute_slab,
                  .write = write_slab};
}

tl_status slab_load_rows(void *user, int64_t slice, io_range wanted, tl_ct_samples *samples,
                         int64_t *first_view, tl_error *error) {
    slab_steps *steps = user;
    io_range rows = wanted, views;
    TL_TRY(slab_find_views(&steps->plan->method, steps->plan->corrects, slice, 1, &views, error));
    *first_view = views.first;
    TL_TRY(slabs_find_rows(steps->plan, &rows, error));
    const job *work = steps->plan->method.work;
    const io_range read = rows_with_margins(steps->input, rows, steps->plan->margin_rows);
    const tl_call call = {sizeof call, .progress = job_keep_waiting, .user = (void *)work};
    chunk part = {.is_first = true};
    TL_TRY(scan_decode_rows(steps->input, &read, 1, work, error));
    TL_TRY(load(steps, &part, views, rows, error));
    TL_TRY(correct(steps, &part, rows, &call, samples, error));
    TL_TRY(slab_load_weights(steps->plan, &steps->plan->bands[0], wanted, error));
    return slab_average_rows(steps->plan, rows.first, wanted, samples, error);
}

static tl_status compute_now(slab_steps *steps, frame_run slices, tl_progress_fn progress,
                             tl_error *error) {
    const tl_call call = {sizeof call, .progress = progress,
                          .user = (void *)steps->plan->method.work};
    chunk part = {slices, .is_first = true};
    TL_TRY(read_slab(steps, &part, error));
    TL_TRY(compute_slab(steps, &part, &call, error));
    steps->counts = part.counts;
    return TL_OK;
}

/* Without a prior, the image goes on changing with each iteration, so slabs that stopped apart
 * would show a seam. The tolerance therefore decides in one slab for all: the one nearest to the
 * middle that holds some of the object. */
tl_status slab_choose_iterations(slab_steps *steps, job *work, tl_error *error) {
    engine *method = &steps->plan->method;
    settings *set = &work->settings;
    const int64_t count = method->slab_count;
    int most = 1;
    if (count < 2 || has_prior(set->method) || set->tolerance == 0 || IS_SET(set, slab_iterations))
        return TL_OK;
    for (int64_t turn = 0; turn < count; turn++) {
        const int64_t index = count / 2 + (turn % 2 ? -(turn + 1) / 2 : turn / 2);
        const frame_run slice = {index * method->slab_height, 1};
        method->totals = (engine_totals){0};
        TL_TRY(expect_slabs(steps, &slice, 1, error));
        TL_TRY(compute_now(steps, slice, job_keep_waiting, error));
        const bool has_object =
            method->totals.residual_norm < MOST_RESIDUAL * method->totals.data_norm;
        most = (int)tl_max(has_object ? 1 : most, method->totals.iterations);
        if (has_object)
            break;
    }
    SETTLE(set, slab_iterations, ORIGIN_FOUND, most);
    return TL_OK;
}

static tl_status try_slice(void *user, int64_t index, float **slice, tl_error *error) {
    slab_steps *steps = user;
    const frame_run wanted = {index, 1}, slices = computed_for(steps, wanted);
    if (!steps->is_computed &&
        (slices.first != steps->tried.first || slices.count != steps->tried.count))
        TL_TRY(compute_now(steps, wanted, job_keep_waiting, error));
    steps->tried = slices;
    return slab_fetch(steps->plan, 0, (frame_run){index - slices.first, 1}, 0, slice, error);
}

/* A volume that is one problem, or one small slab, is computed here once and for all, and so shows
 * its progress. */
tl_status slab_choose_range(slab_steps *steps, job *work, tl_error *error) {
    const engine *method = &steps->plan->method;
    const frame_run all = {0, work->settings.slices.end - work->settings.slices.first};
    const int64_t trials = volume_trials(&work->settings, method->is_whole);
    if (!trials)
        return TL_OK;
    if (method->is_whole ||
        (work->ranks.size == 1 && all.count <= tl_min(steps->plan->height, FEW_SLICES))) {
        TL_TRY(expect_slabs(steps, &all, 1, error));
        TL_TRY(compute_now(steps, all, job_progress, error));
        steps->is_computed = true;
    } else {
        frame_run list[MOST_TRIALS];
        for (int64_t i = 0; i < trials; i++)
            list[i] = (frame_run){volume_trial_slice(&work->settings, i, trials), 1};
        TL_TRY(expect_slabs(steps, list, trials, error));
    }
    const volume_slices slices = {try_slice, steps, &method->made->grid, steps->is_computed};
    return volume_choose_range(work, &slices, trials, error);
}
