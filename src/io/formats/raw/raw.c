/* Headerless raw data, whose shape and type the user gives. */
#include "io/format.h"
#include <inttypes.h>

static tl_status open_raw(const io_source *source, io_file *file, tl_error *error) {
    io_hints own = source->hints;
    const io_hints *hints = &own;
    const int64_t header_bytes = tl_times(hints->header_bytes, 1);
    int64_t bytes = (int64_t)tl_type_size(hints->type);
    for (int axis = 0; axis < tl_min(hints->ndim, 3); axis++)
        bytes = tl_times(bytes, hints->shape[axis]);
    file->growth = (io_growth){hints->shape[0], .is_fixed = true};
    const int64_t frame_bytes = tl_max(bytes / tl_max(hints->shape[0], 1), 1);
    if (hints->is_growing && hints->ndim == 3 && source->size >= header_bytes + frame_bytes &&
        source->size < header_bytes + bytes)
        own.shape[0] = (source->size - header_bytes) / frame_bytes;
    else if (header_bytes + bytes != source->size)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s has %" PRId64 " bytes, but that shape of %s with a header of %" PRId64
                       " bytes takes %s%" PRId64 "; check --shape, --type and --header",
                       source->path, source->size, tl_type_name(hints->type), hints->header_bytes,
                       bytes == TL_TOO_LARGE ? "more than " : "", header_bytes + bytes);
    const io_encoding encoding = {.type = hints->type,
                                  .swapped = hints->big_endian != IO_HOST_IS_BIG_ENDIAN};
    return io_raw_stack(source->path, header_bytes, encoding, hints->ndim, hints->shape,
                        &file->data, error);
}

static bool recognizes(const io_source *source) {
    return source->hints.ndim > 0;
}

const io_format io_raw_format = {
    .name = "raw",
    .recognizes = recognizes,
    .open = open_raw,
};
