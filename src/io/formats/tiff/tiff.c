/* Reading the pages of one TIFF file as a stack. */
#include "io/format.h"
#include "io/formats/tiff/description.h"
#include "io/formats/tiff/write.h"
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define MIXED_MESSAGE                                                                          \
    "%s has planes without a directory, and also pages of another kind; save it again as one " \
    "stack"

/* Each page's offset is kept, so that no page is reached by walking the others. */
typedef struct page_place {
    int64_t directory;
    int64_t pixels; /* where they lie plain and in one piece; else 0 */
} page_place;

/* Each read opens the file for itself, so threads share nothing and a folder holds no file open. */
typedef struct tiff_stack {
    io_stack stack;
    tiff_handle unopened;
    bool needs_libtiff, lacks_directories, is_offset;
    io_encoding encoding; /* of the first page */
    page_place *places;
    int64_t room; /* for so many places */
} tiff_stack;

static tl_status decode_page(const tiff_stack *pages, int descriptor, int64_t frame, io_range rows,
                             char *out, tl_error *error) {
    const io_stack *stack = &pages->stack;
    tl_status status;
    tiff_page page;
    tiff_handle handle = pages->unopened;
    handle.descriptor = descriptor;
    TL_TRY(tiff_open_page(&handle, pages->places[frame].directory, error));
    TL_STEP(tiff_describe_page(&handle, &page, error));
    if (page.rows != stack->rows || page.columns != stack->columns ||
        page.encoding.type != pages->encoding.type)
        TL_STEP(TL_FAIL(error, TL_ERROR_DATA, IO_CHANGED_MESSAGE, stack->path));
    status = tiff_read_rows(&handle, &page, rows, out, error);
done:
    TIFFClose(handle.tiff);
    return status;
}

static tl_status read_page(const tiff_stack *pages, int descriptor, int64_t frame, io_range rows,
                           char *out, tl_error *error) {
    const int64_t count = rows.count * pages->stack.columns;
    if (pages->needs_libtiff) {
        TL_TRY(decode_page(pages, descriptor, frame, rows, out, error));
    } else {
        const int64_t row_bytes = pages->stack.columns * io_stored_size(pages->encoding);
        TL_TRY(io_read_at(descriptor, pages->stack.path,
                          pages->places[frame].pixels + rows.first * row_bytes,
                          rows.count * row_bytes, out, error));
        io_decode(pages->encoding, out, count);
    }
    if (pages->is_offset)
        io_flip_signs(TL_I16, out, count);
    return TL_OK;
}

static tl_status read_pages(io_stack *stack, io_range frames, io_range rows, void *out,
                            tl_error *error) {
    const tiff_stack *pages = (tiff_stack *)stack;
    tl_status status = TL_OK;
    int descriptor;
    TL_TRY(io_reopen(stack->path, pages->unopened.size, &descriptor, error));
    for (int64_t i = 0; i < frames.count; i++)
        TL_STEP(read_page(pages, descriptor, frames.first + i * frames.step, rows,
                          (char *)out + i * rows.count * io_row_bytes(stack), error));
done:
    close(descriptor);
    return status;
}

static void close_pages(io_stack *stack) {
    free(((tiff_stack *)stack)->places);
}

static tl_status make_room(tiff_stack *pages, int64_t count, tl_error *error) {
    if (count <= pages->room)
        return TL_OK;
    const int64_t room = tl_max(count, 2 * pages->room);
    page_place *places = reallocarray(pages->places, room, sizeof *places);
    if (!places)
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the pages of %s",
                       pages->stack.path);
    pages->places = places;
    pages->room = room;
    return TL_OK;
}

static int64_t plane_bytes(const tiff_stack *pages) {
    return pages->stack.rows * pages->stack.columns * io_stored_size(pages->encoding);
}

/* Adds planes that lie behind the last page and have no directory of their own. */
static tl_status add_following_planes(tiff_stack *pages, int64_t count, tl_error *error) {
    io_stack *stack = &pages->stack;
    const int64_t bytes = plane_bytes(pages), first = pages->places[stack->frames - 1].pixels;
    if (count > TIFF_MOST_PLANES - stack->frames)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has more than the limit of %d planes; split it", stack->path,
                       TIFF_MOST_PLANES);
    TL_TRY(io_expect_size(stack->path, pages->unopened.size, first + tl_times(count + 1, bytes),
                          error));
    TL_TRY(make_room(pages, stack->frames + count, error));
    for (int64_t plane = 1; plane <= count; plane++)
        pages->places[stack->frames++] = (page_place){.pixels = first + plane * bytes};
    pages->lacks_directories = true;
    return TL_OK;
}

static tl_status add_page(tiff_stack *pages, const tiff_handle *handle, io_file *file,
                          tl_error *error) {
    io_stack *stack = &pages->stack;
    tiff_page page;
    int64_t scratch_bytes, following;
    TL_TRY(tiff_describe_page(handle, &page, error));
    TL_TRY(tiff_check_blocks(handle, &page, &scratch_bytes, error));
    if (!stack->frames)
        file->is_complex = page.is_complex;
    TL_TRY(io_stack_append(stack, "the next page", page.encoding.type,
                           (int64_t[]){1, page.rows, page.columns}, error));
    stack->scratch_bytes = tl_max(stack->scratch_bytes, scratch_bytes);
    /* libtiff reads a block whole even where it is not compressed. */
    if (!page.is_plain)
        stack->decoded = (io_block){1, tl_max(stack->decoded.rows, page.block_rows)};
    TL_TRY(make_room(pages, stack->frames, error));
    page_place *places = pages->places;
    places[stack->frames - 1] =
        (page_place){(int64_t)TIFFCurrentDirOffset(handle->tiff), tiff_plain_offset(handle, &page)};
    if (stack->frames == 1)
        pages->encoding = page.encoding;
    pages->needs_libtiff |=
        !places[stack->frames - 1].pixels || page.encoding.half != pages->encoding.half;
    TL_TRY(tiff_count_following(handle, &page, &following, error));
    if (pages->needs_libtiff && (following || pages->lacks_directories))
        return TL_FAIL(error, TL_ERROR_DATA, MIXED_MESSAGE, stack->path);
    return following ? add_following_planes(pages, following, error) : TL_OK;
}

static tl_status list_pages(tiff_stack *pages, const tiff_handle *handle, io_file *file,
                            tl_error *error) {
    TIFF *tiff = handle->tiff;
    int thumbnails = 0;
    for (;;) {
        uint32_t kind = 0;
        TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
        const bool is_last = TIFFLastDirectory(tiff);
        if (kind & FILETYPE_REDUCEDIMAGE && (pages->stack.frames || !is_last))
            thumbnails++;
        else
            TL_TRY(add_page(pages, handle, file, error));
        if (is_last)
            break;
        if (!TIFFReadDirectory(tiff))
            return TIFF_DAMAGED(handle, error);
    }
    if (thumbnails)
        io_note(file, "passed over %d reduced-resolution page(s) in %s", thumbnails,
                pages->stack.path);
    if (!pages->needs_libtiff)
        pages->stack.scratch_bytes = 0;
    return TL_OK;
}

/* ImageJ and MetaMorph announce a number of planes, and may give only the first a directory. */
static tl_status add_announced_planes(tiff_stack *pages, int64_t planes, tl_error *error) {
    const io_stack *stack = &pages->stack;
    if (planes <= stack->frames) {
        const int64_t end = pages->places->pixels + tl_times(planes, plane_bytes(pages));
        const bool hides_planes = planes > 1 && planes < stack->frames && pages->places->pixels &&
                                  pages->places[1].pixels >= end;
        return hides_planes ? TL_FAIL(error, TL_ERROR_DATA, MIXED_MESSAGE, stack->path) : TL_OK;
    }
    if (stack->frames > 1 || pages->needs_libtiff)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s is truncated: it announces %" PRId64
                       " images and holds %" PRId64 IO_COPY_AGAIN,
                       stack->path, planes, stack->frames);
    return add_following_planes(pages, planes - 1, error);
}

static tl_status keep_one_stack(tiff_stack *pages, const tiff_layout *layout,
                                const io_source *source, io_file *file, tl_error *error) {
    io_stack *stack = &pages->stack;
    tl_status status;
    int64_t *chosen = NULL, shape[] = {stack->frames, stack->rows, stack->columns};
    page_place *all = pages->places;
    pages->places = NULL;
    pages->room = 0;
    TL_STEP(TL_NEW(chosen, stack->frames, stack->path, error));
    TL_STEP(tiff_choose_pages(layout, source, file, chosen, &shape[0], error));
    TL_STEP(make_room(pages, shape[0], error));
    for (int64_t frame = 0; frame < shape[0]; frame++)
        pages->places[frame] = all[chosen[frame]];
    const int ndim = shape[0] > 1 ? 3 : 2;
    status = io_stack_shape(stack, stack->type, ndim, shape + 3 - ndim, error);
done:
    free(chosen);
    free(all);
    return status;
}

static tl_status open_tiff(const io_source *source, io_file *file, tl_error *error) {
    TL_TRY(io_stack_new(sizeof(tiff_stack), source->path, read_pages, close_pages, &file->data,
                        error));
    tiff_stack *pages = (tiff_stack *)file->data;
    pages->stack.is_concurrent = true;
    pages->unopened = (tiff_handle){.path = pages->stack.path,
                                    .descriptor = source->descriptor,
                                    .size = source->size,
                                    .takes_complex = source->hints.takes_complex};
    tl_status status;
    tiff_description described;
    tiff_handle handle = pages->unopened;
    TL_TRY(tiff_open_page(&handle, 0, error));
    TL_STEP(tiff_read_description(&handle, file, &described, error));
    pages->unopened.is_imagej = handle.is_imagej;
    TL_STEP(list_pages(pages, &handle, file, error));
    TL_STEP(add_announced_planes(pages, described.planes, error));
    TL_STEP(keep_one_stack(pages, &described.layout, source, file, error));
    pages->is_offset = described.is_offset && pages->stack.type == TL_U16;
    if (pages->is_offset)
        pages->stack.type = TL_I16;
    if (described.scale.slope != 0)
        status = io_state_scale(file, described.scale, error);
done:
    free(described.layout.runs);
    TIFFClose(handle.tiff);
    return status;
}

static bool recognizes(const io_source *source) {
    return IO_STARTS_WITH(source, "II*\0") || IO_STARTS_WITH(source, "MM\0*") ||
           IO_STARTS_WITH(source, "II+\0") || IO_STARTS_WITH(source, "MM\0+");
}

const io_format io_tiff_format = {
    .name = "TIFF",
    .extensions = {".tif", ".tiff"},
    .recognizes = recognizes,
    .open = open_tiff,
    .is_image = true,
    .is_reentrant = true,
    .writer = &io_tiff_writer,
};
