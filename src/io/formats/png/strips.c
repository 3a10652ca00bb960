/* Turning a strip's values into gray levels, filtering its lines, and deflating them. */
#include "io/formats/png/strips.h"
#include "core/element.h"
#include "core/parallel.h"
#include "io/sink/deflate.h"
#include <errno.h>
#include <png.h>
#include <zlib.h>

enum { STRIP_BYTES = 64 << 10, HEADER_BYTES = 2, CHECKSUM_BYTES = 4 };

static int64_t pixel_bytes(const io_output_spec *spec) {
    return spec->is_rgba ? 4 : 1;
}

/* A line starts with the number of its filter. */
static int64_t line_bytes(const io_output_spec *spec) {
    return 1 + spec->columns * pixel_bytes(spec);
}

static int64_t strip_rows(const io_output_spec *spec) {
    return tl_min(tl_ceil_div(STRIP_BYTES, line_bytes(spec)), spec->rows);
}

/* For a strip's lines, and then their packed form. */
static int64_t strip_room(const io_output_spec *spec) {
    const int64_t bytes = strip_rows(spec) * line_bytes(spec);
    return bytes + HEADER_BYTES + IO_DEFLATED_BYTES(bytes) + CHECKSUM_BYTES;
}

static int64_t strips_at_once(const io_output_spec *spec, int64_t rows) {
    return tl_min(tl_min(tl_max(2 * (int64_t)spec->threads, 1), PNG_MOST_STRIPS),
                  tl_ceil_div(rows, strip_rows(spec)));
}

tl_status png_strips_open(png_strips *strips, tl_error *error) {
    const io_output_spec *spec = &strips->output->spec;
    strips->checksum = (uint32_t)adler32(0, NULL, 0);
    return TL_NEW(strips->memory, strips_at_once(spec, spec->rows) * strip_room(spec),
                  strips->output->path, error);
}

static void filter_line(const png_strips *strips, int64_t row, unsigned char *line) {
    const io_output *output = strips->output;
    const int64_t count = line_bytes(&output->spec) - 1, step = pixel_bytes(&output->spec);
    const double black = strips->window[0], width = strips->window[1] - black;
    *line++ = PNG_FILTER_VALUE_SUB;
    for (int64_t i = 0; i < count; i++) {
        const double value = tl_element(output->picture, output->spec.type, row * count + i);
        const double gray = 255 * (value - black) / width + 0.5;
        line[i] = gray >= 255 ? 255 : gray > 0 ? (unsigned char)gray : 0; /* NaN is black */
    }
    for (int64_t i = count - 1; i >= step; i--)
        line[i] = (unsigned char)(line[i] - line[i - step]);
}

/* Measured pictures have few repeats, so zlib's search for them gains little for its time. */
static void make_strip(void *context, int64_t index, int thread) {
    (void)thread;
    png_strips *strips = context;
    const io_output_spec *spec = &strips->output->spec;
    const int64_t first = strips->next_row + index * strip_rows(spec);
    const int64_t rows = tl_min(strip_rows(spec), spec->rows - first);
    unsigned char *plain = strips->memory + index * strip_room(spec);
    for (int64_t row = 0; row < rows; row++)
        filter_line(strips, first + row, plain + row * line_bytes(spec));
    png_strip *made = &strips->made[index];
    made->bytes = rows * line_bytes(spec);
    made->packed = plain + made->bytes + HEADER_BYTES;
    made->packed_bytes = io_deflate_block(plain, made->bytes, spec->is_rgba ? Z_FILTERED : Z_RLE,
                                          first + rows == spec->rows, made->packed);
    made->checksum = (uint32_t)adler32(1, plain, (uInt)made->bytes);
}

tl_status png_strips_make(png_strips *strips, tl_error *error) {
    const io_output_spec *spec = &strips->output->spec;
    strips->count = strips_at_once(spec, spec->rows - strips->next_row);
    tl_parallel_in_order(spec->threads, strips->count, make_strip, strips);
    png_strip *first = strips->made, *last = first + strips->count - 1;
    for (const png_strip *made = first; made <= last; made++) {
        if (!made->packed_bytes)
            return IO_CANNOT_WRITE(strips->output->path, ENOMEM, error);
        strips->checksum = (uint32_t)adler32_combine(strips->checksum, made->checksum, made->bytes);
    }
    if (!strips->next_row) { /* deflate with a window of 32 KiB */
        first->packed = memcpy(first->packed - HEADER_BYTES, (char[]){0x78, 0x01}, HEADER_BYTES);
        first->packed_bytes += HEADER_BYTES;
    }
    strips->next_row += strips->count * strip_rows(spec);
    if (strips->next_row >= spec->rows) {
        png_save_uint_32(last->packed + last->packed_bytes, strips->checksum);
        last->packed_bytes += CHECKSUM_BYTES;
    }
    return TL_OK;
}
