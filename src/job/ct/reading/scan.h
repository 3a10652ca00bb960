/* The samples of a CT scan in its source: its layout, the views that are used, flats and darks. */
#ifndef TL_JOB_SCAN_H
#define TL_JOB_SCAN_H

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
    io_stack *exposed; /* flats brought to the views' exposure, which then count as `stored` */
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
    bool *odd_frames[2]; /* of the flats and the darks, which are left out; NULL for none */
} detector_findings;

/* The views that are left after --skip-views, unless `views` is NULL. */
typedef struct view_choice {
    int64_t *views; /* among those of the source */
    io_stack *stack;
    char *text; /* of the setting, if it was found */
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

/* Opens the job's source into a scan that is all zero, or that has the same source open. With
 * `only_looks`, complex numbers and a scanner's file without projections are taken too. Close the
 * scan whether or not this succeeds. */
tl_status scan_open(scan *input, job *work, bool only_looks, tl_error *error);

/* Works out the layout, the views and what the values are. */
tl_status scan_prepare(scan *input, job *work, tl_error *error);

/* Follows --values, with the flats and darks. scan_prepare() has done so once. */
tl_status scan_prepare_values(scan *input, job *work, tl_error *error);

enum { SCAN_CHAINS = 3 };

/* The data, the flats and the darks in turn. */
static inline stack_chain *scan_chain(scan *input, int index) {
    return index == 0 ? &input->data : index == 1 ? &input->flat.frames : &input->dark.frames;
}

static inline frame_stack scan_frames(const scan *input, const stack_chain *chain) {
    return (frame_stack){chain->stack, chain == &input->data ? input->is_sinograms
                                                             : chain->stack->rows != input->rows};
}

/* Which of the source's views a used one is. */
static inline int64_t scan_source_view(const scan *input, int64_t view) {
    return input->kept.views ? input->kept.views[view]
                             : input->views.first + view * input->views.step;
}

/* For a scan of one row, each line of a single picture is a frame. */
static inline int64_t scan_field_frames(const scan *input, const io_stack *field) {
    return field->rows != input->rows ? field->rows : field->frames;
}

static inline bool scan_frame_is_odd(const scan *input, bool is_dark, int64_t frame) {
    const bool *flags = input->findings.odd_frames[is_dark];
    return flags && flags[frame];
}

static inline field_source scan_field_source(const scan *input, bool is_dark) {
    const scan_field *field = is_dark ? &input->dark : &input->flat;
    return field->frames.stack ? (field_source){scan_frames(input, &field->frames), 0,
                                                input->findings.odd_frames[is_dark]}
                               : (field_source){.level = field->has_level ? field->level : 0};
}

/* Fills in the defaults of a range over `total` things, and fails if it lies outside them. */
tl_status resolve_range(index_range *range, int64_t total, const char *flag, const char *things,
                        tl_error *error);

/* Leaves the scan all zero, and accepts one that is. */
void scan_close(scan *input);

#endif
