/* An output is whole or absent: a temporary file gets its name only once it is complete. */
#include "io/sink/output.h"
#include "io/paths.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

io_grid io_output_grid(const io_output *output) {
    const io_output_spec *spec = &output->spec;
    return io_grid_of(&output->placement,
                      (int64_t[]){io_volume_frames(spec), spec->rows, spec->columns},
                      spec->spacing_mm);
}

tl_status io_write_at(const io_output *output, int64_t offset, const void *data, int64_t bytes,
                      tl_error *error) {
    return io_put_at(output->descriptor, offset, data, bytes)
               ? TL_OK
               : IO_CANNOT_WRITE(output->path, errno, error);
}

static tl_status check_target(const char *path, bool replace, tl_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? TL_OK : IO_CANNOT_WRITE(path, errno, error);
    if (!S_ISREG(facts.st_mode))
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%s is a folder or a device, not a file; choose another name", path);
    return replace ? TL_OK : IO_EXISTS(path, error);
}

tl_status io_text_check(const char *path, bool replace, tl_error *error) {
    TL_TRY(check_target(path, replace, error));
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", io_folder_length(path), path);
    return access(folder, W_OK | X_OK) == 0 ? TL_OK : IO_CANNOT_WRITE(path, errno, error);
}

/* Not mkstemp(), whose files only their owner may read. */
static tl_status open_temporary(io_output *output, tl_error *error) {
    char name[PATH_MAX + 64];
    for (int attempt = 0;; attempt++) {
        snprintf(name, sizeof name, "%.*s.tomolith-%d-%d.part", io_folder_length(output->path),
                 output->path, (int)getpid(), attempt);
        if (!output->is_folder)
            output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output->is_folder ? mkdir(name, 0777) == 0 : output->descriptor >= 0)
            break;
        if (errno != EEXIST)
            return IO_CANNOT_WRITE(output->path, errno, error);
    }
    output->temporary_path = strdup(name);
    if (output->temporary_path)
        return TL_OK;
    remove(name);
    return IO_CANNOT_WRITE(output->path, ENOMEM, error);
}

static tl_status open_named(io_output *output, bool joins, tl_error *error) {
    const char *name = output->spec.temporary;
    output->is_kept = true;
    output->temporary_path = strdup(name);
    if (!output->temporary_path)
        return IO_CANNOT_WRITE(output->path, ENOMEM, error);
    if (!output->is_folder)
        output->descriptor =
            open(name, O_WRONLY | O_CLOEXEC | (joins ? 0 : O_CREAT | O_TRUNC), 0666);
    const bool is_open = !output->is_folder ? output->descriptor >= 0
                         : joins            ? access(name, W_OK | X_OK) == 0
                                            : mkdir(name, 0777) == 0;
    if (!is_open && joins && errno == ENOENT)
        return IO_LOST_FRAMES(name, "is missing", error);
    return is_open ? TL_OK : IO_CANNOT_WRITE(output->path, errno, error);
}

tl_status io_output_begin(const char *path, const io_output_spec *spec, const io_writer *writer,
                          bool joins, io_output **output, tl_error *error) {
    TL_TRY(TL_NEW(*output, 1, path, error));
    **output = (io_output){.spec = *spec,
                           .descriptor = -1,
                           .path = strndup(path, io_name_length(path)),
                           .writer = writer,
                           .is_joined = joins,
                           .is_folder = writer && writer->is_member};
    if (!(*output)->path)
        return IO_CANNOT_WRITE(path, ENOMEM, error);
    return spec->temporary ? open_named(*output, joins, error) : open_temporary(*output, error);
}

tl_status io_sync(const io_output *output, tl_error *error) {
    if (!output->is_folder)
        return fdatasync(output->descriptor) == 0 ? TL_OK
                                                  : IO_CANNOT_WRITE(output->path, errno, error);
    const int folder = open(output->temporary_path, O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    const int cause = syncfs(folder) == 0 ? 0 : errno;
    close(folder);
    return cause ? IO_CANNOT_WRITE(output->path, cause, error) : TL_OK;
}

tl_status io_leave(io_output *output, tl_error *error) {
    /* Network file systems report a full disk only now. */
    const int closed = output->descriptor < 0 ? 0 : close(output->descriptor);
    output->descriptor = -1;
    return closed == 0 ? TL_OK : IO_CANNOT_WRITE(output->path, errno, error);
}

tl_status io_begin_second_file(io_output *output, tl_error *error) {
    char *name;
    TL_TRY(io_leave(output, error));
    if (asprintf(&name, "%s.final", output->temporary_path) < 0)
        return IO_CANNOT_WRITE(output->path, ENOMEM, error);
    output->frames_path = output->temporary_path;
    output->temporary_path = name;
    output->descriptor = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return output->descriptor < 0 ? IO_CANNOT_WRITE(output->path, errno, error) : TL_OK;
}

io_path io_frames_name(const char *path, const io_writer *writer) {
    io_path name = {""};
    if (writer && writer->frames_extension)
        snprintf(name.text, sizeof name.text, "%.*s%s", (int)(strrchr(path, '.') - path), path,
                 writer->frames_extension);
    return name;
}

tl_status io_file_take_name(io_output *output, tl_error *error) {
    /* Another job may have taken the name meanwhile. */
    TL_TRY(check_target(output->path, output->spec.replace, error));
    const io_path frames = io_frames_name(output->path, output->writer);
    TL_TRY(check_target(frames.text, output->spec.replace, error));
    if ((*frames.text && rename(output->frames_path, frames.text) != 0) ||
        rename(output->temporary_path, output->path) != 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    if (output->frames_path && !*frames.text)
        unlink(output->frames_path);
    output->is_kept = true;
    return TL_OK;
}

void io_output_close(io_output *output) {
    if (!output)
        return;
    if (output->writer && output->writer->release)
        output->writer->release(output);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary_path && !output->is_kept)
        io_remove_tree(output->temporary_path);
    if (output->frames_path && !output->is_kept)
        unlink(output->frames_path);
    free(output->frames_path);
    free(output->temporary_path);
    free(output->path);
    free(output->metadata);
    free(output->picture);
    free(output->state);
    free(output);
}

tl_status io_write_text(const char *path, const char *text, bool replace, tl_error *error) {
    tl_status status;
    io_output *output = NULL;
    TL_STEP(io_text_check(path, replace, error));
    TL_STEP(
        io_output_begin(path, &(io_output_spec){.replace = replace}, NULL, false, &output, error));
    TL_STEP(io_write_at(output, 0, text, (int64_t)strlen(text), error));
    TL_STEP(io_leave(output, error));
    TL_STEP(io_file_take_name(output, error));
done:
    io_output_close(output);
    return status;
}
