/* Whole jobs, as the command line runs them: from a source to a file or to memory.
 *
 * A job takes the command's flags, chooses from the data what they leave open, and gives the same
 * bits as the command. These calls are in libtomolith-io, and the rules of file.h hold for them.
 *
 * A job stays open, so a program can change a flag and make one slice again. The job then keeps
 * what the change does not bear on: the device, the open file, the axis and the plans. Calls return
 * when their result is complete; they use only the progress function of a tl_call. */
#ifndef TOMOLITH_JOB_H
#define TOMOLITH_JOB_H

#include <tomolith/context.h>
#include <tomolith/solver.h>
#include <tomolith/source.h>

typedef struct tl_job tl_job;

/* Each is the command of that name. */
typedef enum tl_job_kind {
    TL_JOB_CT = 0,
    TL_JOB_OCT = 1,
    TL_JOB_DENOISE = 2,
    TL_JOB_PROJECT = 3
} tl_job_kind;

/* `flags` are names and values in turn, and then NULL: {"rings", "yes", "output", "a.tif", NULL}.
 * It may be NULL. Nothing is read yet. */
TL_API tl_status tl_job_create(tl_job_kind kind, const tl_source *source, const char *const *flags,
                               tl_job **job, tl_error *error);

/* Sets a flag to a value as it would be typed, or with NULL takes the flag back. A flag that may be
 * repeated takes one value a line. After a failure the job is as it was. */
TL_API tl_status tl_job_set(tl_job *job, const char *name, const char *value, tl_error *error);

/* Gives a flag an array in place of the file that it would name, in that file's units. The rules
 * for the arrays of a source hold. A calibration is [2][sample]: the positions, then the phase. */
TL_API tl_status tl_job_set_array(tl_job *job, const char *name, const tl_array *values,
                                  tl_error *error);

/* Makes a function the prior of a CT job, whose method then is "mbir"; NULL takes it back. It is
 * called as solver.h says, on the thread that calls the job, for one slab after another. */
TL_API tl_status tl_job_set_denoiser(tl_job *job, tl_denoiser_fn denoiser, void *user,
                                     tl_error *error);

/* What a job makes. Its texts belong to the job, and last until the next call that changes it. */
typedef struct tl_job_output {
    size_t struct_size;
    /* [frame][row][column], and a last axis of 2 for complex values or of 4 for RGBA. It is
     * contiguous and has no `data`. The frames of a pipe count as -1. */
    tl_array frames;
    int ndim;             /* of the output as a file stores it: 2 for a single picture */
    double spacing_mm[3]; /* between frames, rows and columns; 0 where unknown */
    const char *metadata; /* the JSON object that a file stores */
    int is_complete;      /* "resume" found the output finished; the rest is then 0 */
    /* Above 0 for a whole series: the frames are the slices of so many volumes, one after another.
     * With the flag "time-point" it is 0, and the summary's "volumes" has their number. */
    int64_t volumes;
} tl_job_output;

static inline tl_job_output tl_job_output_default(void) {
    TL_ZEROED(tl_job_output, output);
    return output;
}

/* Reads as much of the source as it takes to settle every setting, and makes the plans. The other
 * calls do this first if need be. `output` and `call` may be NULL. */
TL_API tl_status tl_job_resolve(tl_job *job, tl_job_output *output, const tl_call *call,
                                tl_error *error);

/* Makes the frames from `first_frame`, as many as `frames` holds, which is like the output's but
 * has its own strides and place. With the flag "output" or "preview" the job makes all frames, and
 * `frames` may be NULL.
 *
 * For integer CT output without "range", the first run may widen the range so that no voxel is
 * clamped, so take the slope and intercept from the summary afterwards. If that run asks for only
 * some frames, it first computes them all. Progress starts again from 0 in a second pass. */
TL_API tl_status tl_job_run(tl_job *job, const tl_array *frames, int64_t first_frame,
                            const tl_call *call, tl_error *error);

/* The corrected line integrals from which a CT job reconstructs, into float32 `integrals`,
 * [view][row][column] on the host: all views and columns that are used, of the rows from
 * `first_row`. */
TL_API tl_status tl_job_get_integrals(tl_job *job, const tl_array *integrals, int64_t first_row,
                                      const tl_call *call, tl_error *error);

/* The sizes of a CT job's volume and of its line integrals. */
typedef struct tl_job_extents {
    size_t struct_size;
    int64_t volume[3];    /* slices, lines and columns */
    double spacing_mm[3]; /* between those; 0 where unknown */
    int64_t integrals[3]; /* views, rows and columns */
} tl_job_extents;

static inline tl_job_extents tl_job_extents_default(void) {
    TL_ZEROED(tl_job_extents, extents);
    return extents;
}

/* Inspects a CT scan unless that is done, and makes no plans. The summary then has what was found.
 */
TL_API tl_status tl_job_get_extents(tl_job *job, tl_job_extents *extents, const tl_call *call,
                                    tl_error *error);

/* Prepares a CT job for tuning by eye. It inspects the scan, and sets the flags that place the axis
 * and the detector to what it found, and "object-width" if the object covers the detector's edge.
 * From then on the scan is not inspected again when one number replaces another in those flags,
 * "air-level" or "beam-hardening". The extents may still change with the axis. */
TL_API tl_status tl_job_hold_estimates(tl_job *job, const tl_call *call, tl_error *error);

/* A flag's value as it would be typed, or NULL if it is not set or has an array. It lasts until the
 * flag changes. Of a flag that is repeated, it is the first. */
TL_API const char *tl_job_get_value(const tl_job *job, const char *name);

typedef enum tl_plane_kind {
    TL_PLANE_AXIAL = 0,      /* one slice: [line][column] */
    TL_PLANE_CORONAL = 1,    /* one line of every slice: [slice][column] */
    TL_PLANE_SAGITTAL = 2,   /* one column of every slice: [slice][line] */
    TL_PLANE_PROJECTION = 3, /* the line integrals of one view, before "rings": [row][column] */
    TL_PLANE_SINOGRAM = 4    /* those of one row, with all corrections: [view][column] */
} tl_plane_kind;

typedef struct tl_plane {
    size_t struct_size;
    tl_plane_kind kind;
    int64_t index; /* of the slice, line, column, view or row, whatever the bin */
    /* An axis of n voxels has n / bin pixels, rounded down, but at least one. A pixel of the volume
     * is then about the mean of a cube of voxels, and is made from binned views. 0 means 1. */
    int64_t bin;
    int64_t first_row, first_column; /* of the window, in those pixels */
} tl_plane;

static inline tl_plane tl_plane_default(void) {
    TL_ZEROED(tl_plane, plane);
    return plane;
}

/* Makes a window of one plane of a CT job, into float32 `pixels`, [row][column] on the host. With a
 * bin of 1, they are the values of the whole volume within the job's precision, in 1/mm or as
 * "hounsfield" says. The call writes no file, and ignores "output-type" and "range".
 *
 * The rows of the scan that planes need stay in memory, on the GPU if there is one. Filtered
 * back-projection computes only the window. With a solver, "metal" or sub-scans, whole slices are
 * made, and kept until a flag changes. A call that is cancelled keeps what it has read. */
TL_API tl_status tl_job_get_plane(tl_job *job, const tl_plane *plane, const tl_array *pixels,
                                  const tl_call *call, tl_error *error);

/* How much has come of a source that a job follows. The views of OCT are its B-scans. */
typedef struct tl_job_arrival {
    size_t struct_size;
    int64_t views, expected_views; /* the second is 0 if it is not known */
    int is_complete;               /* the scan has ended */
    int has_changed;               /* what the job made before may be out of date */
} tl_job_arrival;

static inline tl_job_arrival tl_job_arrival_default(void) {
    TL_ZEROED(tl_job_arrival, arrival);
    return arrival;
}

/* For a job with the flag "follow": takes in what has come, and does not wait for more.
 *
 * Until it is first polled, such a job waits in every call for the scan to end. From then on it
 * works on the views that the last poll took in, and only tl_job_resolve() and tl_job_run() with
 * the flag "output" or "preview" wait. With too few views, calls fail with TL_ERROR_DATA. The first
 * views may not show the axis, so do not hold the estimates before the scan is complete. */
TL_API tl_status tl_job_poll(tl_job *job, tl_job_arrival *arrival, tl_error *error);

/* The JSON object that --json prints, as far as the job has come. It lasts until the next call. */
TL_API const char *tl_job_get_summary(tl_job *job);

/* For the progress callback: how many iterations a solver has done on the slices under way, or 0.
 * `residual` gets their |Ax - b| / |b|, and may be NULL. */
TL_API int tl_job_get_iteration(const tl_job *job, double *residual);

/* Accepts NULL. */
TL_API void tl_job_destroy(tl_job *job);

/* One flag of a job, as `--help` shows it. */
typedef struct tl_job_flag {
    size_t struct_size;
    const char *name;
    const char *argument; /* what follows it; NULL for a switch, which takes "yes" or "no" */
    const char *help;
    int names_input; /* it may name a file to read, and so tl_job_set_array() takes it */
    char separator;  /* between the numbers of its value */
} tl_job_flag;

static inline tl_job_flag tl_job_flag_default(void) {
    TL_ZEROED(tl_job_flag, flag);
    return flag;
}

/* The flags of a kind of job, from index 0. Past the last it fails with TL_ERROR_ARGUMENT. */
TL_API tl_status tl_job_get_flag(tl_job_kind kind, int index, tl_job_flag *flag, tl_error *error);

#endif
