/* What an output is to hold, and what a format can hold. */
#ifndef TL_IO_SINK_SPEC_H
#define TL_IO_SINK_SPEC_H

#include "io/placement.h"
#include "io/scan.h"
#include <jansson.h>
#include <tomolith/array.h>

/* Decibels at or below this stand for zero. */
enum { IO_SILENCE_DB = -299 };

typedef struct io_output_spec {
    tl_type type; /* TL_F32, TL_U16, TL_I16 or TL_U8 */
    int ndim;     /* 3; 2 for a single frame; 1 for a single row */
    /* With three dimensions, `frames` may be -1: as many as have been written at the commit. */
    int64_t frames, rows, columns;
    int64_t volumes; /* above 0: the frames are those of so many volumes, along an axis of time */
    double spacing_mm[3]; /* between frames, rows and columns; 0 where unknown */
    /* An object that is stored where the format has room, and comes back as io_file.metadata. */
    const json_t *metadata;
    bool replace; /* an existing file may be replaced */

    /* Each may be NULL. The scan's numbers are stored with the metadata. Its lists, the flats and
     * the darks are stored only by formats whose traits have `holds_scan`. */
    const io_scan *scan;
    const tl_array *flats, *darks; /* contiguous [frame][row][column] */
    int64_t repeats;               /* of an OCT recording: B-scans at each position; else 0 */

    bool is_complex; /* a pixel is two TL_F32: the real part, then the imaginary one */
    bool is_rgba;    /* a pixel is four TL_U8 */

    /* The values that a picture shows as black and white. Without them it picks its own.
     * TL_U8 is always written as it is. */
    bool has_window;
    double black, white;
    bool is_log_scale; /* the values are decibels, so it picks black near the noise floor */
    bool has_silence;  /* they are decibels of any kind, so it passes over silence */
    bool has_air;      /* they are attenuation, so it picks a white that metal does not raise */
    double air;        /* the value of no attenuation */

    bool may_map; /* on a RAM disk, each thread that writes may hold 18 MiB of the file */
    int threads;  /* that may compress; 0 is one */
    /* The name until the commit, on the same file system, if the caller looks after it: what lies
     * there is overwritten, and stays after io_output_close(). */
    const char *temporary;
    const char *mark; /* for io_join(): that of the output which is joined */
} io_output_spec;

typedef struct io_output_traits {
    bool is_picture; /* shows only the middle frame (the first of -1), in 8 bits */
    bool holds_scan; /* stores a scan's lists, flats and darks */
    bool lacks_metadata;
    bool has_time_axis;
    bool compresses_frames; /* as they are written */
    bool is_clinical;       /* holds 16-bit integers, in Hounsfield units where water is known */
} io_output_traits;

/* The frames of one volume, which are all unless the output is a series. */
static inline int64_t io_volume_frames(const io_output_spec *spec) {
    return spec->volumes ? spec->frames / spec->volumes : spec->frames;
}

int64_t io_frame_bytes(const io_output_spec *spec);

/* The axes of the array, with one for time or for the channels of RGBA. Gives their number. */
int io_output_shape(const io_output_spec *spec, int64_t shape[TL_MAX_DIMS]);

/* The values to show as black and white, without a thousandth at each end. It sorts `values`. */
void io_gray_window(float *values, int64_t count, bool is_log_scale, double window[2]);

/* Whether a value counts for the window of a picture of `spec`, and that window for such values. It
 * reorders them. */
bool io_is_shown(const io_output_spec *spec, float value);
void io_picture_window(const io_output_spec *spec, float *values, int64_t count, double window[2]);

/* Describes the system's error number `cause`, after a failure to write `path`. */
void io_describe_write_failure(const char *path, int cause, tl_error *error);
#define IO_CANNOT_WRITE(path, cause, error) \
    (io_describe_write_failure(path, cause, error), TL_ERROR_FILE)
#define IO_LOST_FRAMES(path, fault, error)                        \
    TL_FAIL(error, TL_ERROR_FILE,                                 \
            "%.800s, which should hold the frames so far, " fault \
            "; to start afresh, give --force without --resume",   \
            path)

/* The value that sorting would put at `rank`. It reorders the values. */
float io_ranked(float *values, int64_t count, int64_t rank);

#endif
