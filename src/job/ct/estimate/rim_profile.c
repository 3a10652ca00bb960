/* Averaging views into sectors, pooling their traces, and fitting lines to them. */
#include "job/ct/estimate/rim_profile.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/sizes.h"

enum { SECTORS = 32, LEAST_FOR_NOISE = 12 };

static bool travels(const tl_ct_geometry *geometry) {
    return geometry->vectors || geometry->heights_mm;
}

/* Where a view lies in the orbit: its angle on a circle, and otherwise its number. */
static double place_of(const tl_ct_geometry *geometry, int64_t view) {
    return travels(geometry) ? (double)view : geometry->angles_rad[view];
}

/* Sectors without a view are left out. */
typedef struct sectoring {
    const rim_profile *profile;
    const tl_array *integrals;
    const tl_ct_geometry *geometry;
    double first, span;
    int kept[SECTORS];
} sectoring;

static int sector_of(const sectoring *work, int64_t view) {
    const double turns = (place_of(work->geometry, view) - work->first) / work->span * (1 - 1e-9);
    return (int)((turns - floor(turns)) * SECTORS);
}

static void average_sector(void *context, int64_t index, int thread) {
    (void)thread;
    const sectoring *work = context;
    const int64_t size = work->profile->rows * work->profile->columns;
    float *mean = work->profile->lines + index * size;
    for (int64_t view = 0, count = 0; view < work->integrals->shape[0]; view++) {
        if (sector_of(work, view) != work->kept[index])
            continue;
        const float *values = (const float *)work->integrals->data + view * size;
        const float share = 1 / (float)++count;
#pragma omp simd
        for (int64_t i = 0; i < size; i++)
            mean[i] += share * (values[i] - mean[i]);
    }
}

static void average_sectors(rim_profile *profile, const tl_array *integrals,
                            const tl_ct_geometry *geometry) {
    double first = INFINITY, last = -INFINITY;
    for (int64_t view = 0; view < integrals->shape[0]; view++) {
        first = fmin(first, place_of(geometry, view));
        last = fmax(last, place_of(geometry, view));
    }
    const double span = fmax(travels(geometry) ? last - first : fmin(last - first, 2 * M_PI), 1e-9);
    sectoring work = {profile, integrals, geometry, first, span, {0}};
    bool has_view[SECTORS] = {false};
    for (int64_t view = 0; view < integrals->shape[0]; view++)
        has_view[sector_of(&work, view)] = true;
    for (int sector = 0; sector < SECTORS; sector++)
        if (has_view[sector])
            work.kept[profile->sectors++] = sector;
    tl_parallel_for(tl_default_threads(), profile->sectors, average_sector, &work);
}

tl_status rim_profile_open(rim_profile *profile, const tl_array *integrals,
                           const tl_ct_geometry *geometry, tl_rim rim, const int64_t insets[2],
                           tl_error *error) {
    const char *purpose = "the object's outline";
    const int64_t rows = integrals->shape[1], columns = integrals->shape[2];
    *profile = (rim_profile){rim, {insets[0], insets[1]}, .rows = rows, .columns = columns};
    TL_TRY(TL_NEW(profile->lines, tl_min(SECTORS, integrals->shape[0]) * rows * columns, purpose,
                  error));
    average_sectors(profile, integrals, geometry);
    profile->traces = rim.edges * profile->sectors * rows;
    TL_TRY(TL_NEW(profile->inwardness, columns, purpose, error));
    TL_TRY(TL_NEW(profile->values, columns, purpose, error));
    TL_TRY(TL_NEW(profile->scratch, tl_max(columns, profile->traces), purpose, error));
    TL_TRY(TL_NEW(profile->is_chosen, profile->traces, purpose, error));
    memset(profile->is_chosen, true, (size_t)profile->traces);
    for (int64_t i = 0; i < columns - tl_max(insets[0], insets[1]); i++, profile->depth++) {
        double squares = 0;
        for (int edge = rim.first_edge; edge < rim.first_edge + rim.edges; edge++)
            squares += pow(tl_column_reach_mm(geometry, (double)rim_column(profile, edge, i)), 2);
        profile->inwardness[i] = 1 - squares / (rim.edges * rim.radius_mm * rim.radius_mm);
        if (i > 0 && !(profile->inwardness[i] > profile->inwardness[i - 1]))
            break;
    }
    return TL_OK;
}

void rim_profile_close(rim_profile *profile) {
    free(profile->lines);
    free(profile->inwardness);
    free(profile->values);
    free(profile->scratch);
    free(profile->is_chosen);
}

/* Adds the first `count` samples of a trace to `sums`. */
static void add_trace(const rim_profile *profile, int64_t trace, int64_t count, double *sums) {
    const int64_t lines = profile->sectors * profile->rows;
    const int edge = profile->rim.first_edge + (int)(trace / lines);
    const float *line = profile->lines + trace % lines * profile->columns;
    for (int64_t i = 0; i < count; i++) {
        const double value = line[rim_column(profile, edge, i)] - profile->air;
        sums[i] += profile->squares ? value * value : value;
    }
}

/* The mean of those of some traces that are chosen. Returns false if none is. */
static bool pool(const rim_profile *profile, int64_t first, int64_t traces, int64_t count,
                 double *values) {
    int64_t chosen = 0;
    memset(values, 0, (size_t)count * sizeof *values);
    for (int64_t trace = first; trace < first + traces; trace++)
        if (profile->is_chosen[trace]) {
            add_trace(profile, trace, count, values);
            chosen++;
        }
    for (int64_t i = 0; chosen && i < count; i++)
        values[i] /= (double)chosen;
    return chosen > 0;
}

double rim_trace_mean(const rim_profile *profile, int64_t trace, int64_t count) {
    double values[MOST_TRACE_MEAN] = {0}, sum = 0;
    add_trace(profile, trace, count, values);
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

/* The median size of a third difference of white noise is 0.6745 sqrt(20) deviations. */
double roughness(double *values, int64_t count) {
    if (count < 4)
        return 0;
    for (int64_t i = 0; i < count - 3; i++)
        values[i] = fabs(values[i] - 3 * values[i + 1] + 3 * values[i + 2] - values[i + 3]);
    qsort(values, (size_t)count - 3, sizeof *values, tl_order_doubles);
    return values[(count - 3) / 2] / (0.6745 * sqrt(20));
}

int64_t rim_band(const rim_profile *profile) {
    return tl_min(tl_max(2, profile->depth / 32), MOST_TRACE_MEAN);
}

double rim_line_noise(const rim_profile *profile, int64_t line) {
    for (int64_t i = 0; i < profile->columns; i++)
        profile->scratch[i] = profile->lines[line * profile->columns + i];
    return roughness(profile->scratch, profile->columns);
}

double rim_largest_size(const rim_profile *profile, double air) {
    double largest = 0;
    for (int64_t i = 0; i < profile->sectors * profile->rows * profile->columns; i++)
        largest = fmax(largest, fabs(profile->lines[i] - air));
    return largest;
}

double rim_root_mean_square(const rim_profile *profile, double air) {
    const int64_t count = profile->sectors * profile->rows * profile->columns;
    double squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += (profile->lines[i] - air) * (profile->lines[i] - air);
    return sqrt(squares / (double)count);
}

/* The noise is that of the outer half, where the lines are fitted. */
void rim_profile_pool(rim_profile *profile) {
    const int64_t outer = tl_min(profile->depth, tl_max(profile->depth / 2, LEAST_FOR_NOISE));
    pool(profile, 0, profile->traces, profile->depth, profile->values);
    memcpy(profile->scratch, profile->values, (size_t)outer * sizeof(double));
    profile->noise = roughness(profile->scratch, outer);
    profile->sector_noise = 0;
    for (int64_t first = 0, tried = 0; first < profile->traces && tried < 3; first += profile->rows)
        if (pool(profile, first, profile->rows, outer, profile->scratch)) {
            profile->sector_noise = fmax(profile->sector_noise, roughness(profile->scratch, outer));
            tried++;
        }
}

/* Its error is that for noise of deviation 1. */
static rim_line least_squares(const double *x, const double *y, int64_t count) {
    double middle = 0, mean = 0, spread = 0, product = 0;
    for (int64_t i = 0; i < count; i++) {
        middle += x[i] / (double)count;
        mean += y[i] / (double)count;
    }
    for (int64_t i = 0; i < count; i++) {
        spread += (x[i] - middle) * (x[i] - middle);
        product += (x[i] - middle) * (y[i] - mean);
    }
    return (rim_line){mean, product / spread, .slope_error = 1 / sqrt(spread)};
}

/* Pores and grains that pass the rim change the slope from one sector to the next, while the shape
 * of the whole object changes it slowly. */
rim_line rim_profile_fit(const rim_profile *profile, int64_t count) {
    rim_line line = least_squares(profile->inwardness, profile->values, count);
    double previous = NAN, squares = 0, steps = 0;
    for (int64_t group = 0; group < profile->rim.edges * profile->sectors; group++) {
        if (!pool(profile, group * profile->rows, profile->rows, count, profile->scratch))
            continue;
        const double slope = least_squares(profile->inwardness, profile->scratch, count).slope;
        if (group % profile->sectors && !isnan(previous)) {
            squares += (slope - previous) * (slope - previous);
            steps++;
        }
        previous = slope;
    }
    const double scatter = sqrt(squares / 2 / fmax(steps, 1));
    line.detail = fmax(scatter - 2 * profile->sector_noise * line.slope_error, 0);
    line.slope_error = fmax(line.slope_error * profile->noise, scatter / sqrt(fmax(steps, 1)));
    return line;
}
