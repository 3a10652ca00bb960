/* The cases on which the filter and back-projection kernels are checked. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ct/analytic/filter_design.h"
#include "ct/analytic/fourier.h"
#include "ct/geometry/geometry.h"
#include "verify/checker.h"

typedef enum beam { PARALLEL, FLAT, CURVED } beam;

typedef struct shape {
    beam beam;
    int views, slices, columns, size;
    double voxel;  /* in columns at the axis */
    double source; /* its distance from the axis, in widths of the detector there */
    double shift;  /* of the volume's middle, likewise */
    int lines;     /* 0 for a square */
} shape;

static const shape awkward[] = {
    {PARALLEL, 37, 1, 65, 65, 1, 0, 0, 0},
    {FLAT, 40, 3, 64, 47, 1, 2, 0, 0},
    {CURVED, 21, 129, 53, 33, 1, 2, 0, 0},
    {PARALLEL, 9, 128, 200, 197, 1, 0, 0, 0},
    {FLAT, 10, 64, 240, 200, 1, 2.5, 0, 0},
    {CURVED, 11, 128, 270, 190, 1.39, 1.15, 0, 0},
    {PARALLEL, 1, 70, 8, 8, 1, 0, 0, 0},
    {CURVED, 2561, 17, 8, 16, 0.5, 3, 0, 0},
    {FLAT, 300, 33, 31, 17, 1, 4, 0, 0},
    {PARALLEL, 16, 129, 5, 3, 1, 0, 0, 0},
    {FLAT, 19, 9, 150, 41, 3.1, 3, 0, 0},
    {PARALLEL, 23, 20, 400, 21, 17, 0, 0, 0},
    {CURVED, 18, 5, 90, 70, 0.11, 2, 0.2, 0},
    {FLAT, 33, 2, 80, 80, 1, 0.85, 0, 0},
    {FLAT, 25, 4, 48, 64, 1, 0.6, 0, 0},
    {CURVED, 30, 8, 64, 48, 1, 0.55, 0, 0},
    {PARALLEL, 14, 16, 40, 40, 1, 0, 0.9, 0},
    {CURVED, 6, 1, 1024, 700, 1.4, 1.2, 0, 0},
    {PARALLEL, 90, 66, 130, 100, 1.399, 0, 0.1, 0},
    {PARALLEL, 3, 1, 4100, 128, 31, 0, 0, 0},
    {FLAT, 7, 40, 1, 16, 0.1, 30, 0, 0},
    {PARALLEL, 9, 128, 150, 131, 1, 0, 0, 21},
    {PARALLEL, 12, 3, 300, 7, 1, 0, 0.1, 290},
    {FLAT, 10, 64, 140, 19, 1, 2.5, 0, 133},
    {CURVED, 11, 33, 120, 101, 1.2, 1.5, 0.1, 34},
    {FLAT, 13, 1, 2000, 1500, 1, 3, 0, 1},
    {CURVED, 9, 5, 64, 1, 1, 0.55, 0, 70},
};

/* Small, for the reference sums every harmonic of every view at every voxel. */
static const shape awkward_for_fourier[] = {
    {PARALLEL, 7, 1, 65, 64, 1, 0, 0, 0},      {PARALLEL, 6, 19, 20, 25, 1, 0, 0, 0},
    {PARALLEL, 9, 3, 150, 21, 7.3, 0, 0, 0},   {PARALLEL, 5, 5, 40, 38, 0.11, 0, 0.2, 0},
    {PARALLEL, 1, 2, 30, 32, 1, 0, 0.5, 0},    {PARALLEL, 301, 9, 5, 3, 1, 0, 0, 0},
    {PARALLEL, 3, 1, 2500, 12, 190, 0, 0, 0},  {PARALLEL, 2, 1, 24, 512, 0.05, 0, 0, 0},
    {PARALLEL, 8, 17, 1, 1, 1, 0, 0, 0},       {PARALLEL, 70, 1, 90, 101, 0.9, 0, 0, 0},
    {PARALLEL, 7, 3, 70, 67, 1, 0, 0, 20},     {PARALLEL, 6, 17, 70, 10, 0.5, 0, 0.1, 131},
    {PARALLEL, 4, 1, 30, 1100, 0.03, 0, 0, 3}, {PARALLEL, 5, 2, 40, 1, 2, 0, 0, 18},
};

static shape random_shape(uint64_t *random) {
    shape made = {.beam = (beam)(3 * tl_uniform(random))};
    made.views = tl_check_between(random, 2, 150);
    made.slices = tl_check_between(random, 1, 140);
    made.columns = tl_check_between(random, 16, 300);
    made.size = tl_check_between(random, made.slices < 8 ? 64 : 24, 90);
    made.voxel = (0.3 + tl_uniform(random)) * made.columns / made.size;
    made.source = 1.5 + 4 * tl_uniform(random);
    made.shift = 0.2 * tl_uniform(random);
    made.lines = tl_uniform(random) < 0.5 ? made.size : tl_check_between(random, 12, 90);
    return made;
}

typedef struct trial {
    tl_exercise exercise;
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    uint64_t random;
    tl_array inputs[TL_EXERCISE_INPUTS], output; /* the host copies */
    tl_filter_task filter;
    tl_backproject_task backproject;
} trial;

/* Slices differ in size by 16 orders of magnitude. */
static float unit_of(int64_t slice) {
    static const float units[] = {1, 1e-8F, 1e8F, 3e-3F, 5e4F};
    return units[slice % TL_COUNT(units)];
}

/* An array with a spare element after each line, in new memory that is all poison. */
static tl_status make_array(tl_array *array, tl_type type, const int64_t extents[3], int64_t *count,
                            tl_error *error) {
    *array = tl_array_3d(NULL, type, extents[0], extents[1], extents[2] + 1);
    array->shape[2] = extents[2];
    *count = extents[0] * array->strides[0];
    array->data = tl_calloc(*count, (int64_t)tl_type_size(type), "a check", error);
    if (!array->data)
        return TL_ERROR_MEMORY;
    memset(array->data, 0xff, (size_t)*count * tl_type_size(type));
    return TL_OK;
}

/* Fills an input with level + spread x noise; with `has_units`, times the slice's unit. */
static tl_status make_input(trial *made, int index, tl_type type, int64_t frames, float level,
                            float spread, bool has_units, tl_error *error) {
    tl_array *array = &made->inputs[index];
    const int64_t extents[] = {frames, made->geometry.rows, made->geometry.columns};
    int64_t count;
    TL_TRY(make_array(array, type, extents, &count, error));
    made->exercise.inputs[index] = array->data;
    made->exercise.input_bytes[index] = count * (int64_t)tl_type_size(type);
    for (int64_t i = 0; i < count; i++) {
        if (i % array->strides[1] == extents[2])
            continue;
        const float value = (level + spread * tl_noise(made->random++)) *
                            (has_units ? unit_of(i / array->strides[1] % extents[1]) : 1);
        if (type == TL_F32)
            ((float *)array->data)[i] = value;
        else
            ((uint16_t *)array->data)[i] = (uint16_t)fmaxf(value, 0);
    }
    return TL_OK;
}

static tl_status make_output(trial *made, const int64_t extents[3], int slice_axis, bool has_units,
                             bool is_filled, tl_error *error) {
    tl_exercise *exercise = &made->exercise;
    TL_TRY(make_array(&made->output, TL_F32, extents, &exercise->output_count, error));
    exercise->output = made->output.data;
    TL_TRY(TL_NEW(exercise->units, exercise->output_count, "a check", error));
    for (int64_t i = 0; i < exercise->output_count; i++) {
        exercise->units[i] =
            has_units ? unit_of(i / made->output.strides[slice_axis] % extents[slice_axis]) : 1;
        if (is_filled && i % made->output.strides[1] < extents[2])
            exercise->output[i] = exercise->units[i] * tl_noise(made->random++);
    }
    return TL_OK;
}

static tl_array placed(tl_array array, void *data) {
    array.data = data;
    return array;
}

static tl_array as_field(const tl_array *frames, void *data) {
    return (tl_array){.data = data,
                      .ndim = 2,
                      .shape = {frames->shape[1], frames->shape[2]},
                      .strides = {frames->strides[1], 1}};
}

static const void *bind_filter(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->filter.samples.projections = placed(made->inputs[0], buffers->inputs[0]);
    made->filter.samples.flat = as_field(&made->inputs[1], buffers->inputs[1]);
    made->filter.samples.dark = as_field(&made->inputs[2], buffers->inputs[2]);
    made->filter.filtered = placed(made->output, buffers->output);
    made->filter.repaired = buffers->counter;
    return &made->filter;
}

/* Counts, some of them below the dark, with flats, some of them dead, and beam hardening; or floats
 * with a run of NaN. Some cases are the later views and rows of a cone beam, and some have an
 * offset detector. */
static tl_status check_filter(tl_checker *checker, trial made, int index, bool filters,
                              tl_error *error) {
    const tl_ct_geometry *geometry = &made.geometry;
    const bool has_counts = index % 2;
    tl_ct_geometry wide = *geometry;
    tl_status status;
    made.filter.samples =
        (tl_ct_samples){.hardening = {0, 1}, .least_signal = index % 4 == 1 ? 8 : 0};
    for (int power = 0; has_counts && power < TL_COUNT(made.filter.samples.hardening); power++)
        made.filter.samples.hardening[power] += powf(0.1F, (float)power + 1);
    if (geometry->beam == TL_BEAM_FAN && index % 3) {
        made.geometry.beam = TL_BEAM_CONE;
        made.filter.first_view = (int)geometry->views / 3;
        made.filter.first_row = 7;
    }
    if (filters && index % 4 == 1) {
        wide.columns += wide.columns / 3;
        wide.center_column +=
            (double)(index % 8 == 1 ? wide.columns - geometry->columns : 0) + (index % 3 - 1) * 0.2;
    }
    const int64_t views = geometry->views - made.filter.first_view;
    tl_filter_problem problem = tl_filter_problem_shape(geometry, &wide, (int)geometry->rows);
    TL_STEP(tl_filter_problem_design(&problem, geometry, (tl_filter)(index % (TL_FILTER_NONE + 1)),
                                     1.5 + index % 3, error));
    if (has_counts) {
        TL_STEP(make_input(&made, 0, TL_U16, views, 1000, 1000, false, error));
        TL_STEP(make_input(&made, 1, TL_F32, 1, 1500, 1450, false, error));
        TL_STEP(make_input(&made, 2, TL_F32, 1, 100, 10, false, error));
    } else {
        TL_STEP(make_input(&made, 0, TL_F32, views, 0, 1, true, error));
        const int64_t count = made.exercise.input_bytes[0] / 4;
        for (int64_t i = count / 3; i < tl_min(count / 3 + 2 * geometry->columns + 1, count); i++)
            ((float *)made.inputs[0].data)[i] = NAN;
    }
    TL_STEP(make_output(&made, (int64_t[]){views, geometry->rows, wide.columns}, 1, !has_counts,
                        false, error));
    made.exercise.operation = filters ? TL_OPERATION_FILTER : TL_OPERATION_INTEGRALS;
    made.exercise.problem = &problem;
    made.exercise.bind = bind_filter;
    status = tl_checker_run(checker, &made.exercise, error);
done:
    tl_exercise_free(&made.exercise);
    tl_filter_problem_free(&problem);
    return status;
}

static const void *bind_backproject(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->backproject.filtered = placed(made->inputs[0], buffers->inputs[0]);
    made->backproject.volume = placed(made->output, buffers->output);
    return &made->backproject;
}

/* Some cases add the later views to an existing volume, and some fill only part of their plan. */
static tl_status check_backproject(tl_checker *checker, trial made, int index,
                                   const char *operation, tl_error *error) {
    const tl_ct_geometry *geometry = &made.geometry;
    const int planned_slices = (int)geometry->rows + (index % 5 == 3 ? 40 : 0);
    tl_status status;
    tl_backproject_problem problem;
    made.backproject.adds = index % 3 == 2;
    made.backproject.first_view = made.backproject.adds ? (int)geometry->views / 3 : 0;
    TL_STEP(tl_backproject_problem_make(&problem, geometry, &made.grid, planned_slices, error));
    TL_STEP(make_input(&made, 0, TL_F32, geometry->views - made.backproject.first_view, 0, 1, true,
                       error));
    TL_STEP(make_output(&made, (int64_t[]){geometry->rows, made.grid.lines, made.grid.size}, 0,
                        true, made.backproject.adds, error));
    made.exercise.operation = operation;
    made.exercise.problem = &problem;
    made.exercise.bind = bind_backproject;
    status = tl_checker_run(checker, &made.exercise, error);
done:
    tl_exercise_free(&made.exercise);
    tl_backproject_problem_free(&problem);
    return status;
}

static tl_status describe(trial *made, const shape *form, double *angles_rad, tl_error *error) {
    static const char *const beams[] = {"parallel", "flat fan", "curved fan"};
    const double pitch_mm = 0.3, magnification = form->beam == PARALLEL ? 1 : 1.7;
    const double width_mm = form->columns * pitch_mm / magnification;
    for (int view = 0; view < form->views; view++)
        angles_rad[view] = 2 * M_PI * tl_uniform(&made->random);
    made->geometry = (tl_ct_geometry){
        .struct_size = sizeof made->geometry,
        .beam = form->beam == PARALLEL ? TL_BEAM_PARALLEL : TL_BEAM_FAN,
        .detector = form->beam == CURVED ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT,
        .views = form->views,
        .rows = form->slices,
        .columns = form->columns,
        .angles_rad = angles_rad,
        .pitch_mm = pitch_mm,
        .center_column = (form->columns - 1) * (0.5 + 0.05 * tl_noise(made->random++)),
        .source_axis_mm = form->source * width_mm,
        .source_detector_mm = form->source * width_mm * magnification};
    made->grid = (tl_ct_grid){sizeof made->grid,
                              form->size,
                              form->voxel * pitch_mm / magnification,
                              form->shift * width_mm,
                              .center_y_mm = -0.5 * form->shift * width_mm,
                              .lines = form->lines};
    made->exercise.exact_limit = 1e-4 * fmax(1, form->columns / 1024.0);
    snprintf(made->exercise.description, sizeof made->exercise.description,
             "%s, %d views x %d rows x %d columns, size %dx%d, voxel %.2f columns, source at %.2f "
             "widths",
             beams[form->beam], form->views, form->slices, form->columns, form->size,
             form->lines ? form->lines : form->size, form->voxel, form->source);
    return tl_ct_complete(&made->geometry, &made->grid, error);
}

static tl_status run_shape(tl_checker *checker, trial made, shape form, int index, bool is_fourier,
                           tl_error *error) {
    tl_status status;
    double *angles_rad;
    TL_TRY(TL_NEW(angles_rad, form.views, "a check", error));
    TL_STEP(describe(&made, &form, angles_rad, error));
    if (!is_fourier) {
        TL_STEP(check_filter(checker, made, index, true, error));
        TL_STEP(check_filter(checker, made, index, false, error));
    }
    TL_STEP(check_backproject(checker, made, index,
                              is_fourier ? TL_OPERATION_FOURIER : TL_OPERATION_BACKPROJECT, error));
done:
    free(angles_rad);
    return status;
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const shape form = index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    return run_shape(checker, (trial){.random = random}, form, index, false, error);
}

static tl_status run_fourier_case(tl_checker *checker, int index, uint64_t random,
                                  tl_error *error) {
    shape form = random_shape(&random);
    form = index < TL_COUNT(awkward_for_fourier) ? awkward_for_fourier[index]
                                                 : (shape){PARALLEL,
                                                           1 + form.views / 8,
                                                           1 + form.slices / 8,
                                                           form.columns / 2,
                                                           form.size / 2,
                                                           form.voxel,
                                                           0,
                                                           form.shift,
                                                           form.lines / 2};
    return run_shape(checker, (trial){.random = random}, form, index, true, error);
}

const tl_check_suite tl_ct_suite = {TL_COUNT(awkward), run_case};
const tl_check_suite tl_fourier_suite = {TL_COUNT(awkward_for_fourier), run_fourier_case};
