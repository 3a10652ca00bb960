/* An output in the making, and the functions by which a format writes it. */
#ifndef TL_IO_SINK_OUTPUT_H
#define TL_IO_SINK_OUTPUT_H

#include "io/bytes.h"
#include "io/paths.h"
#include "io/sink/spec.h"

typedef struct io_output io_output;
typedef tl_status io_output_step(io_output *output, tl_error *error);
typedef tl_status io_frames_step(io_output *output, int64_t first, const void *frames,
                                 int64_t count, tl_error *error);

/* Whether a format's writer made this entry, `depth` levels inside its folder. */
typedef bool io_member_test(const char *path, int depth, bool is_folder);

/* Most formats keep the frames as one run of bytes. Their writers have only `start` and `end`. */
typedef struct io_writer {
    /* Writes everything but the frames, and sets `data_offset`. */
    io_output_step *start;
    /* Runs after the last frame: for a picture or a folder always, and else if the count of frames
     * was open. */
    io_output_step *end;
    /* Runs last, and writes a second file that gets the output's name. The frames are then at
     * `frames_path`. They are removed, or go beside the output with `frames_extension`. */
    io_output_step *finish;
    const char *frames_extension;
    io_frames_step *write;              /* NULL: the frames follow one another from `data_offset` */
    io_member_test *is_member;          /* only for a format that is a folder */
    void (*release)(io_output *output); /* closes what `state` holds */
    /* The memory that one thread's writing of real values holds; NULL for none. Each further
     * thread may hold twice as much. `frames` may be -1. */
    int64_t (*memory)(int64_t frames, int64_t rows, int64_t columns);
    void (*prepare_process)(void);
    io_output_traits traits;
} io_writer;

struct io_output {
    const io_writer *writer; /* NULL for a plain file */
    io_output_spec spec;     /* its pointers hold only while io_create() runs */
    char *path, *temporary_path, *frames_path;
    int descriptor;
    char *metadata;
    bool is_joined; /* another rank or run began it */
    bool is_mapped; /* its frames are written through mappings */
    bool is_kept;   /* closing leaves the temporary name alone: it is the caller's, or renamed */
    int64_t frame_bytes, frames_written;
    int64_t data_offset; /* set by the format's start function */
    void *picture;       /* the middle frame, for a format that shows only that */

    bool is_open_ended; /* `spec.frames` is then 0 until the commit */
    int64_t grain;      /* set by a format that stores frames only in groups of so many */
    void *state;        /* the format's own, which is freed with the output */

    io_scale scale; /* these two are from the metadata */
    io_placement placement;

    bool is_folder; /* it then has no `descriptor` */

    /* A format's start function may make up a text that all ranks and runs must share, such as the
     * UID of a series. An output that joins has it already. */
    char mark[64];
};

/* Opens the temporary file, or the folder of a writer that makes one. It is new unless it `joins`.
 * `writer` may be NULL. The caller closes `*output`, also after a failure. */
tl_status io_output_begin(const char *path, const io_output_spec *spec, const io_writer *writer,
                          bool joins, io_output **output, tl_error *error);

io_grid io_output_grid(const io_output *output);

tl_status io_write_at(const io_output *output, int64_t offset, const void *data, int64_t bytes,
                      tl_error *error);

/* Goes on from the file of the frames to the second file of a writer that has `finish`. */
tl_status io_begin_second_file(io_output *output, tl_error *error);

/* Where such a writer keeps the frames of the output `path`; "" if it does not. */
io_path io_frames_name(const char *path, const io_writer *writer);

/* Gives a file, but not a folder, its name. */
tl_status io_file_take_name(io_output *output, tl_error *error);

/* Returns once the frames that this process wrote would outlast a power cut. */
tl_status io_sync(const io_output *output, tl_error *error);

/* Ends this process's writing, so that other machines see it. */
tl_status io_leave(io_output *output, tl_error *error);

/* Frees the output, and removes the temporary file unless it was committed. Accepts NULL. */
void io_output_close(io_output *output);

/* A small text file of any name is also written whole or not at all. */
tl_status io_text_check(const char *path, bool replace, tl_error *error);
tl_status io_write_text(const char *path, const char *text, bool replace, tl_error *error);

#define IO_EXISTS(path, error)    \
    TL_FAIL(error, TL_ERROR_FILE, \
            "%.900s exists already; give --force to replace it, or choose another name", path)

#endif
