/* Choosing the output format, and putting the frames where it keeps them. */
#include "io/sink.h"
#include "io/metadata.h"
#include "io/registry.h"
#include "io/sink/folder.h"
#include "io/sink/frames.h"
#include <inttypes.h>
#include <signal.h>

void io_prepare_process(void) {
    /* Passing the file size limit must be an error, not the end of the process. */
    signal(SIGXFSZ, SIG_IGN);
    for (const io_format *const *format = io_formats; *format; format++)
        if ((*format)->writer && (*format)->writer->prepare_process)
            (*format)->writer->prepare_process();
}

static bool is_written(const io_format *format) {
    return format->writer != NULL;
}

static bool holds_any_array(const io_format *format) {
    return format->writer && !format->writer->traits.is_picture && !format->is_folder;
}

static const io_writer *find_writer(const char *path) {
    const io_format *format = path ? io_format_named(io_formats, path) : NULL;
    return format ? format->writer : NULL;
}

io_output_traits io_traits_of(const char *path) {
    const io_writer *writer = find_writer(path);
    return writer ? writer->traits : (io_output_traits){0};
}

io_path io_output_companion(const char *path) {
    return io_frames_name(path, find_writer(path));
}

const char *io_output_extension(const char *path) {
    const io_format *format = io_format_named(io_formats, path);
    const char *end = path + strlen(path);
    for (int i = 0; format && i < TL_COUNT(format->extensions) && format->extensions[i]; i++)
        if (io_has_extension(path, format->extensions[i]))
            return end - strlen(format->extensions[i]);
    return end;
}

int64_t io_output_bytes(const char *path, int64_t frames, int64_t rows, int64_t columns) {
    const io_writer *writer = find_writer(path);
    return writer && writer->memory ? writer->memory(frames, rows, columns) : 0;
}

static tl_status check_output(const char *path, bool replace, const io_writer **writer,
                              tl_error *error) {
    io_format_list list;
    *writer = find_writer(path);
    TL_TRY(io_expect_built(path, error));
    if (!*writer)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.700s does not name an output format; end it in %s", path,
                       io_format_extensions(io_formats, is_written, &list));
    if ((*writer)->is_member)
        return io_folder_check(path, (*writer)->is_member, replace, error);
    TL_TRY(io_text_check(path, replace, error));
    return (*writer)->frames_extension
               ? io_text_check(io_frames_name(path, *writer).text, replace, error)
               : TL_OK;
}

tl_status io_output_check(const char *path, bool replace, io_output_traits *traits,
                          tl_error *error) {
    const io_writer *writer;
    TL_TRY(check_output(path, replace, &writer, error));
    if (traits)
        *traits = writer->traits;
    return TL_OK;
}

static tl_status check_spec(const char *path, const io_output_spec *spec, bool is_picture,
                            tl_error *error) {
    io_format_list list;
    if (spec->is_complex && is_picture)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.700s is a picture, which cannot hold complex numbers; write %s", path,
                       io_format_extensions(io_formats, holds_any_array, &list));
    const int64_t bytes = tl_times(spec->frames == -1 ? 1 : spec->frames, io_frame_bytes(spec));
    const bool has_shape = spec->ndim == 3 || (spec->frames == 1 && spec->ndim == 2) ||
                           (spec->frames == 1 && spec->ndim == 1 && spec->rows == 1);
    const bool has_type =
        (spec->type == TL_F32 && !spec->is_rgba) || (spec->type == TL_U8 && !spec->is_complex) ||
        ((spec->type == TL_U16 || spec->type == TL_I16) && !spec->is_rgba && !spec->is_complex);
    if (bytes > 0 && bytes < TL_TOO_LARGE && tl_max(spec->rows, spec->columns) <= INT32_MAX &&
        has_shape && has_type)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%s cannot hold %" PRId64 " x %" PRId64 " x %" PRId64
                   " values of that type; check the size",
                   path, spec->frames, spec->rows, spec->columns);
}

/* With a `data_offset` of 0 or more, the output is there already. */
static tl_status open_output(const char *path, const io_output_spec *spec, int64_t data_offset,
                             io_output **output, tl_error *error) {
    tl_status status;
    const io_writer *writer;
    io_output *made = NULL;
    const bool joins = data_offset >= 0;
    *output = NULL;
    TL_TRY(check_output(path, spec->replace, &writer, error));
    TL_TRY(check_spec(path, spec, writer->traits.is_picture, error));
    TL_STEP(io_output_begin(path, spec, writer, joins, &made, error));
    made->is_open_ended = spec->frames < 0;
    made->spec.frames = tl_max(spec->frames, 0);
    made->frame_bytes = io_frame_bytes(spec);
    made->data_offset = tl_max(data_offset, 0);
    snprintf(made->mark, sizeof made->mark, "%s", joins && spec->mark ? spec->mark : "");
    made->scale = io_scale_of(spec->metadata);
    made->placement = io_placement_of(spec->metadata);
    TL_STEP(io_metadata_text(path, spec, &made->metadata, error));
    if (writer->traits.is_picture) {
        made->picture = tl_calloc(1, made->frame_bytes, path, error);
        TL_STEP(made->picture ? TL_OK : TL_ERROR_MEMORY);
    } else if (writer->is_member) {
        TL_STEP(writer->start ? writer->start(made, error) : TL_OK);
    } else if (joins) {
        TL_STEP(io_expect_frames(made, error));
    } else {
        TL_STEP(writer->start(made, error));
        TL_STEP(io_reserve_frames(made, error));
    }
    *output = made;
    made = NULL;
done:
    io_output_close(made);
    return status;
}

tl_status io_create(const char *path, const io_output_spec *spec, io_output **output,
                    tl_error *error) {
    return open_output(path, spec, -1, output, error);
}

tl_status io_join(const char *path, const io_output_spec *spec, int64_t data_offset,
                  io_output **output, tl_error *error) {
    return open_output(path, spec, tl_max(data_offset, 0), output, error);
}

io_layout io_output_layout(const io_output *output) {
    return (io_layout){output->data_offset, output->frame_bytes, tl_max(output->grain, 1)};
}

tl_status io_write_frames(io_output *output, int64_t first, const void *frames, int64_t count,
                          tl_error *error) {
    const int64_t middle = output->spec.frames / 2, frame_bytes = output->frame_bytes;
    if (count < 0 || first < 0 ||
        (output->is_open_ended ? first != output->frames_written
                               : count > output->spec.frames - first))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has room for only %" PRId64 " frames",
                       output->path, output->spec.frames);
    io_frames_step *put = output->writer->write ? output->writer->write : io_write_contiguous;
    if (!output->picture)
        TL_TRY(put(output, first, frames, count, error));
    else if (middle >= first && middle < first + count)
        memcpy(output->picture, (const char *)frames + (middle - first) * frame_bytes, frame_bytes);
    if (output->is_open_ended)
        output->frames_written += count;
    return TL_OK;
}

tl_status io_write(io_output *output, const void *frames, int64_t count, tl_error *error) {
    const int64_t first = output->frames_written;
    TL_TRY(io_write_frames(output, first, frames, count, error));
    output->frames_written = first + count;
    return TL_OK;
}

tl_status io_seal(io_output *output, tl_error *error) {
    if (output->is_open_ended)
        output->spec.frames = output->frames_written;
    if (output->writer->end && (output->picture || output->is_folder || output->is_open_ended))
        TL_TRY(output->writer->end(output, error));
    if (output->writer->finish) {
        TL_TRY(io_begin_second_file(output, error));
        TL_TRY(output->writer->finish(output, error));
    }
    return io_leave(output, error);
}

tl_status io_take_name(io_output *output, tl_error *error) {
    if (!output->is_folder)
        return io_file_take_name(output, error);
    TL_TRY(io_folder_take_name(output, error));
    output->is_kept = true;
    return TL_OK;
}

tl_status io_commit(io_output *output, tl_error *error) {
    const int64_t frames =
        output->is_open_ended ? tl_max(output->frames_written, 1) : output->spec.frames;
    if (output->frames_written != frames)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s was given only %" PRId64 " of its %" PRId64 " frames", output->path,
                       output->frames_written, frames);
    TL_TRY(io_seal(output, error));
    return io_take_name(output, error);
}
