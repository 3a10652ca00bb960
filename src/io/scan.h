/* The description of a CT scan. Every reader fills in what its file states, and a job adds the
 * rest. A number that is not stated is NaN, a choice is IO_UNSTATED, and a list is NULL. */
#ifndef TL_IO_SCAN_H
#define TL_IO_SCAN_H

#include <stdbool.h>
#include <stdint.h>

enum { IO_UNSTATED = -1 };
/* Up to this angle of laminography, the axis is looked for as in an upright scan. */
enum { IO_SLIGHT_SLANT_DEG = 5 };
enum { IO_MOST_SUB_SCANS = 64, IO_LONGEST_SPOT_CYCLE = 16 };
enum { IO_LAYOUT_PROJECTIONS, IO_LAYOUT_SINOGRAMS };

/* Positions count pixels from 0. */
typedef struct io_detector {
    int64_t rows, columns;         /* a job sets these, from the frames */
    int shape;                     /* tl_detector */
    double pitch_mm, row_pitch_mm; /* the rows' pitch may be unstated, for square pixels */
    double center_column, center_row;
    double lean_deg, tilt_deg, yaw_deg;
} io_detector;

/* How the source and the detector move about the object: on a circle, on a helix, on the slanted
 * circle of laminography, or through one pose for each view. */
typedef struct io_trajectory {
    int beam; /* tl_beam */
    double source_axis_mm, source_detector_mm;
    double start_deg, stop_deg; /* of evenly spaced views; the stop is excluded */
    double *angles_rad;         /* a list instead, whose length may differ from the views */
    int64_t angle_count;
    double helix_mm, laminography_deg;
    double *vectors; /* [view][12], as in tl_ct_geometry */
    int64_t vector_views;
    double *heights_mm; /* as in tl_ct_geometry; they take the place of `helix_mm` */
    int64_t height_count;
    double *spot_shifts_mm; /* [spot_count][3], as in tl_ct_geometry; a short list repeats */
    int64_t spot_count;
} io_trajectory;

/* Where the pixels lie in the detector's own two coordinates, for a file of poses. */
typedef struct io_pixel_grid {
    bool is_stated;
    double first_mm[2];
    double steps_mm[2][2]; /* to the next column, and to the next row */
} io_pixel_grid;

typedef struct io_scan {
    io_detector detector;
    io_trajectory trajectory;
    int layout;                     /* what the frames are: IO_LAYOUT_* */
    double energy_kev, distance_mm; /* for phase retrieval: from the object to the detector */
    double white_level;             /* the counts in the open beam */

    bool is_scan;           /* the format says so, even where the file states nothing else */
    bool includes_end_view; /* without angles, the format puts the last view at 180 degrees */
    bool may_be_degrees; /* the list of angles is labeled radians, but spans what degrees would */

    /* A scanner's parameter file goes with frames of counts. It does not fix the sign of the
     * angles. The data may overrule the offset and the lean below, which are 0 where they are not
     * stated, and whose signs count only with `has_signs`. */
    bool is_from_scanner, has_signs;
    double axis_offset; /* in columns from the detector's middle */
    double open_lean_deg;
    double other_center_row; /* if the file can be read in two ways, the less likely */
    bool is_mirrored;        /* the stored columns, which all of this counts, run the other way */
    double hardening[4];     /* the factors of p, p^2 and so on; all 0 for none */

    /* Circles at several heights, of which the data are one. The dataset "~00" names the first. */
    int sub_scans;                         /* 0 for a single scan */
    double sub_scan_mm[IO_MOST_SUB_SCANS]; /* the height of each one's source, from their middle */

    io_pixel_grid pixels;
} io_scan;

/* A scan of which nothing is stated. */
io_scan io_scan_unstated(void);

/* Frees the lists. */
void io_scan_free(io_scan *scan);

/* `value` to so many significant digits. With 7, a stored float32 such as 0.65f gives 0.65. */
double io_rounded(double value, int digits);

#endif
