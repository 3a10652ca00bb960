/* Sending a plane the way that suits the job, and giving its pixels their mask and units. */
#include "job/ct/planes/planes.h"
#include "core/sizes.h"
#include "job/ct/integrals.h"
#include "job/ct/planes/direct.h"
#include "job/ct/volume_values.h"

/* The share of --memory that whole slices may take, besides what makes them. */
enum { SLICES_SHARE = 4 };

static tl_status plane_of_integrals(const pipeline *line, plane_box box, tl_error *error) {
    const ct_state *state = line->state;
    const io_range views =
        box.cut == 0 ? io_span(box.first[0], 1) : io_span(0, state->input.views.count);
    const io_range rows = io_span(box.first[1] * box.bins[1], box.count[1] * box.bins[1]);
    tl_array integrals = tl_array_3d(NULL, TL_F32, views.count, rows.count, state->input.columns);
    if (!(integrals.data =
              tl_calloc(views.count * integrals.strides[0], 4, "line integrals", error)))
        return TL_ERROR_MEMORY;
    const tl_status status =
        ct_correct_views(state, &line->work, views, &integrals, rows.first, &(int64_t){0}, error);
    box.first[1] = 0;
    for (int64_t layer = 0; status == TL_OK && layer < box.count[0]; layer++) {
        const tl_array part = tl_array_range(
            &integrals, 0, (box.first[0] + layer) * box.bins[0] - views.first, box.bins[0]);
        plane_box_average(&box, layer, &part);
    }
    free(integrals.data);
    return status;
}

static tl_array kept_slices(const ct_state *state, io_range slices) {
    const plane_cache *cache = &state->planes;
    const io_range cover = cache->held_slices.cover;
    const tl_array all = tl_grid_slices(&state->made.grid, cache->slices, cover.count);
    return tl_array_range(&all, 0, slices.first - cover.first, slices.count);
}

static tl_status make_slices(void *user, io_range slices, tl_error *error) {
    pipeline *line = user;
    const tl_array frames = kept_slices(line->state, slices);
    return pipeline_execute(line, &frames, slices.first, error);
}

/* Slices that are solved together are all kept, as far as there is room. */
static io_range with_its_slab(const ct_state *state, io_range slices) {
    const held_rows *held = &state->planes.held_slices;
    const int64_t height = state->kept.plan.method.joins_slices ? state->kept.plan.height : 1;
    const int64_t first = slices.first / height * height;
    const int64_t end = tl_min(tl_round_up(slices.first + slices.count, height), held->total);
    return end - first <= held->cover.count ? io_span(first, end - first) : slices;
}

static tl_status open_slices(pipeline *line, const plane_box *box, tl_error *error) {
    ct_state *state = line->state;
    plane_cache *cache = &state->planes;
    if (!line->is_resolved) {
        pipeline_release(line, SHARES_ESTIMATES);
        TL_TRY(pipeline_resolve(line, line->work.request, false, error));
        line->is_inspected = true;
    }
    if (cache->slices && cache->held_slices.cover.count >= box->bins[0])
        return TL_OK;
    plane_cache_drop_slices(cache);
    const int64_t area = tl_grid_area(&state->made.grid);
    const int64_t fitting = job_memory(&line->work) / SLICES_SHARE / (4 * area);
    TL_TRY(held_rows_open(&cache->held_slices, line->output.spec.frames,
                          tl_max(fitting, box->bins[0]), error));
    return TL_NEW(cache->slices, cache->held_slices.cover.count * area, "whole slices", error);
}

static tl_status plane_of_slices(pipeline *line, const plane_box *box, tl_error *error) {
    TL_TRY(open_slices(line, box, error));
    ct_state *state = line->state;
    held_rows *held = &state->planes.held_slices;
    const int64_t bin = box->bins[0], most = held->cover.count / bin;
    for (int64_t done = 0; done < box->count[0]; done += most) {
        const int64_t layers = tl_min(most, box->count[0] - done);
        const io_range slices = io_span((box->first[0] + done) * bin, layers * bin);
        if (!held_rows_have(held, slices))
            TL_TRY(held_rows_need(held, with_its_slab(state, slices), held->total, make_slices,
                                  line, error));
        for (int64_t layer = 0; layer < layers; layer++) {
            const tl_array part = kept_slices(state, io_span(slices.first + layer * bin, bin));
            plane_box_average(box, done + layer, &part);
        }
    }
    return TL_OK;
}

static void finish(const settings *set, const tl_ct_grid *grid, const plane_box *box) {
    const tl_array *pixels = &box->pixels;
    for (int64_t line = 0; set->mask && line < box->count[1]; line++) {
        const double outside =
            (double)volume_masked_columns(set, grid, plane_box_place(box, 1, (double)line));
        for (int64_t column = 0; column < box->count[2]; column++) {
            const double place = plane_box_place(box, 2, (double)column) + 0.5;
            const bool is_masked = place < outside || place > (double)grid->size - outside;
            for (int64_t slice = 0; is_masked && slice < box->count[0]; slice++)
                ((float *)pixels
                     ->data)[slice * pixels->strides[0] + line * pixels->strides[1] + column] = 0;
        }
    }
    for (int64_t row = 0; row < box->image.shape[0]; row++)
        volume_convert_units(set, (float *)box->image.data + row * box->image.strides[0],
                             box->image.shape[1]);
}

/* The slabs of a whole job make do with less memory than a plane that keeps its rows. */
tl_status planes_make(pipeline *line, const tl_plane *plane, const tl_array *pixels,
                      tl_error *error) {
    const tl_job_extents extents = planes_extents(line);
    const bool is_of_scan = plane->kind >= TL_PLANE_PROJECTION;
    const job *work = &line->work;
    ct_state *state = line->state;
    plane_box box;
    TL_TRY(plane_box_make(&box, plane, is_of_scan ? extents.integrals : extents.volume, pixels,
                          error));
    if (is_of_scan)
        return plane_of_integrals(line, box, error);
    if (line->is_resolved || !direct_plane_serves(state, work))
        return plane_of_slices(line, &box, error);
    const tl_status status = direct_plane(state, work, &box, error);
    if (status == TL_OK)
        finish(&work->settings, &state->made.grid, &box);
    return status == TL_ERROR_MEMORY ? plane_of_slices(line, &box, error) : status;
}
