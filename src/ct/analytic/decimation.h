/* Limiting views to the bandwidth of coarse voxels, on a coarse detector.
 *
 * A voxel that is several pixels wide would otherwise sample the views at points, and be as noisy
 * as a fine one. The coarse detector has the same edges as the real one, and fewer pixels.
 *
 * The same operation takes the means that make thick slices, of rows or of thinner slices. */
#ifndef TL_CT_ANALYTIC_DECIMATION_H
#define TL_CT_ANALYTIC_DECIMATION_H

#include "core/runner.h"
#include <tomolith/ct.h>

/* A banded matrix along the rows' or the columns' axis:
 *     to[i] = the sum over t of weights[i][t] x from[firsts[i] + t] */
#define TL_OPERATION_DECIMATE "decimate"

typedef struct tl_decimate_problem {
    int axis; /* of [view][row][column]: 1 or 2 */
    int count, taps;
    int *firsts;    /* [count], on the host */
    float *weights; /* [count][taps] */
} tl_decimate_problem;

typedef struct tl_decimate_task {
    tl_array from, to;
    int from_first, to_first; /* the indices at which the arrays begin along the axis */
} tl_decimate_task;

/* The coarse pixels tile the stretch `span` from `start`, counted in fine pixels from the edge of
 * the first. Each is the mean over `width` fine pixels, or if that is 0, a cubic convolution. */
typedef struct tl_decimation {
    int64_t fine, coarse;
    double start, span, width;
} tl_decimation;

static inline tl_decimation tl_cubic_decimation(int64_t fine, int64_t coarse) {
    return (tl_decimation){fine, coarse, .span = (double)fine};
}

/* For slices that are centered on the fine pixels. Less than one of those is not resolved, and a
 * mean over one is a linear interpolation. */
static inline tl_decimation tl_slice_means(int64_t fine, double fine_mm, const tl_ct_grid *grid) {
    const double span = (double)grid->slices * grid->slice_spacing_mm / fine_mm;
    return (tl_decimation){fine, grid->slices, ((double)fine - span) / 2, span,
                           fmin(fmax(grid->slice_thickness_mm / fine_mm, 1), 2 * (double)fine)};
}

/* The matrix of a decimation, or its transpose. Free the problem whether or not this succeeds. */
tl_status tl_decimate_problem_make(tl_decimate_problem *problem, int axis, const tl_decimation *way,
                                   bool is_transposed, tl_error *error);
/* Replaces a matrix that takes so many samples by its transpose. */
tl_status tl_decimate_problem_transpose(tl_decimate_problem *problem, int samples, tl_error *error);
void tl_decimate_problem_free(tl_decimate_problem *problem);

typedef struct tl_rows {
    int first, count;
} tl_rows;

/* The fine rows that some coarse ones are made from, and the most that so many ever are. */
tl_rows tl_fine_rows(const tl_decimation *way, tl_rows rows);
int tl_most_fine_rows(const tl_decimation *way, int count);

/* The detector that suits a grid, which for fine voxels is the given one. Only a cone beam's rows
 * change. Vectors are left as they are. */
tl_ct_geometry tl_coarse_geometry(const tl_ct_geometry *fine, const tl_ct_grid *grid);

/* How the rows of that detector are made. */
tl_decimation tl_row_decimation(const tl_ct_geometry *fine, const tl_ct_grid *grid);

/* The kernels for both axes. An axis that keeps its pixels has a problem of zeros. */
typedef struct tl_decimator {
    tl_decimate_problem problems[2]; /* rows, columns */
    tl_instance instances[2];
    bool is_transposed;
    int64_t bytes; /* of the tables */
} tl_decimator;

/* Leads to the detector that suits the grid. The decimator starts zeroed, must stay where it is,
 * and is to be closed even if this fails. */
tl_status tl_decimator_open(tl_decimator *decimator, tl_runner *runner, const tl_ct_geometry *fine,
                            const tl_ct_grid *grid, bool is_transposed, tl_error *error);
void tl_decimator_close(tl_decimator *decimator);

static inline bool tl_decimates(const tl_decimator *decimator) {
    return decimator->problems[0].count || decimator->problems[1].count;
}

/* Whether a run needs room for [view][coarse row][fine column]. */
static inline bool tl_decimates_twice(const tl_decimator *decimator) {
    return decimator->problems[0].count && decimator->problems[1].count;
}

/* The task's two indices are those of the arrays' first rows. */
tl_status tl_decimator_run(const tl_decimator *decimator, tl_decimate_task task, void *between,
                           tl_stream *stream, tl_error *error);

#endif
