/* Choosing the coarse detector, and the weights that lead to it. */
#include "ct/analytic/decimation.h"
#include "core/sizes.h"
#include "ct/analytic/cubic.h"

/* Voxels of this many pixels or more get a coarse detector. Just above one pixel that costs more
 * sharpness than it saves noise, but the fast kernels of a cone need it early. */
static const double COARSE_CONE_VOXEL = 1.5 - 1e-9, COARSE_VOXEL = 1.75 - 1e-9;
/* With this many coarse columns a voxel, a slice is about as sharp and as noisy as the means of
 * fine voxels. Rows get one a voxel, since no ramp follows. */
static const double COLUMNS_A_VOXEL = 1.25;
/* Interpolation between so many coarse rows a thickness widens a slice's profile by little. */
static const double ROWS_A_THICKNESS = 3;
enum { FEWEST_COLUMNS = 16 }; /* the ramp needs some */

static int64_t coarse_count(tl_beam beam, int64_t fine, double voxel_pixels, double a_voxel,
                            int64_t fewest) {
    const int64_t wanted = tl_max(llround((double)fine * a_voxel / voxel_pixels), fewest);
    return voxel_pixels >= (beam == TL_BEAM_CONE ? COARSE_CONE_VOXEL : COARSE_VOXEL)
               ? tl_min(wanted, fine)
               : fine;
}

static void coarsen(int64_t count, int64_t *pixels, double *pitch_mm, double *center) {
    const double ratio = (double)*pixels / (double)count;
    if (count == *pixels)
        return;
    *pixels = count;
    *pitch_mm *= ratio;
    *center = (*center + 0.5) / ratio - 0.5;
}

/* Cubes are treated alike along all axes. Other slices are means over their thickness at the axis.
 */
tl_decimation tl_row_decimation(const tl_ct_geometry *fine, const tl_ct_grid *grid) {
    const double rows = grid->slice_thickness_mm * tl_ct_magnification(fine) / fine->row_pitch_mm;
    tl_decimation way = tl_cubic_decimation(fine->rows, fine->rows);
    if (fine->beam != TL_BEAM_CONE)
        return way;
    if (fabs(grid->slice_thickness_mm / grid->voxel_mm - 1) < 1e-9 &&
        fabs(grid->slice_spacing_mm / grid->voxel_mm - 1) < 1e-9) {
        way.coarse = coarse_count(fine->beam, fine->rows, rows, 1, 1);
    } else if (rows > 1 + 1e-9) {
        way.width = fmin(rows, 2 * way.span);
        way.coarse = tl_min(llround(way.span * ROWS_A_THICKNESS / way.width), fine->rows);
    }
    return way;
}

tl_ct_geometry tl_coarse_geometry(const tl_ct_geometry *fine, const tl_ct_grid *grid) {
    const double seen_mm = grid->voxel_mm * tl_ct_magnification(fine);
    tl_ct_geometry made = *fine;
    coarsen(coarse_count(fine->beam, fine->columns, seen_mm / fine->pitch_mm, COLUMNS_A_VOXEL,
                         FEWEST_COLUMNS),
            &made.columns, &made.pitch_mm, &made.center_column);
    coarsen(tl_row_decimation(fine, grid).coarse, &made.rows, &made.row_pitch_mm, &made.center_row);
    return made;
}

static bool changes_nothing(const tl_decimation *way) {
    return way->fine == way->coarse && way->width == 0;
}

/* The fine pixels under a coarse one's kernel, on an endless detector. */
static int reach_of(const tl_decimation *way) {
    return way->width > 0 ? (int)fmin(ceil(way->width) + 1, INT32_MAX)
                          : (int)tl_ceil_div(4 * way->fine, way->coarse);
}

static double middle_of(const tl_decimation *way, int index) {
    return way->start + (index + 0.5) * way->span / (double)way->coarse - 0.5;
}

static int start_of(const tl_decimation *way, int index) {
    return way->width > 0 ? (int)floor(middle_of(way, index) + 0.5 - way->width / 2)
                          : (int)floor(middle_of(way, index - 2)) + 1;
}

static int taps_of(const tl_decimation *way) {
    return (int)tl_min(reach_of(way), way->fine);
}

static int first_of(const tl_decimation *way, int index) {
    return (int)tl_min(tl_max(start_of(way, index), 0), way->fine - taps_of(way));
}

tl_rows tl_fine_rows(const tl_decimation *way, tl_rows rows) {
    const int first = first_of(way, rows.first);
    const int end = first_of(way, rows.first + rows.count - 1) + taps_of(way);
    return changes_nothing(way) ? rows : (tl_rows){first, end - first};
}

int tl_most_fine_rows(const tl_decimation *way, int count) {
    const double most = ceil((count - 1) * way->span / (double)way->coarse) + 1 + taps_of(way);
    return changes_nothing(way) ? count : (int)fmin(most, (double)way->fine);
}

/* Each fine pixel counts by its part within the width. What lies beyond the detector is left out.
 */
static void design_mean(const tl_decimation *way, int index, float *weights) {
    const double low = fmax(middle_of(way, index) + 0.5 - way->width / 2, 0);
    const double high = fmin(middle_of(way, index) + 0.5 + way->width / 2, (double)way->fine);
    for (int tap = 0, pixel = first_of(way, index); tap < taps_of(way); tap++, pixel++)
        weights[tap] = (float)(fmax(fmin(high, pixel + 1) - fmax(low, pixel), 0) / (high - low));
}

/* Beyond the detector, its edge repeats. */
static void design_cubic(const tl_decimation *way, int index, float *weights) {
    const double middle = middle_of(way, index), ratio = way->span / (double)way->coarse;
    const int start = start_of(way, index), end = start + reach_of(way);
    tl_tilt sums = {0};
    for (int pixel = start; pixel < end; pixel++)
        tl_tilt_add(&sums, tl_cubic((pixel - middle) / ratio), pixel - middle);
    for (int pixel = start; pixel < end; pixel++) {
        const double distance = pixel - middle, weight = tl_cubic(distance / ratio);
        weights[tl_min(tl_max(pixel, 0), way->fine - 1) - first_of(way, index)] +=
            (float)tl_tilted(&sums, weight, distance);
    }
}

static tl_status allocate(tl_decimate_problem *problem, tl_error *error) {
    TL_TRY(TL_NEW(problem->firsts, problem->count, "the coarse detector", error));
    return TL_NEW(problem->weights, (int64_t)problem->count * problem->taps, "the coarse detector",
                  error);
}

/* The bands need not start in order. A sample that none takes has its neighbor's band, of zeros. */
static tl_status transpose(tl_decimate_problem *made, const tl_decimate_problem *given, int samples,
                           tl_error *error) {
    *made = (tl_decimate_problem){given->axis, samples, .taps = 1};
    TL_TRY(TL_NEW(made->firsts, samples, "a transpose", error));
    for (int at = 0; at < samples; at++)
        made->firsts[at] = -1;
    for (int index = 0; index < given->count; index++)
        for (int at = given->firsts[index]; at < given->firsts[index] + given->taps; at++) {
            made->firsts[at] = made->firsts[at] < 0 ? index : made->firsts[at];
            made->taps = (int)tl_max(made->taps, index - made->firsts[at] + 1);
        }
    for (int at = 0, first = 0; at < samples; at++) {
        first = made->firsts[at] < 0 ? first : made->firsts[at];
        made->firsts[at] = (int)tl_min(first, given->count - made->taps);
    }
    TL_TRY(TL_NEW(made->weights, (int64_t)samples * made->taps, "a transpose", error));
    for (int64_t index = 0; index < given->count; index++)
        for (int64_t tap = 0, at = given->firsts[index]; tap < given->taps; tap++, at++)
            made->weights[at * made->taps + index - made->firsts[at]] =
                given->weights[index * given->taps + tap];
    return TL_OK;
}

tl_status tl_decimate_problem_transpose(tl_decimate_problem *problem, int samples,
                                        tl_error *error) {
    tl_decimate_problem forward = *problem;
    const tl_status status = transpose(problem, &forward, samples, error);
    tl_decimate_problem_free(&forward);
    return status;
}

tl_status tl_decimate_problem_make(tl_decimate_problem *problem, int axis, const tl_decimation *way,
                                   bool is_transposed, tl_error *error) {
    *problem = (tl_decimate_problem){axis, (int)way->coarse, .taps = taps_of(way)};
    TL_TRY(allocate(problem, error));
    for (int index = 0; index < way->coarse; index++) {
        problem->firsts[index] = first_of(way, index);
        (way->width > 0 ? design_mean : design_cubic)(
            way, index, problem->weights + (int64_t)index * problem->taps);
    }
    return is_transposed ? tl_decimate_problem_transpose(problem, (int)way->fine, error) : TL_OK;
}

void tl_decimate_problem_free(tl_decimate_problem *problem) {
    free(problem->firsts);
    free(problem->weights);
}

tl_status tl_decimator_open(tl_decimator *decimator, tl_runner *runner, const tl_ct_geometry *fine,
                            const tl_ct_grid *grid, bool is_transposed, tl_error *error) {
    const tl_decimation ways[2] = {
        tl_row_decimation(fine, grid),
        tl_cubic_decimation(fine->columns, tl_coarse_geometry(fine, grid).columns)};
    decimator->is_transposed = is_transposed;
    for (int i = 0; i < 2; i++) {
        tl_decimate_problem *problem = &decimator->problems[i];
        if (changes_nothing(&ways[i]))
            continue;
        TL_TRY(tl_decimate_problem_make(problem, 1 + i, &ways[i], is_transposed, error));
        TL_TRY(tl_runner_open(runner, TL_OPERATION_DECIMATE, problem, &decimator->instances[i],
                              error));
        decimator->bytes += 4 * (int64_t)problem->count * (problem->taps + 1);
    }
    return TL_OK;
}

void tl_decimator_close(tl_decimator *decimator) {
    for (int i = 0; i < 2; i++) {
        tl_instance_close(&decimator->instances[i]);
        tl_decimate_problem_free(&decimator->problems[i]);
    }
}

/* The rows are always done at the fine width, where their loads run along memory. */
tl_status tl_decimator_run(const tl_decimator *decimator, tl_decimate_task task, void *between,
                           tl_stream *stream, tl_error *error) {
    const int first = decimator->is_transposed;
    tl_decimate_task tasks[2] = {task, {.from = task.from, .to = task.to}};
    if (tl_decimates_twice(decimator)) {
        const tl_array *fine = first ? &task.to : &task.from,
                       *coarse = first ? &task.from : &task.to;
        tasks[first].to = tasks[!first].from =
            tl_array_3d(between, TL_F32, fine->shape[0], coarse->shape[1], fine->shape[2]);
    }
    for (int step = 0; step < 2; step++) {
        const tl_instance *instance = &decimator->instances[step ^ first];
        if (instance->kernel)
            TL_TRY(instance->kernel->run(instance, &tasks[step ^ first], stream, error));
    }
    return TL_OK;
}
