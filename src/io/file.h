/* An open input file: its stacks of frames, and what it states about them. */
#ifndef TL_IO_FILE_H
#define TL_IO_FILE_H

#include "io/scan.h"
#include "io/stack.h"
#include <jansson.h>

/* What the user says about a file that cannot say it itself. All zero means nothing was said. */
typedef struct io_hints {
    const char *dataset; /* HDF5 path or MATLAB variable, with dots between struct fields */
    int ndim;            /* above 0: the file is headerless raw with this shape */
    int64_t shape[3];    /* the first `ndim` entries, slowest first */
    tl_type type;
    bool big_endian;
    int64_t header_bytes;
    bool takes_complex; /* complex64 is then read as float32 with twice the columns */
    bool takes_entries; /* an array may have four axes, as in io_stack.entry_frames */
    bool takes_no_data; /* a scanner's file is read even without its projections */
    bool has_angles;    /* so a scanner's file need not state as many views as there are */
    bool has_orbit;     /* the user places the views, so a scanner's file need not */
    const char *key_dataset, *angle_dataset; /* HDF5 paths */
    /* The file is taken as a CT scan. Frames that `dataset` names are then sorted by the image keys
     * that fit them, unless the user picks views by number. */
    bool is_scan, picks_views;
    bool has_sinograms;
    bool wants_flats, wants_darks; /* the file was named for them */
    int threads;                   /* that may read the files of a series; 0 is one */
    bool is_growing;   /* a program may still be writing it, and must not be disturbed */
    bool is_on_worker; /* so only formats that are `is_reentrant` are tried */
} io_hints;

/* How far the object's image is displaced in each view, as by drift or a moving stage. A job moves
 * it back after dividing by the flat. */
typedef struct io_shifts {
    double *values; /* [view][2], to higher columns and to higher rows; NULL for none */
    bool are_mm;    /* at the object; else they are in pixels */
} io_shifts;

/* The beam's strength in any unit, as an ion chamber or the ring's current shows it. */
typedef struct io_monitor {
    double *views, *flats; /* one a frame; NULL for none */
} io_monitor;

/* What a reader could not decide about a scan: which frames are its flats or darks, whether its
 * views are evenly spaced, or how its detector is turned. */
typedef enum io_doubt_kind {
    IO_DOUBT_FLATS,
    IO_DOUBT_DARKS,
    IO_DOUBT_ANGLES,
    IO_DOUBT_LEAN,
    IO_DOUBTS
} io_doubt_kind;

/* How a scan that is still being written may go on. */
typedef struct io_growth {
    int64_t planned_views; /* that the file announces or has room for; 0 if it does not say */
    bool is_fixed;         /* the array of frames cannot grow */
    bool is_linked;        /* its frames lie in other files, which may change while it does not */
    bool has_gaps;         /* views are missing among those that it has */
    /* For a scan that lacks views: how many it has, and for how many its geometry is meant. */
    int64_t arrived_views, described_views;
} io_growth;

typedef struct io_file {
    const char *format; /* for people: "TIFF folder", "DXchange HDF5" */
    io_stack *data;
    io_stack *flats, *darks; /* NULL where absent or a placeholder; frames laid out [row][column] */
    io_scan scan;
    io_shifts shifts;
    io_monitor monitor;
    io_growth growth;
    bool is_flipped;      /* the stacks have the stored rows in reverse order */
    double dark_level;    /* the counts without beam, where there are no darks; 0 if unstated */
    double flat_exposure; /* over that of the views; 0 if they are the same */
    double spacing_mm[3]; /* between frames, rows and columns; 0 where unknown */
    bool is_complex;      /* the data's columns are real and imaginary parts in turn */
    bool holds_integrals; /* the values are line integrals that a scanner has calibrated */
    bool
        has_sudden_view; /* one of those views differs so much from the last that it may be blank */
    /* The format's readers disagree on the direction of the rows and the signs of the spot's
     * shifts. */
    bool has_open_signs;
    bool is_matrix;   /* the format has no 1D arrays, and a series is often a column */
    bool lacks_data;  /* `data` has the shape that a scanner's file states, and cannot be read */
    json_t *metadata; /* io_output_spec.metadata, if Tomolith wrote the file; else NULL */
    json_t *notes;    /* an array of sentences: what the reader assumed or passed over */
    json_t *warnings; /* likewise: what the file asks for and does not get */
    json_t
        *motors; /* an object of the angles that one frame's header records, in radians; or NULL */
    io_stack *recorded;   /* all frames, where data, flats and darks are picked from one series */
    char made_format[32]; /* room for a `format` that is put together */
    /* Each is empty, or the sentence that refuses the scan unless a flag settles the question. */
    char doubts[IO_DOUBTS][1024];
} io_file;

/* A file with no data yet. */
tl_status io_file_new(const char *path, io_file **file, tl_error *error);

/* Accepts NULL. */
void io_close(io_file *file);

/* Adds a sentence to the file's notes. */
#define io_note(file, ...) io_say((file)->notes, __VA_ARGS__)

#define io_doubt(file, kind, ...) \
    io_append((file)->doubts[kind], sizeof *(file)->doubts, __VA_ARGS__)

/* Sets the detector's pitch from lengths that may have been float32. `down_mm` is 0 if unknown. */
void io_state_pixel(io_file *file, double across_mm, double down_mm);

/* Reverses the rows of the data, the flats and the darks, unless that has been done. */
tl_status io_flip_rows(io_file *file, tl_error *error);

/* Makes the values of a vector, in units of so many radians, the file's angles. */
tl_status io_load_angles(io_stack *vector, double unit_rad, io_file *file, tl_error *error);

/* Makes the values of a stack of twelve columns the file's vectors. */
tl_status io_load_view_vectors(io_stack *table, io_file *file, tl_error *error);

/* Likewise for the heights of a helix, and for the shifts of a flying focal spot. */
tl_status io_load_heights(io_stack *vector, io_file *file, tl_error *error);
tl_status io_expect_spot_shifts(const char *path, int64_t rows, int64_t columns, tl_error *error);
tl_status io_load_spot_shifts(io_stack *table, io_file *file, tl_error *error);

/* Fails unless a table of that shape can hold the vectors of a scan. */
tl_status io_expect_vectors(const char *path, int64_t rows, int64_t columns, tl_error *error);

#endif
