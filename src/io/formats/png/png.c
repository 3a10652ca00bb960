/* Reading a gray PNG file as one frame, with its values as they are stored. */
#include "io/format.h"
#include "io/formats/png/write.h"
#include "io/metadata.h"
#include <png.h>
#include <string.h>

/* A PNG can only be decoded from its top, so each read starts a decoder of its own. */
typedef struct decoder {
    const char *path;
    tl_error *error;
    FILE *stream;
    png_structp png;
    png_infop info;
    png_bytep lines;
    int passes;
    int64_t stored_bytes; /* of all pixels, before they are compressed */
} decoder;

static void on_error(png_structp png, png_const_charp message) {
    const decoder *reading = png_get_error_ptr(png);
    tl_describe(reading->error, TL_ERROR_DATA,
                "%s is a truncated or damaged PNG file (%s)" IO_COPY_AGAIN, reading->path, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static tl_status start_decoder(decoder *reading) {
    reading->stream = fopen(reading->path, "rbe");
    if (!reading->stream)
        return IO_CANNOT_READ(reading->path, reading->error);
    reading->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reading, on_error, on_warning);
    reading->info = png_create_info_struct(reading->png);
    if (!reading->info)
        return TL_FAIL(reading->error, TL_ERROR_MEMORY, "out of memory for %s", reading->path);
    png_structp png = reading->png;
    if (setjmp(png_jmpbuf(png)))
        return TL_ERROR_DATA;
    png_init_io(png, reading->stream);
    png_read_info(png, reading->info);
    reading->stored_bytes = tl_times(png_get_image_height(png, reading->info),
                                     (int64_t)png_get_rowbytes(png, reading->info));
    if (png_get_color_type(png, reading->info) == PNG_COLOR_TYPE_PALETTE)
        png_set_palette_to_rgb(png);
    png_set_packing(png);
    png_set_strip_alpha(png);
    if (!IO_HOST_IS_BIG_ENDIAN)
        png_set_swap(png);
    reading->passes = png_set_interlace_handling(png);
    png_read_update_info(png, reading->info);
    return TL_OK;
}

static void end_decoder(decoder *reading) {
    png_destroy_read_struct(&reading->png, &reading->info, NULL);
    if (reading->stream)
        fclose(reading->stream);
    free(reading->lines);
}

static tl_status describe_frame(const decoder *reading, io_stack *stack) {
    const int64_t shape[] = {png_get_image_height(reading->png, reading->info),
                             png_get_image_width(reading->png, reading->info)};
    const tl_type type = png_get_bit_depth(reading->png, reading->info) == 16 ? TL_U16 : TL_U8;
    return io_stack_shape(stack, type, 2, shape, reading->error);
}

/* The passes of an interlaced image each add to every part of it, so all its lines are kept. */
static int64_t kept_bytes(const decoder *reading, const io_stack *stack) {
    return tl_times(reading->passes > 1 ? stack->rows : 1,
                    (int64_t)png_get_rowbytes(reading->png, reading->info));
}

static tl_status decode_rows(const decoder *reading, const io_stack *stack, io_range rows,
                             char *out) {
    const int channels = png_get_channels(reading->png, reading->info);
    const int64_t size = (int64_t)tl_type_size(stack->type), row_bytes = io_row_bytes(stack);
    for (int pass = 1; pass <= reading->passes; pass++) {
        const bool is_final = pass == reading->passes;
        for (int64_t row = 0; row < (is_final ? rows.first + rows.count : stack->rows); row++) {
            png_bytep line =
                reading->lines + (reading->passes > 1 ? row * channels * row_bytes : 0);
            png_read_row(reading->png, line, NULL);
            for (int channel = 0; is_final && row >= rows.first && channel < channels; channel++)
                if (!io_take_channel(channel, (char *)line + channel * size, channels, size,
                                     stack->columns, out + (row - rows.first) * row_bytes))
                    return TL_FAIL(reading->error, TL_ERROR_DATA, IO_COLOR_MESSAGE, stack->path);
        }
    }
    return TL_OK;
}

static tl_status decode_guarded(const decoder *reading, const io_stack *stack, io_range rows,
                                char *out) {
    if (setjmp(png_jmpbuf(reading->png)))
        return TL_ERROR_DATA;
    return decode_rows(reading, stack, rows, out);
}

static tl_status read_png(io_stack *stack, io_range frames, io_range rows, void *out,
                          tl_error *error) {
    (void)frames;
    tl_status status;
    decoder reading = {.path = stack->path, .error = error};
    io_stack now = *stack;
    TL_STEP(start_decoder(&reading));
    TL_STEP(describe_frame(&reading, &now));
    if (!io_frames_match(&now, stack))
        TL_STEP(TL_FAIL(error, TL_ERROR_DATA, IO_CHANGED_MESSAGE, stack->path));
    TL_STEP(TL_NEW(reading.lines, kept_bytes(&reading, stack), stack->path, error));
    TL_STEP(decode_guarded(&reading, stack, rows, out));
done:
    end_decoder(&reading);
    return status;
}

static tl_status open_png(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    decoder reading = {.path = source->path, .error = error};
    TL_STEP(io_stack_new(sizeof(io_stack), source->path, read_png, NULL, &file->data, error));
    TL_STEP(start_decoder(&reading));
    TL_STEP(
        io_expect_size(source->path, source->size, reading.stored_bytes / IO_DEFLATE_RATIO, error));
    TL_STEP(describe_frame(&reading, file->data));
    file->data->scratch_bytes = kept_bytes(&reading, file->data) + TL_MIB;
    file->data->decoded = (io_block){1, file->data->rows};
    file->data->is_concurrent = true;
    png_textp texts;
    const int count = png_get_text(reading.png, reading.info, &texts, NULL);
    for (int i = 0; i < count && !file->metadata; i++)
        if (strcmp(texts[i].key, IO_METADATA_KEY) == 0)
            io_take_metadata(file, source->path, texts[i].text);
done:
    end_decoder(&reading);
    return status;
}

static bool recognizes(const io_source *source) {
    return IO_STARTS_WITH(source, "\x89PNG\r\n\x1a\n");
}

const io_format io_png_format = {
    .name = "PNG",
    .extensions = {".png"},
    .recognizes = recognizes,
    .open = open_png,
    .is_image = true,
    .is_reentrant = true,
    .writer = &io_png_writer,
};
