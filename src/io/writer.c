/* Choosing the output format, and putting the frames where it keeps them. */
#include "io/metadata.h"
#include "io/output.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

typedef struct output_format {
    const char *extension;
    io_output_step *start;
    io_output_step *end; /* once an open count of frames is known */
    io_output_traits traits;
} output_format;

static const output_format formats[] = {
    {".tif", io_start_tiff, io_start_tiff, {0}},
    {".tiff", io_start_tiff, io_start_tiff, {0}},
    {".h5", io_start_hdf5, io_end_hdf5, {.holds_scan = true}},
    {".hdf5", io_start_hdf5, io_end_hdf5, {.holds_scan = true}},
    {".npy", io_start_npy, io_start_npy, {0}},
    {".png", NULL, NULL, {.is_picture = true}},
};

static tl_status check_output(const char *path, bool replace, const output_format **format,
                              tl_error *error) {
    *format = NULL;
    for (int i = 0; i < TL_COUNT(formats); i++)
        if (io_has_extension(path, formats[i].extension))
            *format = &formats[i];
    if (!*format)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s does not name an output format; end it in .tif, .h5, .npy or .png",
                       path);
    return io_text_check(path, replace, error);
}

tl_status io_output_check(const char *path, bool replace, io_output_traits *traits,
                          tl_error *error) {
    const output_format *format;
    TL_TRY(check_output(path, replace, &format, error));
    if (traits)
        *traits = format->traits;
    return TL_OK;
}

/* A full disk then shows before the work instead of after it, where the file system can reserve. */
static tl_status reserve_frames(const io_output *output, tl_error *error) {
    const int64_t bytes = output->spec.frames * output->frame_bytes;
    if (bytes && fallocate(output->descriptor, 0, output->data_offset, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return IO_CANNOT_WRITE(output->path, errno, error);
    return TL_OK;
}

static int64_t pixel_bytes(const io_output_spec *spec) {
    return (int64_t)tl_type_size(spec->type) * (spec->is_complex ? 2 : spec->is_rgba ? 4 : 1);
}

static tl_status check_spec(const char *path, const io_output_spec *spec, bool is_picture,
                            tl_error *error) {
    if (spec->is_complex && is_picture)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "%s is a picture, which cannot hold complex numbers; write .npy, .h5 or .tif", path);
    const int64_t count =
        tl_times3(spec->frames == -1 ? 1 : spec->frames, spec->rows, spec->columns);
    const bool has_shape = spec->ndim == 3 || (spec->frames == 1 && spec->ndim == 2) ||
                           (spec->frames == 1 && spec->ndim == 1 && spec->rows == 1);
    const bool has_type = (spec->type == TL_F32 && !spec->is_rgba) ||
                          (spec->type == TL_U8 && !spec->is_complex) ||
                          (spec->type == TL_U16 && !spec->is_rgba && !spec->is_complex);
    if (count > 0 && tl_times(count, pixel_bytes(spec)) < TL_TOO_LARGE &&
        tl_max(spec->rows, spec->columns) <= INT32_MAX && has_shape && has_type)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%s cannot hold %" PRId64 " x %" PRId64 " x %" PRId64
                   " values of that type; check the size",
                   path, spec->frames, spec->rows, spec->columns);
}

int io_output_shape(const io_output_spec *spec, int64_t shape[TL_MAX_DIMS]) {
    const int64_t all[] = {spec->frames, spec->rows, spec->columns, 4};
    const int ndim = spec->ndim + spec->is_rgba;
    memcpy(shape, all + 3 - spec->ndim, ndim * sizeof *shape);
    return ndim;
}

tl_status io_create(const char *path, const io_output_spec *spec, io_output **output,
                    tl_error *error) {
    tl_status status;
    const output_format *format;
    io_output *made = NULL;
    *output = NULL;
    TL_TRY(check_output(path, spec->replace, &format, error));
    TL_TRY(check_spec(path, spec, format->traits.is_picture, error));
    TL_STEP(io_output_begin(path, spec, &made, error));
    made->is_open_ended = spec->frames < 0;
    made->end = format->end;
    made->spec.frames = tl_max(spec->frames, 0);
    made->frame_bytes = tl_times3(spec->rows, spec->columns, pixel_bytes(spec));
    TL_STEP(io_metadata_text(path, spec->metadata, &made->metadata, error));
    if (format->traits.is_picture) {
        made->picture = tl_calloc(1, made->frame_bytes, path, error);
        TL_STEP(made->picture ? TL_OK : TL_ERROR_MEMORY);
    } else {
        TL_STEP(format->start(made, error));
        TL_STEP(reserve_frames(made, error));
    }
    *output = made;
    made = NULL;
done:
    io_output_close(made);
    return status;
}

tl_status io_write(io_output *output, const void *frames, int64_t count, tl_error *error) {
    const int64_t first = output->frames_written, middle = output->spec.frames / 2;
    const int64_t frame_bytes = output->frame_bytes;
    if (count < 0 || (!output->is_open_ended && count > output->spec.frames - first))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has room for only %" PRId64 " frames",
                       output->path, output->spec.frames);
    if (output->dataset)
        TL_TRY(io_append_hdf5(output, frames, count, error));
    else if (!output->picture)
        TL_TRY(io_write_at(output, output->data_offset + first * frame_bytes, frames,
                           count * frame_bytes, error));
    else if (middle >= first && middle < first + count)
        memcpy(output->picture, (const char *)frames + (middle - first) * frame_bytes, frame_bytes);
    output->frames_written += count;
    return TL_OK;
}

tl_status io_commit(io_output *output, tl_error *error) {
    if (output->is_open_ended)
        output->spec.frames = tl_max(output->frames_written, 1);
    if (output->frames_written != output->spec.frames)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s was given only %" PRId64 " of its %" PRId64 " frames", output->path,
                       output->frames_written, output->spec.frames);
    if (output->picture)
        TL_TRY(io_write_png(output, error));
    else if (output->is_open_ended)
        TL_TRY(output->end(output, error));
    return io_output_finish(output, error);
}
