/* Reading scans, volumes, OCT spectra and calibrations as the command line does, and writing
 * arrays.
 *
 * These calls are in a library of their own, libtomolith-io, so that libtomolith links no
 * file-format library; tomolith.h leaves this header out. A file serves one thread at a time, and
 * different files may be used at once. A program that calls HDF5 itself meanwhile needs a
 * thread-safe build of it. Opening a MATLAB file before version 7.3 replaces matio's log function.
 */
#ifndef TOMOLITH_FILE_H
#define TOMOLITH_FILE_H

#include <tomolith/context.h>
#include <tomolith/source.h>

typedef struct tl_file tl_file;

typedef enum tl_file_kind {
    TL_FILE_AUTO = 0,       /* whichever the file or the flags show it to be; else an array */
    TL_FILE_ARRAY = 1,      /* a volume, a picture or a list, as it is stored */
    TL_FILE_SCAN = 2,       /* a CT scan */
    TL_FILE_SPECTRA = 3,    /* an OCT recording */
    TL_FILE_CALIBRATION = 4 /* from `tomolith calibrate` */
} tl_file_kind;

typedef struct tl_file_options {
    size_t struct_size;
    tl_file_kind kind;
    /* Names and values in turn, and then NULL: {"shape", "900,16,1024", "type", "u16", NULL}. They
     * are the flags that the help of `tomolith ct` lists under Geometry and Input, or that of
     * `tomolith oct` under Input. May be NULL. */
    const char *const *flags;
    /* Opening a scan takes a first look at a few of its rows, for the axis, the sense of rotation
     * and the open beam's level. Without it, there is only what the file and the flags state. */
    int skips_survey;
} tl_file_options;

static inline tl_file_options tl_file_options_default(void) {
    TL_ZEROED(tl_file_options, options);
    return options;
}

/* `options` and `call` may be NULL. */
TL_API tl_status tl_file_open(const char *path, const tl_file_options *options, tl_file **file,
                              const tl_call *call, tl_error *error);

/* The arrays that a file may hold, each [frame][row][column]. */
typedef enum tl_file_stack {
    TL_STACK_DATA = 0, /* a scan's is [view][row][column], and spectra are [bscan][ascan][sample] */
    TL_STACK_FLATS = 1,
    TL_STACK_DARKS = 2,
    TL_STACK_BACKGROUNDS = 3 /* those that a recording has of its own: [bscan][1][sample] */
} tl_file_stack;

enum { TL_FILE_STACKS = 8 }; /* with room for later kinds */

/* It belongs to the file, as does all that it points to. */
typedef struct tl_file_info {
    tl_file_kind kind;
    const char *format; /* for people */
    tl_type types[TL_FILE_STACKS];
    int64_t shapes[TL_FILE_STACKS][3]; /* all 0 where the stack is absent */
    int ndim;                          /* of the data as stored; the first extents are then 1 */
    int is_complex;                    /* the columns are real and imaginary parts in turn */
    double spacing_mm[3];              /* between frames, rows and columns; 0 where unknown */

    /* Of a scan. A level stands in for absent flats or darks, or is NaN; transmission has a flat
     * level of 1. With no flats and no level, the data are line integrals or `lacks_flat` is set.
     */
    double flat_level, dark_level;
    int lacks_flat;
    int lacks_data;      /* a scanner's file with no projections beside it */
    int has_geometry;    /* else a warning says why not */
    double object_width; /* as in tl_fbp_options */

    /* Of spectra and calibrations, as in tl_oct_chain. A table may be NULL. */
    int64_t samples;
    const double *positions, *phase_rad;
    double scale;

    /* A JSON object: "notes" and "warnings" are arrays of sentences; "settings" has what the file
     * states, the flags and what was found, keyed by flag; "origins" says which of
     * those each is; and "metadata" is what Tomolith stored
     * in a file of its own, or null. Reading may add sentences. */
    const char *details;

    /* Of a scan with flats from several times, as in tl_source; else NULL. */
    const int64_t *flat_series;
    const double *flat_positions;

    /* Of spectra, as in tl_source. `samples` counts those of all channels. */
    int64_t channels;
    double dispersion_factor;

    /* Of an array with a time axis, of which the flag "time-point" picks one volume; else 0. */
    int64_t volumes;
} tl_file_info;

TL_API const tl_file_info *tl_file_describe(tl_file *file);

/* Some frames and a band of their rows. A count of 0 means all the rest, and a step of 0 is 1. */
typedef struct tl_file_part {
    size_t struct_size;
    int64_t first_frame, frames, frame_step;
    int64_t first_row, rows;
} tl_file_part;

static inline tl_file_part tl_file_part_default(void) {
    TL_ZEROED(tl_file_part, part);
    return part;
}

/* `values` is a host array of the part's shape, of the stack's type or of floats. `asked` and
 * `call` may be NULL. */
TL_API tl_status tl_file_read(tl_file *file, tl_file_stack stack, const tl_file_part *asked,
                              const tl_array *values, const tl_call *call, tl_error *error);

/* The geometry of a part of a scan, and the grid that `tomolith ct` would choose: for a circular
 * cone beam, those of its slices that the part's rows see at the axis. Angles and vectors last
 * until the next such call. `asked` and `grid` may be NULL. */
TL_API tl_status tl_file_get_geometry(tl_file *file, const tl_file_part *asked,
                                      tl_ct_geometry *geometry, tl_ct_grid *grid, tl_error *error);

/* Accepts NULL. */
TL_API void tl_file_close(tl_file *file);

typedef struct tl_file_write_options {
    size_t struct_size;
    int force; /* a file of that name may be replaced */
    /* The data have one more axis, with the two f32 or the four u8 of each pixel. */
    int is_complex, is_rgba;
} tl_file_write_options;

static inline tl_file_write_options tl_file_write_options_default(void) {
    TL_ZEROED(tl_file_write_options, options);
    return options;
}

/* Writes a source that is in memory, in the format that the name's extension picks, as the command
 * line writes its outputs. Types other than u8, u16 and i16 become f32. A scan with a geometry,
 * flats or darks needs HDF5. `options` and `call` may be NULL. */
TL_API tl_status tl_file_write(const char *path, const tl_source *source,
                               const tl_file_write_options *options, const tl_call *call,
                               tl_error *error);

#endif
