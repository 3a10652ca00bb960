/* Filtered back-projection for parallel and fan beam.
 *
 * Make a plan once and run it many times: a run allocates nothing, unless it is the one in which
 * the kernels are timed (see planner.h). A plan serves one thread at a
 * time. A run takes any number of rows, so a scan may be handed over in slabs, and the result does
 * not depend on how it was cut.
 *
 * For voxels of 1.75 columns or more, the filtered rows are limited to the voxels' bandwidth and
 * decimated before they are back-projected, so that a voxel averages the noise across its width.
 * The filter's window then spans that bandwidth.
 *
 * On a GPU, a call whose arrays are all on the device is queued on the caller's stream and returns
 * at once. A call with a host array returns when its result is complete. */
#ifndef TOMOLITH_FBP_H
#define TOMOLITH_FBP_H

#include <tomolith/ct.h>
#include <tomolith/planner.h>

typedef struct tl_fbp tl_fbp;

/* The band-limited ramp, and the windows that soften it, from sharpest to smoothest. */
typedef enum tl_filter {
    TL_FILTER_RAMP = 0,
    TL_FILTER_SHEPP_LOGAN = 1,
    TL_FILTER_COSINE = 2,
    TL_FILTER_HAMMING = 3,
    TL_FILTER_HANN = 4,
    TL_FILTER_PARZEN = 5,
    TL_FILTER_NONE = 6 /* weights only: a plain back-projection */
} tl_filter;

/* How the filtered rows become slices. */
typedef enum tl_fbp_method {
    TL_FBP_DIRECT = 0,
    /* Gridding: for a parallel beam, at fast precision. It interpolates between columns with the
     * response of linear interpolation, cut off at 5/8 of a cycle a column. To make up for that,
     * its filter is raised by up to 6% in the middle of the band. */
    TL_FBP_FOURIER = 1,
    /* For a circular cone, or a few slices of a fan. Each block of 64 voxels a side is made from a
     * few hundred views, into which the others are merged. To make up for the shifts that this
     * takes, its filter is raised toward the end of the band. A cone's slabs need more rows: see
     * tl_analytic_get_method_rows(). */
    TL_FBP_HIERARCHICAL = 2
} tl_fbp_method;

/* The method for a job that names none. From 1,024 columns up, that is Fourier for a parallel beam
 * whose volume covers over half of the square round the field, and hierarchical for a cone, or up
 * to four slices of a fan, with enough views to merge. Otherwise it is direct. It goes by the
 * geometry alone, so all machines agree. `grid` may be NULL. */
TL_API tl_status tl_fbp_suggest_method(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                       tl_fbp_method *method, tl_error *error);

typedef struct tl_fbp_options {
    size_t struct_size;
    tl_filter filter;
    /* A row whose ends are above 0 is extended like the projection of a disc that is this many
     * detectors wide, which keeps a wide object from cupping. 1 pads with zeros, INFINITY repeats
     * the edge, and 0 means 2. */
    double object_width;
    int device_arrays_only;            /* if set, a GPU plan reserves nothing for host arrays */
    const tl_planner_options *planner; /* chooses the back-projection kernel; may be NULL */
    int64_t host_bytes;                /* the most that the plan may hold; 0 means no limit */
    int64_t device_bytes;              /* the same on the GPU; 0 means most of what is free */
    int64_t max_batch_rows;            /* the most rows to work on at a time; 0 means no limit */
    tl_fbp_method method;
} tl_fbp_options;

static inline tl_fbp_options tl_fbp_options_default(void) {
    TL_ZEROED(tl_fbp_options, options);
    return options;
}

/* `geometry->rows` is the number of rows in the whole job, from which the planner decides whether
 * timing the kernels is worthwhile. `grid` and `options` may be NULL. */
TL_API tl_status tl_fbp_create(const tl_context *context, const tl_ct_geometry *geometry,
                               const tl_ct_grid *grid, const tl_fbp_options *options, tl_fbp **plan,
                               tl_error *error);

/* Reconstructs one slice for each row into `volume`: float32, [row][line][column], in 1/mm. */
TL_API tl_status tl_fbp_run(tl_fbp *plan, const tl_ct_samples *samples, const tl_array *volume,
                            const tl_call *call, tl_error *error);

/* Does the first half of tl_fbp_run(): line integrals, view weights and the filter. `filtered` is
 * float32 with the views and rows of the projections, and with the report's `filtered_columns`. */
TL_API tl_status tl_fbp_filter(tl_fbp *plan, const tl_ct_samples *samples, const tl_array *filtered,
                               const tl_call *call, tl_error *error);

typedef enum tl_write_mode { TL_WRITE_REPLACE = 0, TL_WRITE_ADD = 1 } tl_write_mode;

/* Does the second half of tl_fbp_run(), for the views from `first_view` that float32 `filtered`
 * holds. A voxel gets the sum over views of the linearly interpolated sample times a distance
 * weight: 1 (parallel), (source_axis / along)^2 (flat) or source_axis^2 / (along^2 + across^2)
 * (curved). */
TL_API tl_status tl_fbp_backproject(tl_fbp *plan, const tl_array *filtered, int64_t first_view,
                                    const tl_array *volume, tl_write_mode mode, const tl_call *call,
                                    tl_error *error);

/* Returns the back-projection kernel. `basis` gets how it was chosen, and may be NULL. */
TL_API const tl_kernel_info *tl_fbp_kernel(const tl_fbp *plan, tl_basis *basis);

typedef struct tl_fbp_report {
    size_t struct_size;
    int64_t batch_rows; /* slabs run best in multiples of this */
    int64_t host_bytes, device_bytes;
    /* Totals over all runs. Times leave out calls that returned before their work was done. */
    int64_t repaired_samples;
    double filter_seconds, backproject_seconds;
    /* The columns of a filtered row. This is the detector's width, except that an offset detector
     * is extended past its near edge to the coverage's `field_columns`. */
    int64_t filtered_columns;
} tl_fbp_report;

static inline tl_fbp_report tl_fbp_report_default(void) {
    TL_ZEROED(tl_fbp_report, report);
    return report;
}

/* Waits for the plan's queued work. */
TL_API tl_status tl_fbp_get_report(tl_fbp *plan, tl_fbp_report *report, tl_error *error);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_fbp_destroy(tl_fbp *plan);

#endif
