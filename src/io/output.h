/* What a format's writer is given. Every format but PNG keeps the frames as one run of bytes, so
 * its writer only lays out what surrounds them. */
#ifndef TL_IO_OUTPUT_H
#define TL_IO_OUTPUT_H

#include "io/bytes.h"
#include "io/writer.h"

struct io_output {
    io_output_spec spec; /* its pointers hold only while io_create() runs */
    char *path, *temporary_path;
    int descriptor;
    char *metadata;
    int64_t frame_bytes, frames_written;
    int64_t data_offset; /* set by the format's start function */
    void *picture;       /* the middle frame, for a format that shows only that */
};

/* Each writes everything but the frames. */
tl_status io_start_npy(io_output *output, tl_error *error);
tl_status io_start_tiff(io_output *output, tl_error *error);
tl_status io_start_hdf5(io_output *output, tl_error *error);

/* Writes the whole file from `output->picture`. */
tl_status io_write_png(io_output *output, tl_error *error);

tl_status io_write_at(const io_output *output, int64_t offset, const void *data, int64_t bytes,
                      tl_error *error);

/* Describes the system's error number `cause`, after a failure to write `path`. */
void io_describe_write_failure(const char *path, int cause, tl_error *error);
#define IO_CANNOT_WRITE(path, cause, error) \
    (io_describe_write_failure(path, cause, error), TL_ERROR_FILE)

#endif
