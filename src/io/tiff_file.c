/* Reading the pages of one TIFF file as a stack. */
#include "io/format.h"
#include "io/metadata.h"
#include "io/tiff_page.h"
#include <inttypes.h>
#include <string.h>

typedef struct tiff_stack {
    io_stack stack;
    tiff_handle handle;
    json_t *directories; /* each page's offset, so that none is reached by walking the others */
} tiff_stack;

/* Returning 1 keeps libtiff from printing. Warnings come without a handle. */
__attribute__((format(printf, 4, 0))) static int
keep_complaint(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments) {
    (void)tiff, (void)module;
    tiff_handle *handle = user;
    if (handle) {
        vsnprintf(handle->complaint, sizeof handle->complaint, format, arguments);
        handle->complaint[strcspn(handle->complaint, "\n")] = 0;
    }
    return 1;
}

static tl_status open_handle(tiff_handle *handle, tl_error *error) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory while opening %s", handle->path);
    TIFFOpenOptionsSetErrorHandlerExtR(options, keep_complaint, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, keep_complaint, NULL);
    /* No mapping into memory, strips as they are stored, and their offsets loaded on demand. */
    handle->tiff = TIFFOpenExt(handle->path, "rmcO", options);
    TIFFOpenOptionsFree(options);
    return handle->tiff ? TL_OK : TIFF_DAMAGED(handle, error);
}

static tl_status read_pages(io_stack *stack, io_range frames, io_range rows, void *out,
                            tl_error *error) {
    const tiff_stack *pages = (tiff_stack *)stack;
    TIFF *tiff = pages->handle.tiff;
    for (int64_t i = 0; i < frames.count; i++) {
        const uint64_t offset =
            json_integer_value(json_array_get(pages->directories, frames.first + i * frames.step));
        if (TIFFCurrentDirOffset(tiff) != offset && !TIFFSetSubDirectory(tiff, offset))
            return TIFF_DAMAGED(&pages->handle, error);
        tiff_page page;
        TL_TRY(tiff_describe_page(&pages->handle, &page, error));
        if (page.rows != stack->rows || page.columns != stack->columns ||
            page.encoding.type != stack->type)
            return TL_FAIL(error, TL_ERROR_DATA, IO_CHANGED_MESSAGE, stack->path);
        TL_TRY(tiff_read_rows(&pages->handle, &page, rows,
                              (char *)out + i * rows.count * io_row_bytes(stack), error));
    }
    return TL_OK;
}

static void close_pages(io_stack *stack) {
    tiff_stack *pages = (tiff_stack *)stack;
    if (pages->handle.tiff)
        TIFFClose(pages->handle.tiff);
    json_decref(pages->directories);
    free(pages);
}

static tl_status add_page(tiff_stack *pages, io_file *file, tl_error *error) {
    io_stack *stack = &pages->stack;
    tiff_page page;
    int64_t scratch_bytes;
    TL_TRY(tiff_describe_page(&pages->handle, &page, error));
    TL_TRY(tiff_check_blocks(&pages->handle, &page, &scratch_bytes, error));
    if (page.is_complex && !stack->frames)
        io_note(file, IO_COMPLEX_NOTE, stack->path);
    TL_TRY(io_stack_append(stack, "the next page", page.encoding.type,
                           (int64_t[]){1, page.rows, page.columns}, error));
    stack->scratch_bytes = tl_max(stack->scratch_bytes, scratch_bytes);
    /* libtiff reads a block whole even where it is not compressed. */
    if (!page.is_plain)
        stack->decoded = (io_block){1, tl_max(stack->decoded.rows, page.block_rows)};
    const json_int_t offset = (json_int_t)TIFFCurrentDirOffset(pages->handle.tiff);
    if (json_array_append_new(pages->directories, json_integer(offset)) != 0)
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the pages of %s", stack->path);
    return TL_OK;
}

static tl_status list_pages(tiff_stack *pages, io_file *file, tl_error *error) {
    TIFF *tiff = pages->handle.tiff;
    int thumbnails = 0;
    for (;;) {
        uint32_t kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        const bool is_last = TIFFLastDirectory(tiff);
        if (kind & FILETYPE_REDUCEDIMAGE && (pages->stack.frames || !is_last))
            thumbnails++;
        else
            TL_TRY(add_page(pages, file, error));
        if (is_last)
            break;
        if (!TIFFReadDirectory(tiff))
            return TIFF_DAMAGED(&pages->handle, error);
    }
    if (thumbnails)
        io_note(file, "passed over %d reduced-resolution page(s) in %s", thumbnails,
                pages->stack.path);
    /* libtiff and this stack each keep a small record of every page. */
    pages->stack.scratch_bytes += tl_times(pages->stack.frames, 256);
    return TL_OK;
}

static int64_t imagej_count(const char *description, const char *key) {
    const char *line = strstr(description, key);
    return line ? strtoll(line + strlen(key), NULL, 10) : 1;
}

static double imagej_unit_mm(const char *description, const char *key, double otherwise) {
    const char *line = strstr(description, key);
    return line ? io_unit_mm(line + strlen(key)) : otherwise;
}

/* The unit of the columns holds for each axis that does not name its own. */
static void read_spacing(TIFF *tiff, const char *description, double spacing_mm[3]) {
    static const char between_planes[] = "\nspacing=";
    const double unit_mm = imagej_unit_mm(description, "\nunit=", 0);
    const char *line = strstr(description, between_planes);
    float across = 0, down = 0; /* pixels in a unit */
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down);
    if (line)
        spacing_mm[0] = strtod(line + strlen(between_planes), NULL) *
                        imagej_unit_mm(description, "\nzunit=", unit_mm);
    spacing_mm[1] = down > 0 ? imagej_unit_mm(description, "\nyunit=", unit_mm) / down : 0;
    spacing_mm[2] = across > 0 ? unit_mm / across : 0;
}

/* Takes what ImageJ's description says, and gives the number of images that it announces. */
static int64_t read_description(const tiff_handle *handle, io_file *file) {
    static const char metadata_line[] = "\n" IO_METADATA_KEY "=";
    const char *text;
    if (!TIFFGetField(handle->tiff, TIFFTAG_IMAGEDESCRIPTION, &text) ||
        strncmp(text, "ImageJ=", 7) != 0)
        return 1;
    read_spacing(handle->tiff, text, file->spacing_mm);
    const char *metadata = strstr(text, metadata_line);
    if (metadata)
        io_take_metadata(file, handle->path, metadata + strlen(metadata_line));
    const int axes = (imagej_count(text, "\nchannels=") > 1) +
                     (imagej_count(text, "\nslices=") > 1) + (imagej_count(text, "\nframes=") > 1);
    if (axes > 1)
        io_note(file, "%s is an ImageJ hyperstack; all its planes are read as one series",
                handle->path);
    return imagej_count(text, "\nimages=");
}

/* Past 4 GB, ImageJ describes only the first image and lets the others follow it. */
static tl_status open_imagej_planes(int64_t images, io_file *file, tl_error *error) {
    io_stack *first = file->data;
    const tiff_handle *handle = &((tiff_stack *)first)->handle;
    tl_status status;
    tiff_page page;
    TL_STEP(tiff_describe_page(handle, &page, error));
    if (first->frames > 1 || !page.is_plain)
        TL_STEP(TL_FAIL(error, TL_ERROR_DATA,
                        "%s is truncated: it announces %" PRId64
                        " images and holds %" PRId64 IO_COPY_AGAIN,
                        first->path, images, first->frames));
    TL_STEP(io_raw_stack(first->path, (int64_t)TIFFGetStrileOffset(handle->tiff, 0), page.encoding,
                         3, (int64_t[]){images, page.rows, page.columns}, &file->data, error));
done:
    if (file->data != first)
        io_stack_close(&first);
    return status;
}

tl_status io_open_tiff(const io_source *source, io_file *file, tl_error *error) {
    file->format = "TIFF";
    TL_TRY(io_stack_new(sizeof(tiff_stack), source->path, read_pages, close_pages, &file->data,
                        error));
    tiff_stack *pages = (tiff_stack *)file->data;
    pages->handle = (tiff_handle){.path = pages->stack.path,
                                  .size = source->size,
                                  .takes_complex = source->hints.takes_complex};
    pages->directories = json_array();
    TL_TRY(open_handle(&pages->handle, error));
    const int64_t images = read_description(&pages->handle, file);
    TL_TRY(list_pages(pages, file, error));
    return images > pages->stack.frames ? open_imagej_planes(images, file, error) : TL_OK;
}
