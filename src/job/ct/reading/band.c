/* Filling a band piece by piece, and describing what it holds. Its memory is
 *     | the levels of flat and dark | samples | flats, [series][row][column] | dark |
 * and has no samples where the source is an array that can be used in place. */
#include "job/ct/reading/band.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "io/stacks/staged.h"
#include "job/transfer.h"

enum { ALIGNMENT = 256 };

static bool is_in_place(const row_band *band) {
    return band->input->array.data && array_is_on(band->gpu, &band->input->array);
}

/* Sinograms are read from the first used view to the last. */
static int64_t views_read(const row_band *band) {
    const io_range *views = &band->views;
    return band->input->is_sinograms ? (views->count - 1) * views->step + 1 : views->count;
}

static int64_t flats_in(const row_band *band) {
    return band->keeps_series ? band->input->series.count : 1;
}

/* Where a flat starts. The dark follows the last flat, and the memory ends after that. */
static int64_t field_offset(const row_band *band, int64_t index) {
    const int64_t samples = is_in_place(band) ? 0
                                              : tl_times3(band->capacity, views_read(band),
                                                          io_row_bytes(band->input->data.stack));
    return ALIGNMENT + tl_round_up(samples, ALIGNMENT) +
           4 * index * band->capacity * band->input->columns;
}

row_band band_of(const scan *input, const tl_context *gpu, int64_t capacity) {
    return (row_band){input, input->views, gpu, .capacity = capacity};
}

io_range rows_with_margins(const scan *input, io_range rows, int64_t margin) {
    const int64_t first = tl_max(rows.first - margin, 0);
    return io_span(first, tl_min(rows.first + rows.count + margin, input->rows) - first);
}

int64_t band_bytes(const row_band *band) {
    return field_offset(band, flats_in(band) + 1);
}

int64_t band_reading_bytes(const scan *input) {
    int64_t fields = 0;
    for (int i = 0; i < 2; i++) {
        const io_stack *stack = (i ? &input->dark : &input->flat)->frames.stack;
        const int64_t pixels = tl_min(input->rows * input->columns, FIELD_PIXELS);
        fields = stack ? tl_max(fields, stack->scratch_bytes + FIELD_PIXEL_BYTES * pixels) : fields;
    }
    return input->data.stack->scratch_bytes + fields;
}

/* The stored bytes of some of the band's rows, [frame][line x column]. */
static tl_array stored_rows(const row_band *band, io_range rows) {
    const int64_t line = io_row_bytes(band->input->data.stack),
                  skipped = rows.first - band->rows.first;
    char *samples = band->memory + ALIGNMENT;
    if (band->input->is_sinograms) {
        const tl_array whole =
            tl_array_2d(samples, TL_U8, band->rows.count, views_read(band) * line);
        return array_on(band->gpu, tl_array_range(&whole, 0, skipped, rows.count));
    }
    const tl_array whole = tl_array_2d(samples, TL_U8, views_read(band), band->rows.count * line);
    return array_on(band->gpu, tl_array_range(&whole, 1, skipped * line, rows.count * line));
}

/* A block of the source, cut into pieces: several frames, or lines of one. */
typedef struct block {
    const row_band *band;
    const io_threads *threads;
    io_range frames, lines;
    tl_array target;
    int64_t piece_frames, piece_lines;
} block;

static tl_status read_piece(void *user, int64_t piece, int thread, tl_error *error) {
    const block *whole = user;
    io_stack *data = whole->band->input->data.stack;
    const int64_t in_frame = tl_ceil_div(whole->lines.count, whole->piece_lines);
    const int64_t frame = piece / in_frame * whole->piece_frames;
    const int64_t line = piece % in_frame * whole->piece_lines, bytes = io_row_bytes(data);
    const io_range frames = {whole->frames.first + frame * whole->frames.step,
                             tl_min(whole->piece_frames, whole->frames.count - frame),
                             whole->frames.step};
    const io_range lines =
        io_span(whole->lines.first + line, tl_min(whole->piece_lines, whole->lines.count - line));
    tl_array target = tl_array_range(&whole->target, 0, frame, frames.count);
    target = tl_array_range(&target, 1, line * bytes, lines.count * bytes);
    void *buffer = io_thread_buffer(whole->threads, thread);
    TL_TRY(io_read(data, frames, lines, buffer ? buffer : target.data, error));
    return buffer ? array_transfer(whole->band->gpu, target,
                                   tl_array_2d(buffer, TL_U8, frames.count, target.shape[1]), error)
                  : TL_OK;
}

/* The stored bytes of some of the band's views, which count as in band_first_view(), and rows. */
static tl_array stored_part(const row_band *band, io_range views, io_range rows) {
    const tl_array all = stored_rows(band, rows);
    return band->input->is_sinograms
               ? all
               : tl_array_range(&all, 0, views.first - band_first_view(band), views.count);
}

/* Of sinograms, all the band's views are read. */
static tl_status read_part(const row_band *band, io_range views, io_range rows,
                           const io_threads *threads, tl_error *error) {
    const scan *input = band->input;
    if (rows.count <= 0 || views.count <= 0)
        return TL_OK;
    const int64_t step = band->views.step;
    const io_range frames = {band->views.first + (views.first - band_first_view(band)) * step,
                             views.count, step};
    block whole = {band, threads, frames, rows, .target = stored_part(band, views, rows)};
    if (input->is_sinograms) {
        whole.frames = rows;
        whole.lines = io_span(band->views.first, views_read(band));
    }
    const int64_t fitting = tl_max(threads->piece_bytes / io_row_bytes(input->data.stack), 1);
    const int64_t even = tl_ceil_div(whole.frames.count, threads->count);
    const bool has_gaps = !threads->gpu && whole.target.strides[0] != whole.target.shape[1];
    whole.piece_lines = threads->gpu ? tl_min(fitting, whole.lines.count) : whole.lines.count;
    whole.piece_frames = has_gaps ? 1 : tl_min(tl_max(fitting / whole.lines.count, 1), even);
    return io_threads_run(threads, input->data.stack->is_concurrent,
                          tl_ceil_div(whole.frames.count, whole.piece_frames) *
                              tl_ceil_div(whole.lines.count, whole.piece_lines),
                          read_piece, &whole, error);
}

/* One flat or dark of a band: the mean of some frames, made a few rows at a time. */
typedef struct mean {
    const row_band *band;
    io_stack *stack;
    io_range frames, rows;
    int64_t index, piece_rows;
    bool is_dark;
} mean;

static int64_t count_usable(const mean *field) {
    int64_t count = 0;
    for (int64_t i = 0; i < field->frames.count; i++)
        count += !scan_frame_is_odd(field->band->input, field->is_dark, field->frames.first + i);
    return count;
}

/* A series of nothing but odd flats takes the nearest that are not. */
static void reach_usable(mean *field) {
    const int64_t total = scan_field_frames(field->band->input, field->stack);
    while (!count_usable(field)) {
        const int64_t first = tl_max(field->frames.first - 1, 0);
        field->frames =
            io_span(first, tl_min(field->frames.first + field->frames.count + 1, total) - first);
    }
}

static tl_status average_piece(void *user, int64_t piece, int thread, tl_error *error) {
    (void)thread;
    const mean *field = user;
    const row_band *band = field->band;
    const int64_t skipped = piece * field->piece_rows, columns = band->input->columns;
    const io_range rows = io_span(field->rows.first + skipped,
                                  tl_min(field->piece_rows, field->rows.count - skipped));
    const int64_t pixels = rows.count * columns;
    char *place = band->memory + field_offset(band, field->index) +
                  4 * (rows.first - band->rows.first) * columns;
    tl_status status;
    float *means;
    TL_STEP(field_mean_of_rows(scan_field_source(band->input, field->is_dark), field->frames, rows,
                               &means, error));
    status = array_transfer(band->gpu, array_on(band->gpu, tl_array_1d(place, TL_F32, pixels)),
                            tl_array_1d(means, TL_F32, pixels), error);
done:
    free(means);
    return status;
}

static tl_status average_fields(const row_band *band, io_range rows, const io_threads *threads,
                                tl_error *error) {
    const scan *input = band->input;
    const int64_t flats = flats_in(band), *starts = input->series.starts;
    const int64_t piece_rows =
        tl_min(FIELD_PIXELS / input->columns, tl_ceil_div(rows.count, threads->count));
    for (int64_t index = 0; index <= flats; index++) {
        io_stack *stack = index < flats ? input->flat.frames.stack : input->dark.frames.stack;
        if (!stack)
            continue;
        mean field = {band,
                      stack,
                      index < flats && band->keeps_series
                          ? io_span(starts[index], starts[index + 1] - starts[index])
                          : io_span(0, scan_field_frames(input, stack)),
                      rows,
                      index,
                      io_is_decoded_whole(stack) ? rows.count : tl_max(piece_rows, 1),
                      index == flats};
        reach_usable(&field);
        TL_TRY(io_threads_run(threads, stack->is_concurrent,
                              tl_ceil_div(rows.count, field.piece_rows), average_piece, &field,
                              error));
    }
    float levels[] = {input->flat.level, input->dark.level};
    return array_transfer(band->gpu, array_on(band->gpu, tl_array_1d(band->memory, TL_F32, 2)),
                          tl_array_1d(levels, TL_F32, 2), error);
}

static io_range views_in(const row_band *band) {
    return io_span(band_first_view(band), band->views.count);
}

static int64_t end_of(io_range range) {
    return range.first + range.count;
}

/* Where they do not overlap, it is empty and at the end of `own`. */
static io_range overlap(io_range own, io_range other) {
    const int64_t first = tl_max(own.first, other.first), end = tl_min(end_of(own), end_of(other));
    return first < end ? io_span(first, end - first) : io_span(end_of(own), 0);
}

static tl_status read_samples(const row_band *band, const row_band *before,
                              const io_threads *threads, tl_error *error) {
    const io_range views = views_in(band), rows = band->rows;
    const bool shares =
        before && (!band->input->is_sinograms || (before->views.first == band->views.first &&
                                                  before->views.count == band->views.count));
    if (!shares)
        return read_part(band, views, rows, threads, error);
    const io_range same_views = overlap(views, views_in(before)),
                   same_rows = overlap(rows, before->rows);
    if (same_views.count && same_rows.count)
        TL_TRY(array_transfer(band->gpu, stored_part(band, same_views, same_rows),
                              stored_part(before, same_views, same_rows), error));
    const io_range rest[][2] = {
        {views, io_span(rows.first, same_rows.first - rows.first)},
        {views, io_span(end_of(same_rows), end_of(rows) - end_of(same_rows))},
        {io_span(views.first, same_views.first - views.first), same_rows},
        {io_span(end_of(same_views), end_of(views) - end_of(same_views)), same_rows}};
    for (int i = 0; i < TL_COUNT(rest); i++)
        TL_TRY(read_part(band, rest[i][0], rest[i][1], threads, error));
    return TL_OK;
}

tl_status band_fill(row_band *band, io_range rows, const row_band *before,
                    const io_threads *threads, tl_error *error) {
    band->rows = rows;
    tl_status status = is_in_place(band) ? TL_OK : read_samples(band, before, threads, error);
    if (status == TL_OK)
        status = average_fields(band, rows, threads, error);
    if (status != TL_OK)
        band->rows.count = 0;
    return status;
}

tl_status band_fill_rows(const row_band *band, io_range rows, const io_threads *threads,
                         tl_error *error) {
    if (!is_in_place(band))
        TL_TRY(read_part(band, views_in(band), rows, threads, error));
    return average_fields(band, rows, threads, error);
}

/* Some rows of an array over the band, turned round if the columns are flipped. */
static tl_array part_of(const row_band *band, tl_array whole, io_range rows) {
    const int64_t columns = band->input->columns;
    tl_array part =
        tl_array_range(&whole, whole.ndim - 2, rows.first - band->rows.first, rows.count);
    if (band->input->flips)
        part = array_picked(&part, whole.ndim - 1, columns - 1, columns, -1);
    return array_on(band->gpu, part);
}

/* On the host a level is the scan's own, which may be settled after the band is filled. */
static tl_array field_of(const row_band *band, bool is_dark, io_range rows) {
    const scan *input = band->input;
    const scan_field *field = is_dark ? &input->dark : &input->flat;
    const int64_t flats = flats_in(band);
    char *means = band->memory + field_offset(band, is_dark ? flats : 0);
    if (field->frames.stack)
        return part_of(band,
                       band->keeps_series && !is_dark
                           ? tl_array_3d(means, TL_F32, flats, band->capacity, input->columns)
                           : tl_array_2d(means, TL_F32, band->capacity, input->columns),
                       rows);
    float *level = band->gpu ? (float *)band->memory + is_dark : (float *)&field->level;
    const tl_array even = {.data = level, .ndim = 2, .shape = {rows.count, input->columns}};
    return field->has_level ? array_on(band->gpu, even) : (tl_array){0};
}

static tl_array projections_of(const row_band *band) {
    const scan *input = band->input;
    const io_range views = band->views;
    if (is_in_place(band)) {
        const tl_array used = array_picked(&input->array, 0, views.first, views.count, views.step);
        return tl_array_range(&used, 1, band->rows.first, band->rows.count);
    }
    tl_array whole = tl_array_3d(band->memory + ALIGNMENT, input->data.stack->type, views.count,
                                 band->rows.count, input->columns);
    if (input->is_sinograms) {
        whole.strides[0] = views.step * input->columns;
        whole.strides[1] = views_read(band) * input->columns;
    }
    return whole;
}

tl_ct_samples band_samples(const row_band *band, io_range rows) {
    tl_ct_samples samples = tl_ct_samples_default();
    memcpy(samples.hardening, band->input->hardening, sizeof samples.hardening);
    samples.least_signal = band->input->findings.least_signal;
    samples.projections = part_of(band, projections_of(band), rows);
    samples.flat = field_of(band, false, rows);
    samples.dark = field_of(band, true, rows);
    return samples;
}
