/* Writing one frame as an 8-bit PNG, through a window that outliers do not widen. */
#include "io/formats/png/write.h"
#include "core/element.h"
#include "io/formats/png/strips.h"
#include "io/metadata.h"
#include <errno.h>
#include <math.h>
#include <png.h>

/* The window is judged from a sample of the values. */
enum { MAX_SAMPLES = 1 << 18 };

typedef struct encoder {
    const io_output *output;
    png_strips strips;
    int64_t offset;
    tl_status status;
    tl_error *error;
} encoder;

/* Looks at every `stride`th pixel, and keeps every `step`th usable one. False unless all were
 * usable and differ enough. */
static bool sample_window(const io_output *output, int64_t stride, int64_t step, float *samples,
                          double window[2]) {
    const int64_t pixels = output->spec.rows * output->spec.columns;
    float lowest = INFINITY, highest = -INFINITY;
    int64_t count = 0, usable = 0;
    for (int64_t i = 0; i < pixels; i += stride) {
        const float value = tl_element(output->picture, output->spec.type, i);
        if (!io_is_shown(&output->spec, value))
            continue;
        lowest = value < lowest ? value : lowest;
        highest = value > highest ? value : highest;
        if (usable++ == count * step)
            samples[count++] = value;
    }
    io_picture_window(&output->spec, samples, count, window);
    if (window[0] != window[1] || !count)
        return usable == tl_ceil_div(pixels, stride);
    /* A small object in an even background would be clipped away as outliers, so the full range is
     * used then. */
    window[0] = lowest;
    window[1] = highest;
    return false;
}

static tl_status choose_window(const io_output *output, double window[2], tl_error *error) {
    const int64_t step = tl_ceil_div(output->spec.rows * output->spec.columns, MAX_SAMPLES);
    float *samples;
    TL_TRY(TL_NEW(samples, MAX_SAMPLES, output->path, error));
    if (step == 1 || !sample_window(output, step, 1, samples, window))
        sample_window(output, 1, step, samples, window);
    free(samples);
    return TL_OK;
}

static void on_error(png_structp png, png_const_charp message) {
    encoder *writing = png_get_error_ptr(png);
    if (writing->status == TL_OK)
        writing->status = TL_FAIL(writing->error, TL_ERROR_FILE,
                                  "cannot write %s as PNG (%s); write .tif instead",
                                  writing->output->path, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libpng's */
static void on_bytes(png_structp png, png_bytep bytes, size_t count) {
    encoder *writing = png_get_io_ptr(png);
    writing->status =
        io_write_at(writing->output, writing->offset, bytes, (int64_t)count, writing->error);
    writing->offset += (int64_t)count;
    if (writing->status != TL_OK)
        png_longjmp(png, 1);
}

static void on_flush(png_structp png) {
    (void)png;
}

static void encode(encoder *writing, png_structp png, png_infop info) {
    const io_output *output = writing->output;
    const io_output_spec *spec = &output->spec;
    char window[64];
    snprintf(window, sizeof window, "%.9g:%.9g", writing->strips.window[0],
             writing->strips.window[1]);
    const png_text texts[] = {
        {.compression = PNG_TEXT_COMPRESSION_NONE,
         .key = IO_METADATA_KEY,
         .text = output->metadata},
        {.compression = PNG_TEXT_COMPRESSION_NONE, .key = "window", .text = window}};
    png_set_write_fn(png, writing, on_bytes, on_flush);
    png_set_IHDR(png, info, spec->columns, spec->rows, 8,
                 spec->is_rgba ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info, texts, TL_COUNT(texts));
    png_write_info(png, info);
    for (png_strips *strips = &writing->strips; strips->next_row < spec->rows;) {
        writing->status = png_strips_make(strips, writing->error);
        if (writing->status != TL_OK)
            return;
        for (const png_strip *made = strips->made; made < strips->made + strips->count; made++)
            png_write_chunk(png, (png_const_bytep) "IDAT", made->packed,
                            (size_t)made->packed_bytes);
    }
    png_write_chunk(png, (png_const_bytep) "IEND", NULL, 0);
}

static tl_status encode_guarded(encoder *writing, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)) == 0)
        encode(writing, png, info);
    return writing->status;
}

static tl_status write_picture(io_output *output, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    encoder writing = {output, {output, .window = {0, 255}}, .error = error};
    if (spec->type != TL_U8 && spec->has_window) {
        writing.strips.window[0] = spec->black;
        writing.strips.window[1] = spec->white;
    } else if (spec->type != TL_U8) {
        TL_TRY(choose_window(output, writing.strips.window, error));
    }
    TL_TRY(png_strips_open(&writing.strips, error));
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, &writing, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const tl_status status =
        info ? encode_guarded(&writing, png, info) : IO_CANNOT_WRITE(output->path, ENOMEM, error);
    png_destroy_write_struct(&png, &info);
    free(writing.strips.memory);
    return status;
}

const io_writer io_png_writer = {.end = write_picture, .traits.is_picture = true};
