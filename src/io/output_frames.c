/* The frames of a format that keeps them as one run of bytes: room for them, and writing them. */
#include "io/output.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t all_bytes(const io_output *output) {
    return output->spec.frames * output->frame_bytes;
}

static bool has_room(const io_output *output) {
    struct stat facts;
    return fstat(output->descriptor, &facts) == 0 &&
           facts.st_size >= output->data_offset + all_bytes(output);
}

/* A full disk then shows before the work instead of after it, where the file system can reserve. */
tl_status io_reserve_frames(io_output *output, tl_error *error) {
    const int64_t bytes = all_bytes(output);
    if (!bytes)
        return TL_OK;
    if (fallocate(output->descriptor, 0, output->data_offset, bytes) != 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return IO_CANNOT_WRITE(output->path, errno, error);
    if (!has_room(output) && ftruncate(output->descriptor, output->data_offset + bytes) != 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    return TL_OK;
}

tl_status io_expect_frames(io_output *output, tl_error *error) {
    return has_room(output) ? TL_OK : IO_LOST_FRAMES(output->temporary_path, "is cut short", error);
}

tl_status io_write_contiguous(io_output *output, int64_t first, const void *frames, int64_t count,
                              tl_error *error) {
    return io_write_at(output, output->data_offset + first * output->frame_bytes, frames,
                       count * output->frame_bytes, error);
}
