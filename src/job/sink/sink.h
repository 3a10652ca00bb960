/* Where a job's frames go: into the files of --output and --preview, into the caller's array, or
 * into both. checkpoint.h says which calls all ranks make together. */
#ifndef TL_JOB_SINK_H
#define TL_JOB_SINK_H

#include "job/checkpoint/checkpoint.h"

/* A sink with only `work` and `spec` set keeps nothing, and shares its frames evenly among ranks.
 */
typedef struct sink {
    const job *work;
    io_output_spec spec;
    checkpoint *files; /* NULL without any */
    tl_array array;    /* [frame][row][value] of the frames from `first`; absent without `data` */
    int64_t first;
    frame_run share;
    /* For a series: the volume that its frames begin with, and whether it has no other. */
    int64_t first_volume;
    bool is_one_volume;
    bool is_part;   /* of another sink, as sink_part() gives it */
    int64_t offset; /* of its frames among that one's */
} sink;

/* The shape of a spec's frames, with a last axis for the parts of complex or RGBA pixels. */
tl_array frames_of(const io_output_spec *spec);

/* The same elements as three axes, with the parts of each pixel among the columns. Fails unless
 * `frames` has the shape of some of the spec's frames. */
tl_status fold_frames(const io_output_spec *spec, const tl_array *frames, tl_array *folded,
                      tl_error *error);

/* Has the frames from `first` go into `frames`, which may be NULL, until the next such call. */
tl_status sink_attach(sink *output, const tl_array *frames, int64_t first, tl_error *error);

/* The frames that this rank has to make, as checkpoint_share() gives them. */
tl_status sink_share(sink *output, int64_t unit, const frame_run **runs, int64_t *count,
                     tl_error *error);

/* A sink of so many `frames` from `first` on, which count from 0, and of which `share` is to be
 * made.
 */
sink sink_part(const sink *whole, int64_t first, int64_t frames, frame_run share);

/* The place in the caller's array where contiguous frames can be made by `gpu`, or by the host if
 * that is NULL, with no need to write them afterwards. NULL if there is none. */
void *sink_place(const sink *output, frame_run frames, const tl_context *gpu);

/* Writes contiguous frames from the host. Several threads may do so at once, in any order, unless
 * the count of frames is open. */
tl_status sink_write(const sink *output, frame_run frames, const void *values, tl_error *error);

/* Records written frames for --resume, as checkpoint_record() does. */
tl_status sink_record(const sink *output, frame_run frames, const counters *counts,
                      tl_error *error);

#endif
