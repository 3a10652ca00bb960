/* Sharing --memory between a slab of slices, the rows that it is made from, and the plan. */
#include "pipeline/ct/slabs.h"
#include "core/sizes.h"
#include "pipeline/ct/volume_files.h"
#include <inttypes.h>

/* A taller window only saves decoding compressed frames again. */
static const int64_t LARGEST_WINDOW = 4096 * TL_MIB;

typedef struct budget {
    const setup *made;
    index_range slices;
    int64_t usable, row, slice; /* bytes; a row takes none if the whole scan is in memory */
} budget;

static tl_status rows_for(const setup *made, int64_t first, int64_t count, io_range *rows,
                          tl_error *error) {
    *rows = (io_range){first, count, 1};
    return made->geometry.beam == TL_BEAM_CONE
               ? tl_fdk_rows(&made->geometry, &made->grid, first, count, &rows->first, &rows->count,
                             error)
               : TL_OK;
}

/* The most rows that any slab of `height` slices needs. */
static tl_status tallest_window(const budget *room, int64_t height, int64_t *most,
                                tl_error *error) {
    *most = 1;
    for (int64_t first = room->slices.first; first < room->slices.end; first += height) {
        io_range rows;
        TL_TRY(rows_for(room->made, first, tl_min(height, room->slices.end - first), &rows, error));
        *most = tl_max(*most, rows.count);
    }
    return TL_OK;
}

static tl_status create(slabs *plan, const tl_context *context, const budget *room,
                        const tl_fbp_options *options, tl_error *error) {
    tl_ct_geometry geometry = room->made->geometry;
    const tl_ct_grid *grid = &room->made->grid;
    if (geometry.beam == TL_BEAM_CONE)
        return tl_fdk_create(context, &geometry, grid, options, &plan->fdk, error);
    geometry.rows = room->slices.end - room->slices.first;
    return tl_fbp_create(context, &geometry, grid, options, &plan->fbp, error);
}

/* Takes slabs of up to `height` slices, if the plan fits beside them and their `*rows`. */
static tl_status try_height(slabs *plan, const tl_context *context, const budget *room,
                            int64_t height, tl_fbp_options options, int64_t *rows,
                            tl_error *error) {
    TL_TRY(tallest_window(room, height, rows, error));
    options.max_batch_rows = height;
    options.host_bytes = room->usable - *rows * room->row - height * room->slice;
    /* Unless a slab can shrink no further, the plan has at least half. */
    if (options.host_bytes <= (height > 1 ? room->usable / 2 - 1 : 0))
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "one slice and its %" PRId64 " row(s) take %.1f MiB, which is too much",
                       *rows, (double)(*rows * room->row + room->slice) / TL_MIB);
    TL_TRY(create(plan, context, room, &options, error));
    TL_TRY(slabs_update_report(plan, error));
    return tallest_window(room, plan->report.batch_rows, rows, error);
}

static tl_status fit_plan(slabs *plan, const tl_context *context, const budget *room, job *work,
                          int64_t *rows, tl_error *error) {
    const settings *set = &work->settings;
    const tl_planner_options planner = job_planner_options(work);
    tl_fbp_options options = tl_fbp_options_default();
    options.filter = (tl_filter)set->filter;
    options.object_width = set->object_width;
    options.method = set->method == METHOD_FOURIER ? TL_FBP_FOURIER : TL_FBP_DIRECT;
    options.planner = &planner;
    int64_t height = tl_min(room->slices.end - room->slices.first,
                            tl_max(1, room->usable / 2 / (room->row + room->slice)));
    for (tl_error why;; height = height * 3 / 4) {
        const tl_status status = try_height(plan, context, room, height, options, rows, &why);
        if (status == TL_OK)
            return TL_OK;
        if (status != TL_ERROR_MEMORY)
            return TL_FAIL(error, status, "%s", why.message);
        if (height == 1)
            return TL_FAIL(error, status,
                           "%.800s; raise --memory from %.4g MiB, or lower --size, or use --bin",
                           why.message, (double)set->memory / TL_MIB);
    }
}

tl_status slabs_plan(slabs *plan, const tl_context *context, scan *input, const setup *made,
                     job *work, tl_error *error) {
    settings *set = &work->settings;
    const bool is_held = input->held_rows == input->rows;
    budget room = {made, set->slices, .row = is_held ? 0 : scan_row_bytes(input),
                   .slice = 4 * made->grid.size * made->grid.size};
    room.usable = job_memory(work) - scan_fixed_bytes(input) -
                  volume_file_bytes(set, made->grid.size) -
                  (is_held ? input->capacity * scan_row_bytes(input) : 0);
    int64_t rows;
    io_range all;
    if (!is_held)
        TL_TRY(scan_reserve(input, 1, error));
    TL_TRY(fit_plan(plan, context, &room, work, &rows, error));
    set->kernel = plan->report.kernel->name;
    set->path = (int)plan->report.kernel->path;

    /* What the plan leaves goes to the window. */
    const int64_t slab = plan->report.batch_rows * room.slice;
    TL_TRY(rows_for(made, set->slices.first, set->slices.end - set->slices.first, &all, error));
    plan->end_row = all.first + all.count;
    if (!is_held) {
        const int64_t left = tl_min(room.usable - plan->report.host_bytes - slab, LARGEST_WINDOW);
        TL_TRY(scan_reserve(input, tl_min(all.count, tl_max(1, left / room.row / rows) * rows),
                            error));
    }
    return TL_NEW(plan->slices, slab / 4, "a slab of the volume", error);
}

tl_status slabs_read(const slabs *plan, scan *input, const setup *made, int64_t first,
                     int64_t count, tl_ct_samples *samples, int64_t *first_row, tl_error *error) {
    io_range rows;
    TL_TRY(rows_for(made, first, count, &rows, error));
    *first_row = rows.first;
    /* Where vectors have row 0 at the bottom, the slabs go up the rows: reading on is of no use. */
    const bool goes_back = input->held_rows && rows.first < input->first_row;
    return scan_read(input, rows.first, rows.count,
                     tl_max(rows.first + rows.count, goes_back ? 0 : plan->end_row), samples,
                     error);
}

tl_status slabs_update_report(slabs *plan, tl_error *error) {
    plan->report = tl_fbp_report_default();
    return plan->fdk ? tl_fdk_get_report(plan->fdk, &plan->report, error)
                     : tl_fbp_get_report(plan->fbp, &plan->report, error);
}

void slabs_free(const slabs *plan) {
    free(plan->slices);
    tl_fbp_destroy(plan->fbp);
    tl_fdk_destroy(plan->fdk);
}
