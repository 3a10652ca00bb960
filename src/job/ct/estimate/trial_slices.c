/* Narrowing the sample rows, and reconstructing them on one thread of the CPU. */
#include "job/ct/estimate/trial_slices.h"
#include "core/error.h"
#include "core/sizes.h"

enum { COLUMNS = 64, MOST_VIEWS = 512 };
static const double INNER_SHARE = 0.8; /* of the field's radius */
static const double METAL_INTEGRAL = 5;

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

tl_status trial_slices_open(trial_slices *work, const tl_array *integrals,
                            const tl_ct_geometry *geometry, tl_rim rim, double air,
                            tl_error *error) {
    const char *purpose = "the object's width";
    const int64_t step = tl_ceil_div(geometry->views, MOST_VIEWS), rows = integrals->shape[1];
    const int64_t views = tl_ceil_div(geometry->views, step),
                  voxels = rows * TRIAL_SIZE * TRIAL_SIZE;
    const tl_context_options on_cpu = {sizeof on_cpu, TL_DEVICE_CPU, .threads = 1};
    float *floats;
    *work = (trial_slices){NULL, narrow_geometry(*geometry, rows), tl_ct_grid_default(),
                           .samples = tl_ct_samples_default()};
    TL_TRY(TL_NEW(floats, voxels + views * rows * COLUMNS, purpose, error));
    work->slices = tl_array_3d(floats, TL_F32, rows, TRIAL_SIZE, TRIAL_SIZE);
    work->samples.projections = tl_array_3d(floats + voxels, TL_F32, views, rows, COLUMNS);
    TL_TRY(TL_NEW(work->values, voxels, purpose, error));
    TL_TRY(TL_NEW(work->angles_rad, views, purpose, error));
    for (int64_t line = 0; line < views * rows; line++) {
        const int64_t view = line / rows * step;
        const float *row =
            (const float *)integrals->data + (view * rows + line % rows) * geometry->columns;
        work->angles_rad[line / rows] = geometry->angles_rad[view];
        work->has_metal |= narrow_row(row, geometry->columns, air,
                                      floats + voxels + line * COLUMNS) > METAL_INTEGRAL;
    }
    work->geometry.views = views;
    work->geometry.angles_rad = work->angles_rad;
    work->grid.size = TRIAL_SIZE;
    work->grid.voxel_mm = 2 * INNER_SHARE * rim.radius_mm / TRIAL_SIZE;
    return tl_context_create(&on_cpu, &work->context, error);
}

tl_status trial_slices_make(const trial_slices *work, double width, tl_error *error) {
    const tl_planner_options planner = {sizeof planner, .tuning = TL_TUNING_NEVER};
    const tl_fbp_options options = {sizeof options, TL_FILTER_HANN, width, .planner = &planner};
    tl_fbp *plan;
    TL_TRY(tl_fbp_create(work->context, &work->geometry, &work->grid, &options, &plan, error));
    const tl_status status = tl_fbp_run(plan, &work->samples, &work->slices, NULL, error);
    tl_fbp_destroy(plan);
    return status;
}

void trial_slices_close(trial_slices *work) {
    tl_context_destroy(work->context);
    free(work->angles_rad);
    free(work->values);
    free(work->slices.data);
}
