/* A CT scan in a file, read by slabs of detector rows with their flats and darks. */
#ifndef TL_PIPELINE_SCAN_H
#define TL_PIPELINE_SCAN_H

#include "io/reader.h"
#include "pipeline/job.h"

/* A flat or a dark: the mean of a stack's frames, or one level for all pixels. */
typedef struct scan_field {
    io_file *file; /* if it has a file of its own */
    io_stack *stack;
    io_stack *binned; /* if there is one, `stack` is it */
    bool has_level;
    float level;
    float *means; /* of the rows in the window */
} scan_field;

typedef struct scan {
    const char *path;
    io_file *file;
    bool is_sinograms; /* a frame is a sinogram, [view][column] */
    bool flips;
    int64_t file_views, file_rows, file_columns;
    int64_t bin_columns, bin_rows;
    int64_t rows, columns;   /* after binning, as is all that is read */
    io_stack *data, *binned; /* what is read: the file's data, or else the second */
    float hardening[6];      /* as in tl_ct_samples */
    io_range views;          /* those that are used */
    scan_field flat, dark;
    bool needs_open_beam; /* counts whose flat is yet to be taken from the detector's edges */
    bool guessed_values;

    /* From a vendor's file, whose signs are left to the data. The offset is the axis's, in columns
     * from the detector's middle; 0 stands for none stated. */
    bool sense_is_open; /* the angles may need negating */
    double stated_offset, stated_lean_deg;

    /* The rows at hand. */
    void *window;
    int64_t capacity, first_row, held_rows;
} scan;

/* The hints for reading `path` that the settings give. */
tl_status scan_hints(settings *set, io_hints *hints, tl_error *error);

/* Works out the layout, the views and what the values are, for a scan with `path` and `file` set.
 */
tl_status scan_prepare(scan *input, job *work, tl_error *error);

/* The memory that reading takes: whatever the window's size, and for each row of it. */
int64_t scan_fixed_bytes(const scan *input);
int64_t scan_row_bytes(const scan *input);

/* Makes the window `rows` high, and empties it. */
tl_status scan_reserve(scan *input, int64_t rows, tl_error *error);

/* The samples of `count` rows, valid until the next call. If they are not in the window, it is
 * filled from `first`, but not past `limit`; rows that it holds already are not read again. */
tl_status scan_read(scan *input, int64_t first, int64_t count, int64_t limit,
                    tl_ct_samples *samples, tl_error *error);

/* The line integrals of one of the used views, [row][column]. */
tl_status scan_read_view(const scan *input, int64_t view, float *integrals, tl_error *error);

/* Fills in the defaults of a range over `total` things, and fails if it lies outside them. */
tl_status resolve_range(index_range *range, int64_t total, const char *flag, const char *things,
                        tl_error *error);

/* Accepts a scan that is all zero. */
void scan_close(scan *input);

#endif
