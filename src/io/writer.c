/* Choosing the output format, and giving the temporary file its name once it is complete. */
#include "io/metadata.h"
#include "io/output.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct output_format {
    const char *extension;
    tl_status (*start)(io_output *output, tl_error *error);
    io_output_traits traits;
} output_format;

static const output_format formats[] = {
    {".tif", io_start_tiff, {0}},
    {".tiff", io_start_tiff, {0}},
    {".h5", io_start_hdf5, {.holds_scan = true}},
    {".hdf5", io_start_hdf5, {.holds_scan = true}},
    {".npy", io_start_npy, {0}},
    {".png", NULL, {.is_picture = true}},
};

void io_describe_write_failure(const char *path, int cause, tl_error *error) {
    const char *remedy = "check the folder and its permissions";
    if (cause == ENOSPC || cause == EDQUOT)
        remedy = "free some space, or write to another disk";
    else if (cause == EFBIG)
        remedy = "raise the file size limit (ulimit -f), or write to another disk";
    else if (cause == ENOENT)
        remedy = "create its folder first";
    tl_describe(error, TL_ERROR_FILE, "cannot write %s: %s; %s", path, strerror(cause), remedy);
}

tl_status io_write_at(const io_output *output, int64_t offset, const void *data, int64_t bytes,
                      tl_error *error) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t written =
            pwrite(output->descriptor, (const char *)data + done, bytes - done, offset + done);
        if (written < 0 && errno != EINTR)
            return IO_CANNOT_WRITE(output->path, errno, error);
        done += tl_max(written, 0);
    }
    return TL_OK;
}

/* Up to and including the last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static tl_status check_target(const char *path, bool replace, tl_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? TL_OK : IO_CANNOT_WRITE(path, errno, error);
    if (!S_ISREG(facts.st_mode))
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%s is a folder or a device, not a file; choose another name", path);
    if (!replace)
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%s exists already; give --force to replace it, or choose another name",
                       path);
    return TL_OK;
}

static tl_status check_output(const char *path, bool replace, const output_format **format,
                              tl_error *error) {
    const char *extension = strrchr(path, '.');
    *format = NULL;
    for (int i = 0; extension && i < TL_COUNT(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            *format = &formats[i];
    if (!*format)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s does not name an output format; end it in .tif, .h5, .npy or .png",
                       path);
    TL_TRY(check_target(path, replace, error));
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return access(folder, W_OK | X_OK) == 0 ? TL_OK : IO_CANNOT_WRITE(path, errno, error);
}

tl_status io_output_check(const char *path, bool replace, io_output_traits *traits,
                          tl_error *error) {
    const output_format *format;
    TL_TRY(check_output(path, replace, &format, error));
    if (traits)
        *traits = format->traits;
    return TL_OK;
}

/* Not mkstemp(), whose files only their owner may read. */
static tl_status open_temporary(io_output *output, tl_error *error) {
    char name[PATH_MAX + 64];
    for (int attempt = 0; output->descriptor < 0; attempt++) {
        snprintf(name, sizeof name, "%.*s.tomolith-%d-%d.part", folder_length(output->path),
                 output->path, (int)getpid(), attempt);
        output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->descriptor < 0 && errno != EEXIST)
            return IO_CANNOT_WRITE(output->path, errno, error);
    }
    output->temporary_path = strdup(name);
    if (output->temporary_path)
        return TL_OK;
    unlink(name);
    return IO_CANNOT_WRITE(output->path, ENOMEM, error);
}

/* A full disk then shows before the work instead of after it, where the file system can reserve. */
static tl_status reserve_frames(const io_output *output, tl_error *error) {
    const int64_t bytes = output->spec.frames * output->frame_bytes;
    if (fallocate(output->descriptor, 0, output->data_offset, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return IO_CANNOT_WRITE(output->path, errno, error);
    return TL_OK;
}

static tl_status check_spec(const char *path, const io_output_spec *spec, tl_error *error) {
    const int64_t count = tl_times3(spec->frames, spec->rows, spec->columns);
    if (count > 0 && tl_times(count, sizeof(float)) < TL_TOO_LARGE &&
        tl_max(spec->rows, spec->columns) <= INT32_MAX &&
        (spec->ndim == 3 || (spec->ndim == 2 && spec->frames == 1)) &&
        (spec->type == TL_F32 || spec->type == TL_U16 || spec->type == TL_U8))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%s cannot hold %" PRId64 " x %" PRId64 " x %" PRId64
                   " values of that type; check the size",
                   path, spec->frames, spec->rows, spec->columns);
}

tl_status io_create(const char *path, const io_output_spec *spec, io_output **output,
                    tl_error *error) {
    tl_status status;
    const output_format *format;
    io_output *made = NULL;
    *output = NULL;
    TL_TRY(check_output(path, spec->replace, &format, error));
    TL_TRY(check_spec(path, spec, error));
    /* Passing the file size limit must be an error, not the end of the process. */
    signal(SIGXFSZ, SIG_IGN);
    TL_TRY(TL_NEW(made, 1, path, error));
    made->spec = *spec;
    made->descriptor = -1;
    made->frame_bytes = tl_times3(spec->rows, spec->columns, (int64_t)tl_type_size(spec->type));
    made->path = strdup(path);
    if (!made->path)
        TL_STEP(IO_CANNOT_WRITE(path, ENOMEM, error));
    TL_STEP(io_metadata_text(path, spec->metadata, &made->metadata, error));
    TL_STEP(open_temporary(made, error));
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
    if (count < 0 || count > output->spec.frames - first)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has room for only %" PRId64 " frames",
                       output->path, output->spec.frames);
    if (!output->picture)
        TL_TRY(io_write_at(output, output->data_offset + first * frame_bytes, frames,
                           count * frame_bytes, error));
    else if (middle >= first && middle < first + count)
        memcpy(output->picture, (const char *)frames + (middle - first) * frame_bytes, frame_bytes);
    output->frames_written += count;
    return TL_OK;
}

tl_status io_commit(io_output *output, tl_error *error) {
    if (output->frames_written != output->spec.frames)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s was given only %" PRId64 " of its %" PRId64 " frames", output->path,
                       output->frames_written, output->spec.frames);
    if (output->picture)
        TL_TRY(io_write_png(output, error));
    /* Network file systems report a full disk only now. */
    const int closed = close(output->descriptor);
    output->descriptor = -1;
    if (closed != 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    /* Another job may have taken the name meanwhile. */
    TL_TRY(check_target(output->path, output->spec.replace, error));
    if (rename(output->temporary_path, output->path) != 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    free(output->temporary_path);
    output->temporary_path = NULL;
    return TL_OK;
}

void io_output_close(io_output *output) {
    if (!output)
        return;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary_path)
        unlink(output->temporary_path);
    free(output->temporary_path);
    free(output->path);
    free(output->metadata);
    free(output->picture);
    free(output);
}
