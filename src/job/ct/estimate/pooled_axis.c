/* Averaging first the rows of a scan and then its neighboring views, until the axis shows. */
#include "job/ct/estimate/pooled_axis.h"
#include "ct/geometry/orbit.h"

enum { MOST_POOLED_ROWS = 64 /* of each band */, POOLED_VIEWS = 96 };
static const double POOLED_REACH_RAD = 6 * M_PI / 180;

static void keep_better(axis_finding *found, const axis_finding *other) {
    if (other->is_matched &&
        (!found->is_matched ||
         (is_weak(found) != is_weak(other) ? is_weak(found)
                                           : other->axis.mismatch < found->axis.mismatch)))
        *found = *other;
}

/* Leaves the mean of all rows at the start of the array's memory. */
static tl_array merge_rows(const tl_array *bands) {
    const int64_t *shape = bands->shape;
    float *values = bands->data;
    for (int64_t view = 0; view < shape[0]; view++)
        for (int64_t column = 0; column < shape[2]; column++) {
            float sum = 0;
            for (int64_t row = 0; row < shape[1]; row++)
                sum += values[(view * shape[1] + row) * shape[2] + column];
            values[view * shape[2] + column] = sum / (float)shape[1];
        }
    return tl_array_3d(values, TL_F32, shape[0], 1, shape[2]);
}

/* The mean of some slices' sinograms is the sinogram of their mean, with less noise. */
static tl_status pool_rows(const axis_source *source, axis_sample rows, axis_finding *found,
                           tl_error *error) {
    const int64_t count = source->showing->end - source->showing->first;
    const int64_t height = tl_ceil_div(count, TL_AXIS_ROWS), bands = count / height;
    const tl_axis_bins bins = {source->showing->first + (count - bands * height) / 2, height, bands,
                               tl_min(height, MOST_POOLED_ROWS)};
    axis_finding pooled;
    tl_status status;
    rows.integrals.data = NULL;
    TL_STEP(sample_bands(source->input, source->work, &bins, source->held_bytes, &rows.integrals,
                         error));
    for (int round = 0; round < 2; round++) {
        if (round)
            rows.integrals = merge_rows(&rows.integrals);
        TL_STEP(match_sample(&rows, &pooled, error));
        pooled.pooled_rows = bins.count * bins.taken;
        const bool is_blank = found->is_blank && pooled.is_blank;
        keep_better(found, &pooled);
        found->is_blank = is_blank;
    }
done:
    free(rows.integrals.data);
    return status;
}

static void average_near(const axis_sample *sample, int64_t middle, int64_t reach, float *mean,
                         double *angle_rad) {
    const double *angles = sample->geometry.angles_rad;
    const int64_t values = sample->integrals.strides[0], last = sample->geometry.views - 1;
    double count = 0;
    for (int64_t view = tl_max(middle - reach, 0); view <= tl_min(middle + reach, last); view++) {
        if (fabs(angles[view] - angles[middle]) > POOLED_REACH_RAD)
            continue;
        const float *next = (const float *)sample->integrals.data + view * values;
        const float share = (float)(1 / ++count);
        for (int64_t i = 0; i < values; i++)
            mean[i] += share * (next[i] - mean[i]);
        *angle_rad += (angles[view] - *angle_rad) / count;
    }
}

/* The mean over an arc mirrors that over the opposite arc. The ends of a half turn have none. */
tl_status pool_views(const axis_sample *sample, axis_finding *found, tl_error *error) {
    const int64_t *shape = sample->integrals.shape, step = tl_ceil_div(shape[0], POOLED_VIEWS);
    const double *angles = sample->geometry.angles_rad;
    if (step < 2 || fabs(angles[shape[0] - 1] - angles[0]) < TL_OFFSET_RANGE_RAD)
        return TL_OK;
    double angles_rad[POOLED_VIEWS] = {0};
    axis_sample means = *sample;
    axis_finding pooled;
    float *values;
    const int64_t count = means.geometry.views = shape[0] / step;
    TL_TRY(TL_NEW(values, count * shape[1] * shape[2], "finding the axis", error));
    means.integrals = tl_array_3d(values, TL_F32, count, shape[1], shape[2]);
    means.geometry.angles_rad = angles_rad;
    for (int64_t i = 0; i < count; i++)
        average_near(sample, (2 * i + 1) * shape[0] / (2 * count), step,
                     values + i * shape[1] * shape[2], &angles_rad[i]);
    const tl_status status = match_sample(&means, &pooled, error);
    free(values);
    /* The means are blurred, which lowers a mismatch even where noise is not its cause. */
    const bool is_looser = found->is_matched && is_weak(&pooled) &&
                           pooled.axis.column_error > found->axis.column_error;
    if (status == TL_OK && !found->is_blank && !is_looser &&
        (is_weak(found) || pooled.axis.knows_sense))
        keep_better(found, &pooled);
    return status;
}

tl_status pool_for_axis(const axis_source *source, const axis_sample *sample, axis_finding *found,
                        tl_error *error) {
    if (is_weak(found) && source->showing->end - source->showing->first > 1)
        TL_TRY(pool_rows(source, *sample, found, error));
    const bool lacks_sense = sample->geometry.beam != TL_BEAM_PARALLEL && !found->axis.knows_sense;
    return is_weak(found) || lacks_sense ? pool_views(sample, found, error) : TL_OK;
}
