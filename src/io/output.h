/* What a format's writer is given. Every format but PNG keeps the frames as one run of bytes, so
 * its writer only lays out what surrounds them. */
#ifndef TL_IO_OUTPUT_H
#define TL_IO_OUTPUT_H

#include "io/bytes.h"
#include "io/words.h"
#include "io/writer.h"

typedef tl_status io_output_step(io_output *output, tl_error *error);

struct io_output {
    io_output_spec spec; /* its pointers hold only while io_create() runs */
    char *path, *temporary_path;
    int descriptor;
    char *metadata;
    int64_t frame_bytes, frames_written;
    int64_t data_offset; /* set by the format's start function */
    void *picture;       /* the middle frame, for a format that shows only that */

    bool is_open_ended; /* `spec.frames` is then 0 until the commit */
    io_output_step *end;
    int64_t file, dataset; /* HDF5's identifiers, while its dataset grows; else 0 */
};

/* Opens the temporary file. The caller closes `*output`, also after a failure. */
tl_status io_output_begin(const char *path, const io_output_spec *spec, io_output **output,
                          tl_error *error);

/* Gives the temporary file its name. */
io_output_step io_output_finish;

/* The axes of the array, with one for the channels of RGBA. Gives their number. */
int io_output_shape(const io_output_spec *spec, int64_t shape[TL_MAX_DIMS]);

/* Each writes everything but the frames. The first two may run again with more frames. */
io_output_step io_start_npy, io_start_tiff, io_start_hdf5;

/* An HDF5 dataset of open length cannot be one run of bytes. Ending accepts any output. */
tl_status io_append_hdf5(io_output *output, const void *frames, int64_t count, tl_error *error);
io_output_step io_end_hdf5;

/* Writes the whole file from `output->picture`. */
tl_status io_write_png(io_output *output, tl_error *error);

tl_status io_write_at(const io_output *output, int64_t offset, const void *data, int64_t bytes,
                      tl_error *error);

/* Describes the system's error number `cause`, after a failure to write `path`. */
void io_describe_write_failure(const char *path, int cause, tl_error *error);
#define IO_CANNOT_WRITE(path, cause, error) \
    (io_describe_write_failure(path, cause, error), TL_ERROR_FILE)

#endif
