/* The air is measured twice in each view, from separate pixels. What the two measures share is the
 * beam's change, and the rest is noise, or a part of the object that comes near one edge. */
#include "job/ct/estimate/beam_changes.h"
#include "core/sizes.h"
#include "ct/estimate/axis/rules.h"
#include "job/transfer.h"

enum { FEWEST_VIEWS = 8, WIDEST_BAND = 16, GLANCED_VIEWS = 48 };
/* The changes' deviation must be so many times their noise. */
static const double CLEAR_CHANGE = 2;

/* The median of a band at one edge. If only one edge is in air, each half takes every other column
 * of it. */
static double air_of(const tl_array *integrals, tl_rim rim, int64_t view, int half) {
    const int64_t columns = integrals->shape[2];
    const int64_t band = tl_min(tl_max(2, columns / 64), WIDEST_BAND);
    const bool shares_edge = rim.edges == 1;
    const int edge = rim.first_edge + (shares_edge ? 0 : half);
    double values[TL_AXIS_ROWS * WIDEST_BAND];
    size_t count = 0;
    for (int64_t row = 0; row < integrals->shape[1]; row++) {
        const float *line =
            (const float *)integrals->data + view * integrals->strides[0] + row * columns;
        for (int64_t i = shares_edge ? half : 0; i < band; i += 1 + shares_edge)
            values[count++] = line[tl_column_inside(columns, edge, i)];
    }
    qsort(values, count, sizeof *values, tl_order_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double mean_square(const tl_array *integrals, double air) {
    const int64_t count = integrals->shape[1] * integrals->shape[2];
    double sum = 0;
    for (int64_t view = 0; view < integrals->shape[0]; view++)
        for (int64_t i = 0; i < count; i++)
            sum += pow(((const float *)integrals->data)[view * integrals->strides[0] + i] - air, 2);
    return sum / (double)(count * integrals->shape[0]);
}

/* `doubt` scales the variances that the changes must exceed. */
static bool measure(const tl_array *integrals, tl_rim rim, double doubt, float *changes) {
    const int64_t views = integrals->shape[0];
    if (views < FEWEST_VIEWS || integrals->shape[2] < WIDEST_BAND)
        return false;
    double means[2] = {0}, squares[2] = {0}; /* of the halves' mean, and of half their difference */
    for (int64_t view = 0; view < views; view++) {
        const double one = air_of(integrals, rim, view, 0), other = air_of(integrals, rim, view, 1);
        const double both[] = {(one + other) / 2, (one - other) / 2};
        changes[view] = (float)both[0];
        for (int i = 0; i < 2; i++) {
            means[i] += both[i] / (double)views;
            squares[i] += both[i] * both[i] / (double)views;
        }
    }
    const double noise = squares[1] - means[1] * means[1];
    const double shared = squares[0] - means[0] * means[0] - noise;
    subtract_beam_change(changes, views, (float)means[0]);
    return shared > doubt * CLEAR_CHANGE * CLEAR_CHANGE * noise &&
           shared > doubt * HARMLESS_CHANGE * HARMLESS_CHANGE * mean_square(integrals, means[0]);
}

/* A few views are enough to see that the beam is steady, which it mostly is. Their step is odd, so
 * that they do not miss a beam that alternates. */
bool find_beam_changes(const tl_array *integrals, tl_rim rim, float *changes) {
    const int64_t views = integrals->shape[0], step = views / GLANCED_VIEWS | 1;
    const tl_array some = array_picked(integrals, 0, 0, tl_ceil_div(views, step), step);
    return measure(&some, rim, 0.25, changes) && measure(integrals, rim, 1, changes);
}

/* The mean of the middle row. */
static tl_status brightness_of(const scan *input, bool is_dark, io_range frames, double *brightness,
                               tl_error *error) {
    const field_source field = scan_field_source(input, is_dark);
    int64_t usable = 0;
    for (int64_t i = 0; i < frames.count; i++)
        usable += !scan_frame_is_odd(input, is_dark, frames.first + i);
    *brightness = field.frames.stack ? NAN : field.level;
    if (!usable)
        return TL_OK;
    float *means;
    const tl_status status =
        field_mean_of_rows(field, frames, io_span(input->rows / 2, 1), &means, error);
    *brightness = 0;
    for (int64_t i = 0; status == TL_OK && i < input->columns; i++)
        *brightness += means[i] / (double)input->columns;
    free(means);
    return status;
}

static io_range all_frames(const scan *input, const scan_field *field) {
    return io_span(0, field->frames.stack ? scan_field_frames(input, field->frames.stack) : 0);
}

tl_status follow_flat_series(const tl_array *integrals, const scan *input, io_range placed,
                             tl_error *error) {
    const flat_series *series = &input->series;
    if (series->count < 2)
        return TL_OK;
    double dark, mean, *flats;
    tl_status status = TL_OK;
    TL_TRY(brightness_of(input, true, all_frames(input, &input->dark), &dark, error));
    TL_TRY(brightness_of(input, false, all_frames(input, &input->flat), &mean, error));
    TL_TRY(TL_NEW(flats, series->count, "the flats' times", error));
    for (int64_t i = 0; i < series->count; i++) {
        const io_range frames =
            io_span(series->starts[i], series->starts[i + 1] - series->starts[i]);
        TL_STEP(brightness_of(input, false, frames, &flats[i], error));
        flats[i] = !isnan(flats[i]) ? flats[i] : i ? flats[i - 1] : mean;
    }
    for (int64_t view = 0; view < integrals->shape[0]; view++) {
        const int64_t *kept = input->kept.views;
        const double position =
            series->positions[kept ? (kept[view] - placed.first) / placed.step : view];
        const int64_t before = tl_min((int64_t)position, series->count - 2);
        const double own =
            flats[before] + (position - (double)before) * (flats[before + 1] - flats[before]);
        if (own > dark && mean > dark)
            subtract_beam_change((float *)integrals->data + view * integrals->strides[0],
                                 integrals->strides[0], (float)log((mean - dark) / (own - dark)));
    }
done:
    free(flats);
    return status;
}
