/* Sharing memory between the slabs, the rows that they are made from, the plans and the I/O
 * threads. */
#include "job/ct/plan/slabs.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "job/ct/plan/slab_views.h"
#include "job/ct/plan/solver_slabs.h"
#include "job/ct/volume_files.h"
#include <inttypes.h>

/* Kernels gain nothing from more slices at once. */
enum { FULL_HEIGHT = 128 };
/* Lower slabs of a solver would be mostly overlap. */
enum { LEAST_JOINED_HEIGHT = 8 };
enum { MOST_READERS = 8, MOST_WRITERS = 16, ALIGNMENT = 256 };
static const int64_t PIECE_BYTES = 4 * TL_MIB;

static int64_t slice_bytes(const slabs *plan) {
    return 4 * tl_grid_area(&plan->method.made->grid);
}

tl_status slabs_find_rows(const slabs *plan, io_range *rows, tl_error *error) {
    const setup *made = plan->method.made;
    return setup_averages_rows(made)
               ? tl_slicer_get_rows(&made->geometry, &made->grid, rows->first, rows->count,
                                    &rows->first, &rows->count, error)
               : TL_OK;
}

/* Sets the corrections' max_rows and `most_views`: the most that a slab of the plan's height is
 * made from. */
static tl_status count_rows(slabs *plan, tl_error *error) {
    const engine *method = &plan->method;
    const index_range *slices = &method->work->settings.slices;
    int64_t *corrected = &plan->corrections.max_rows;
    *corrected = plan->most_views = 1;
    for (int64_t first = slices->first; first < slices->end; first += plan->height) {
        const int64_t count = tl_min(plan->height, slices->end - first);
        io_range rows, views;
        TL_TRY(method->kind->rows_for(method, first, count, &rows, error));
        TL_TRY(slab_find_views(method, plan->corrects, first, count, &views, error));
        plan->most_views = tl_max(plan->most_views, views.count);
        TL_TRY(slabs_find_rows(plan, &rows, error));
        *corrected = tl_max(*corrected, rows.count);
    }
    return TL_OK;
}

/* Points the buffers for those rows into the plan's memory, if that is allocated. Gives their size.
 */
static int64_t lay_out(slabs *plan, const scan *input) {
    const int64_t corrected = plan->corrections.max_rows;
    const int64_t read = tl_min(corrected + 2 * plan->margin_rows, input->rows);
    const int64_t slices = plan->method.joins_slices ? plan->method.most_slices : plan->height;
    int64_t bytes = 0;
    plan->integrals =
        tl_carve(plan->memory, &bytes,
                 plan->corrects * tl_times3(4 * corrected, plan->most_views, input->columns));
    plan->sinograms = tl_carve(plan->memory, &bytes,
                               setup_averages_rows(plan->method.made) *
                                   tl_times3(4 * slices, input->views.count, input->columns));
    plan->weights =
        tl_carve(plan->memory, &bytes,
                 (input->weights != NULL) *
                     tl_times3(4 * tl_max(corrected, slices), plan->most_views, input->columns));
    for (int slot = 0; slot < plan->slots; slot++) {
        row_band *rows = &plan->bands[slot];
        *rows = band_of(input, plan->gpu, read);
        rows->views.count = plan->most_views;
        rows->keeps_series = input->series.count > 1;
        rows->memory = tl_carve(plan->memory, &bytes, band_bytes(rows));
        plan->volumes[slot] = tl_carve(plan->memory, &bytes, slices * slice_bytes(plan));
    }
    plan->with_metal =
        tl_carve(plan->memory, &bytes, (plan->metal_bytes > 0) * slices * slice_bytes(plan));
    return bytes;
}

/* Only flats from several times make one block's plan differ from another's. */
tl_status slabs_plan_correction(slabs *plan, io_range block, tl_error *error) {
    const tl_ct_geometry geometry =
        tl_some_views(plan->method.made->geometry, block.first, block.count);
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

tl_status slabs_replan(slabs *plan, tl_error *error) {
    engine *method = &plan->method;
    engine_drop_plan(method);
    tl_correction_destroy(plan->correction);
    plan->correction = NULL;
    TL_TRY(method->kind->create(method, &plan->limits, error));
    const tl_plan_options options = {sizeof options, .device_arrays_only = true};
    if (setup_averages_rows(method->made) && !plan->slicer)
        TL_TRY(tl_slicer_create(method->work->context, &method->made->geometry, &method->made->grid,
                                &options, &plan->slicer, error));
    return plan->corrects ? slabs_plan_correction(plan, slab_block_of(method, 0), error) : TL_OK;
}

/* What the engine may take, once the buffers and the corrections have theirs. Unless the slab can
 * shrink no further, that must be at least half. */
static tl_status find_limits(slabs *plan, const scan *input, int64_t host_bytes, bool is_smallest,
                             tl_error *error) {
    const engine *method = &plan->method;
    tl_correction_needs needs = tl_correction_needs_default();
    int64_t room = host_bytes;
    if (plan->gpu) {
        TL_TRY(tl_device_available(plan->gpu, &room, error));
        room = room / 10 * 9;
    }
    if (method->joins_slices)
        TL_TRY(solver_cut_slabs(&plan->method, plan->height, is_smallest ? TL_TOO_LARGE : room,
                                error));
    const tl_ct_geometry block =
        tl_some_views(method->made->geometry, 0, slab_block_of(method, 0).count);
    TL_TRY(count_rows(plan, error));
    const int64_t buffers = lay_out(plan, input);
    if (plan->corrects)
        TL_TRY(tl_correction_get_needs(method->work->context, &block, &plan->corrections, &needs,
                                       error));
    plan->host_bytes = needs.host_bytes;
    plan->limits =
        (engine_limits){plan->height, host_bytes - needs.host_bytes - (plan->gpu ? 0 : buffers),
                        plan->gpu ? room - needs.device_bytes - buffers : TL_TOO_LARGE};
    const int64_t left = plan->gpu ? plan->limits.device_bytes : plan->limits.host_bytes;
    if ((is_smallest ? left > 0 : left >= room / 2) ||
        (method->joins_slices && (left > 0 || !plan->gpu)))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_MEMORY,
                   "%" PRId64 " slice(s) and their %" PRId64
                   " row(s) take %.1f MiB of %s memory, which is too much",
                   plan->height, plan->bands[0].capacity, (double)(room - left) / TL_MIB,
                   plan->gpu ? "GPU" : "host");
}

static tl_status try_height(slabs *plan, const scan *input, int64_t host_bytes, bool is_smallest,
                            tl_error *error) {
    TL_TRY(find_limits(plan, input, host_bytes, is_smallest, error));
    TL_TRY(slabs_replan(plan, error));
    /* Margins are read and corrected anew for every slab, so with margins a slab stays tall. So it
     * does for the Fourier method on a GPU, whose batch is too low to keep the I/O threads busy. */
    const bool stays_tall = plan->margin_rows > 1 ||
                            (plan->gpu && plan->method.work->settings.method == METHOD_FOURIER);
    const int64_t batch = plan->method.batch;
    plan->height = stays_tall ? plan->height / batch * batch : batch;
    TL_TRY(count_rows(plan, error));
    const int64_t buffers = lay_out(plan, input);
    TL_TRY(tl_device_allocate(plan->method.work->context, buffers, (void **)&plan->memory, error));
    plan->host_bytes += plan->method.host_bytes + (plan->gpu ? 0 : buffers);
    lay_out(plan, input);
    return TL_OK;
}

static int64_t lower(int64_t height) {
    height = height * 3 / 4;
    return height > VECTOR_SLICES ? height / VECTOR_SLICES * VECTOR_SLICES : height;
}

/* Slices that depend on each other go in as few slabs as fit, of even heights. A height that was
 * found before is the only one. */
static int64_t lower_joined(const settings *set, int64_t height) {
    const int64_t slices = set->slices.end - set->slices.first, count = tl_ceil_div(slices, height);
    if (set->origin.slab == ORIGIN_FOUND || height <= LEAST_JOINED_HEIGHT)
        return height;
    return tl_max(tl_min(tl_ceil_div(slices, count + 1 + count / 4), height - 1),
                  LEAST_JOINED_HEIGHT);
}

/* Double buffering lowers the slabs. It is used only while they stay thick enough to run at full
 * speed. */
static tl_status fit(slabs *plan, const scan *input, int64_t host_bytes, tl_error *error) {
    const settings *set = &plan->method.work->settings;
    const int64_t slices = set->slices.end - set->slices.first;
    const int64_t wanted =
        set->slab != UNSET ? set->slab : tl_round_up(4 * plan->margin_rows + 1, FULL_HEIGHT);
    const bool joins = plan->method.joins_slices;
    const int64_t tallest = joins && set->slab == UNSET ? slices : tl_min(wanted, slices);
    int slots = joins || slices == 1 ? 1 : MOST_SLOTS;
    for (int64_t height = tallest;;) {
        const int64_t next = joins ? lower_joined(set, height) : lower(height);
        const bool is_smallest = slots == 1 && (height == 1 || next == height);
        tl_error why;
        slabs_free(plan);
        plan->height = height;
        plan->slots = slots;
        const tl_status status = try_height(plan, input, host_bytes, is_smallest, &why);
        if (status == TL_OK)
            return TL_OK;
        if (status != TL_ERROR_MEMORY)
            return TL_FAIL(error, status, "%s", why.message);
        if (is_smallest)
            return TL_FAIL(
                error, status,
                "%.800s; raise --memory from %.6g MiB%s, or use %s--bin or a lower --size",
                why.message, (double)set->memory / TL_MIB, plan->gpu ? " or free the GPU's" : "",
                joins                                ? "fewer --slices, "
                : set->method == METHOD_HIERARCHICAL ? "--method fbp, "
                                                     : "");
        height = next;
        if (slots > 1 && height < tl_min(VECTOR_SLICES, tallest)) {
            height = tallest;
            slots = 1;
        }
    }
}

static int64_t reader_bytes(const slabs *plan, const scan *input) {
    return band_reading_bytes(input) + (plan->gpu ? plan->readers.piece_bytes : 0);
}

/* Beyond the first reader and writer, I/O threads get what memory is left. There are fewer on the
 * CPU, where computing needs the cores, unless reading means decoding. */
static tl_status start_io_threads(slabs *plan, const scan *input, int64_t spare_bytes,
                                  tl_error *error) {
    const int threads = tl_context_device(plan->method.work->context)->threads;
    const int64_t reader = reader_bytes(plan, input) + 1;
    const tl_ct_grid *grid = &plan->method.made->grid;
    const int64_t writer = (plan->gpu ? plan->writers.piece_bytes : 0) + PIECE_BYTES +
                           2 * io_output_bytes(plan->method.work->settings.output, plan->height,
                                               grid->lines, grid->size);
    const bool decodes = input->data.stack->decoded.rows > 0;
    const int64_t readers =
        tl_min(decodes ? threads : tl_min(plan->gpu ? threads / 2 : threads / 4, MOST_READERS),
               tl_min(1 + spare_bytes / 2 / reader,
                      tl_ceil_div(band_bytes(&plan->bands[0]), plan->readers.piece_bytes)));
    plan->readers.count = (int)tl_max(readers, 1);
    spare_bytes -= (plan->readers.count - 1) * reader;
    const bool encodes = io_traits_of(plan->method.work->settings.output).compresses_frames;
    const int64_t writers =
        tl_min(tl_min(!plan->gpu ? threads / 4
                      : encodes  ? threads
                                 : threads * 3 / 4,
                      MOST_WRITERS),
               tl_min(1 + spare_bytes / writer,
                      tl_ceil_div(plan->height * slice_bytes(plan), plan->writers.piece_bytes)));
    plan->writers.count = (int)tl_max(writers, 1);
    plan->host_bytes += plan->readers.count * reader + plan->writers.count * writer;
    TL_TRY(io_threads_open(&plan->readers, error));
    return io_threads_open(&plan->writers, error);
}

tl_status slabs_plan(slabs *plan, const scan *input, tl_error *error) {
    const job *work = plan->method.work;
    const int64_t files = volume_file_bytes(&work->settings, &plan->method.made->grid);
    const int64_t usable = job_memory(work) - input->staged_bytes - plan->metal_bytes - files;
    const int64_t piece = tl_min(PIECE_BYTES, usable / 16), slice = slice_bytes(plan);
    plan->gpu = job_gpu(work);
    plan->readers = (io_threads){
        .piece_bytes = tl_round_up(tl_max(piece, 8 * input->columns), ALIGNMENT), .gpu = plan->gpu};
    plan->writers = (io_threads){.piece_bytes = tl_max(piece / slice, 1) * slice, .gpu = plan->gpu};
    const int64_t host_bytes =
        usable - reader_bytes(plan, input) - (plan->gpu ? plan->writers.piece_bytes : 0);
    tl_error why;
    const tl_status status = fit(plan, input, host_bytes, &why);
    if (status == TL_ERROR_MEMORY && files > usable)
        return TL_FAIL(error, status,
                       "%.900s; writing the output in its format takes %.0f MiB of that",
                       why.message, ceil((double)files / TL_MIB));
    if (status != TL_OK)
        return TL_FAIL(error, status, "%s", why.message);
    return start_io_threads(plan, input, host_bytes - plan->host_bytes, error);
}

void slabs_free(slabs *plan) {
    engine_drop_plan(&plan->method);
    free(plan->method.slabs);
    plan->method.slabs = NULL;
    tl_correction_destroy(plan->correction);
    tl_slicer_destroy(plan->slicer);
    if (plan->memory)
        tl_device_free(plan->method.work->context, plan->memory);
    io_threads_close(&plan->readers);
    io_threads_close(&plan->writers);
    plan->correction = NULL;
    plan->slicer = NULL;
    plan->memory = NULL;
    plan->host_bytes = 0;
}
