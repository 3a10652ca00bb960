/* What an open CT scan holds. scan.h opens and closes it. */
#ifndef TL_JOB_SCAN_STATE_H
#define TL_JOB_SCAN_STATE_H

#include "io/source.h"
#include "job/ct/reading/field_mean.h"
#include "job/ct/reading/pixel_mask.h"
#include "job/job.h"

/* The stacks through which some frames are read. Each of those that it owns exists only where it is
 * needed. Without bins, the mended stack lies on the staged one. */
typedef struct stack_chain {
    io_file *file;     /* for frames that are in a file of their own */
    io_stack *stack;   /* the one to read */
    io_stack *stored;  /* the source's own */
    io_stack *entry;   /* one of a source with four axes, which then counts as `stored` */
    io_stack *exposed; /* flats brought to the views' exposure, which then count as `stored` */
    io_stack *negated; /* views with the other sign, which then count as `stored` */
    io_stack *mended, *binned;
    io_stack *staged;              /* holds rows that were decoded */
    io_stack *monitored, *leveled; /* views divided by the beam that a monitor, or the air, shows */
    io_stack *shifted, *upright;
} stack_chain;

/* A flat or a dark: the mean of some frames, or one level for all pixels. */
typedef struct scan_field {
    stack_chain frames;
    bool has_level;
    float level;
} scan_field;

/* Flats from several times, unless `count` is below 2. */
typedef struct flat_series {
    int64_t count;
    int64_t *starts;   /* the first frame of each, and the end of the last */
    double *positions; /* of the used views, as in tl_correction_options */
} flat_series;

/* What a few whole views show. It lasts as long as the source is open. */
typedef struct detector_findings {
    bool are_known, has_given_mask;
    int floats_kind;
    pixel_mask mask;
    float least_signal;  /* as in tl_ct_samples */
    double saturated;    /* the share of the flats' pixels that are saturated */
    double rod_column;   /* the middle of bad pixels that could be an opaque rod instead, or 0 */
    bool *odd_frames[2]; /* of the flats and the darks, which are left out; NULL for none */
} detector_findings;

/* The views that are left after --skip-views, unless `views` is NULL. */
typedef struct view_choice {
    int64_t *views; /* among those of the source */
    io_stack *stack;
} view_choice;

typedef struct scan {
    const char *path;
    io_file *file;
    stack_chain data;
    tl_array array;    /* the data as [view][row][column], if they can be used where they lie */
    bool is_sinograms; /* a frame is a sinogram, [view][column] */
    bool flips;
    int64_t file_views, file_rows, file_columns;
    int64_t bin_columns, bin_rows;
    int64_t rows, columns; /* after binning, as is all that is read */
    float hardening[6];    /* as in tl_ct_samples */
    io_range views;        /* those of the data's stack that are used */
    int64_t volumes;       /* of a series; else 0 */
    view_choice kept;
    char *beam_changes; /* the text of that setting, if it was found */
    detector_findings findings;
    int64_t upright_rows; /* that a shifted or turned row takes from above and below it */
    scan_field flat, dark;
    flat_series series;
    io_file *weights;     /* of --weights, or NULL */
    bool needs_open_beam; /* counts whose flat is to be taken from the detector's edges */

    int readers, decoders;  /* threads */
    int64_t staged_bytes;   /* the most that decoded frames take of memory; 0 if in a file */
    io_range foreseen_rows; /* any pass over compressed frames keeps these too, to spare another */
    bool is_all_decoded;
    int64_t others_bytes; /* what earlier scans have left in memory */
} scan;

#endif
