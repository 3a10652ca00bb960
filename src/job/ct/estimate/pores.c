/* The rows of an interior scan leave the image's level open: a wider object takes more of each line
 * integral, and lowers it. But no part of the image can be below 0. So small slices are
 * reconstructed, and the width is lowered until their emptiest parts are at 0. */
#include "job/ct/estimate/pores.h"
#include "core/error.h"
#include "core/sizes.h"
#include <tomolith/fbp.h>

enum { COLUMNS = 64, SIZE = 40, MOST_VIEWS = 512, HALVINGS = 6 };
static const double INNER_SHARE = 0.8; /* of the field's radius, where the level is judged */
/* The ranks of the values that stand for the pores and for the matter, and the deviations by which
 * noise usually lowers the first, and at most. */
static const double PORE_RANK = 0.05, MATTER_RANK = 0.98, USUAL_DEVIATIONS = 0.5,
                    MOST_DEVIATIONS = 3;
static const double LEAST_DEPTH = 0.05; /* of the pores below 0, as a share of their contrast */
static const double NARROWEST = 1.02;
static const double METAL_INTEGRAL = 5; /* from which on dark streaks could pass for pores */

typedef struct preview {
    tl_context *context;
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_ct_samples samples;
    tl_array slices;
    double *values; /* room for those of the slices */
} preview;

/* Averages a row down to COLUMNS, which span the same width. Returns its highest value. */
static double narrow_row(const float *row, int64_t columns, double air, float *out) {
    double highest = 0;
    for (int64_t i = 0; i < COLUMNS; i++) {
        const int64_t from = i * columns, to = from + columns; /* in 1 / COLUMNS of a column */
        double sum = 0;
        for (int64_t column = from / COLUMNS; column * COLUMNS < to; column++) {
            const int64_t overlap =
                tl_min(to, (column + 1) * COLUMNS) - tl_max(from, column * COLUMNS);
            sum += (double)overlap * row[column];
            highest = row[column] > highest ? row[column] : highest;
        }
        out[i] = (float)(sum / (double)columns - air);
    }
    return highest - air;
}

/* Each row of a cone stands for a slice. */
static tl_ct_geometry narrow_geometry(tl_ct_geometry geometry, int64_t rows) {
    const double scale = (double)COLUMNS / (double)geometry.columns;
    geometry.beam = geometry.beam == TL_BEAM_CONE ? TL_BEAM_FAN : geometry.beam;
    geometry.yaw_rad = geometry.tilt_rad = geometry.lean_rad = geometry.row_pitch_mm = 0;
    geometry.heights_mm = NULL;
    geometry.center_row = NAN;
    geometry.center_column = (geometry.center_column + 0.5) * scale - 0.5;
    geometry.pitch_mm /= scale;
    geometry.columns = COLUMNS;
    geometry.rows = rows;
    return geometry;
}

/* Leaves the values within the slices' circle in `work->values`, in order. */
static tl_status reconstruct(const preview *work, double width, int64_t *count, tl_error *error) {
    const tl_planner_options planner = {sizeof planner, .tuning = TL_TUNING_NEVER};
    const tl_fbp_options options = {sizeof options, TL_FILTER_HANN, width, .planner = &planner};
    tl_fbp *plan;
    TL_TRY(tl_fbp_create(work->context, &work->geometry, &work->grid, &options, &plan, error));
    const tl_status status = tl_fbp_run(plan, &work->samples, &work->slices, NULL, error);
    tl_fbp_destroy(plan);
    *count = 0;
    for (int i = 0; i < work->geometry.rows * SIZE * SIZE; i++) {
        const int x = 2 * (i % SIZE) + 1 - SIZE, y = 2 * (i / SIZE % SIZE) + 1 - SIZE;
        if (x * x + y * y < SIZE * SIZE)
            work->values[(*count)++] = ((const float *)work->slices.data)[i];
    }
    qsort(work->values, (size_t)*count, sizeof *work->values, tl_order_doubles);
    return status;
}

static tl_status find_levels(const preview *work, double width, double *pores, double *matter,
                             tl_error *error) {
    int64_t count;
    TL_TRY(reconstruct(work, width, &count, error));
    *pores = work->values[(int64_t)(PORE_RANK * (double)count)];
    *matter = work->values[(int64_t)(MATTER_RANK * (double)count)];
    return TL_OK;
}

static void negate_odd_views(const tl_array *views) {
    for (int64_t view = 1; view < views->shape[0]; view += 2)
        for (int64_t i = 0; i < views->strides[0]; i++)
            ((float *)views->data)[view * views->strides[0] + i] *= -1;
}

/* With every other view negated, the object cancels and the noise remains. */
static tl_status find_noise(const preview *work, double *deviation, tl_error *error) {
    int64_t count;
    negate_odd_views(&work->samples.projections);
    TL_TRY(reconstruct(work, 1, &count, error));
    negate_odd_views(&work->samples.projections);
    *deviation = (work->values[5 * count / 6] - work->values[count / 6]) / 2;
    return TL_OK;
}

/* The level changes about evenly with the inverse of the width. */
static tl_status search(const preview *work, double *width, tl_error *error) {
    double pores, matter, noise, too_wide = *width, fitting = NARROWEST;
    TL_TRY(find_levels(work, too_wide, &pores, &matter, error));
    const double least = -LEAST_DEPTH * (matter - pores);
    if (!(pores < least))
        return TL_OK;
    TL_TRY(find_noise(work, &noise, error));
    if (!(pores + MOST_DEVIATIONS * noise < least))
        return TL_OK;
    for (int i = 0; i <= HALVINGS; i++) {
        const double next = i ? 2 / (1 / too_wide + 1 / fitting) : fitting;
        TL_TRY(find_levels(work, next, &pores, &matter, error));
        const bool fits = pores + USUAL_DEVIATIONS * noise >= 0;
        if (!i && !fits) /* the object itself is negative */
            return TL_OK;
        *(fits ? &fitting : &too_wide) = next;
    }
    *width = round(200 / (1 / too_wide + 1 / fitting)) / 100;
    return TL_OK;
}

tl_status narrow_to_pores(const tl_array *integrals, const tl_ct_geometry *geometry, tl_rim rim,
                          double air, double *width, tl_error *error) {
    const char *purpose = "the object's width";
    const int64_t step = tl_ceil_div(geometry->views, MOST_VIEWS), rows = integrals->shape[1];
    const int64_t views = tl_ceil_div(geometry->views, step), voxels = rows * SIZE * SIZE;
    const tl_context_options on_cpu = {sizeof on_cpu, TL_DEVICE_CPU, .threads = 1};
    preview work = {NULL, narrow_geometry(*geometry, rows), tl_ct_grid_default(),
                    .samples = tl_ct_samples_default()};
    double angles_rad[MOST_VIEWS], highest = 0;
    float *floats;
    tl_status status;
    if (*width <= NARROWEST)
        return TL_OK;
    TL_TRY(TL_NEW(floats, voxels + views * rows * COLUMNS, purpose, error));
    TL_STEP(TL_NEW(work.values, voxels, purpose, error));
    for (int64_t line = 0; line < views * rows; line++) {
        const int64_t view = line / rows * step;
        const float *row =
            (const float *)integrals->data + (view * rows + line % rows) * geometry->columns;
        angles_rad[line / rows] = geometry->angles_rad[view];
        highest = fmax(highest,
                       narrow_row(row, geometry->columns, air, floats + voxels + line * COLUMNS));
    }
    if (highest > METAL_INTEGRAL)
        goto done;
    work.geometry.views = views;
    work.geometry.angles_rad = angles_rad;
    work.grid.size = SIZE;
    work.grid.voxel_mm = 2 * INNER_SHARE * rim.radius_mm / SIZE;
    work.slices = tl_array_3d(floats, TL_F32, rows, SIZE, SIZE);
    work.samples.projections = tl_array_3d(floats + voxels, TL_F32, views, rows, COLUMNS);
    TL_STEP(tl_context_create(&on_cpu, &work.context, error));
    status = search(&work, width, error);
done:
    tl_context_destroy(work.context);
    free(work.values);
    free(floats);
    return status;
}
