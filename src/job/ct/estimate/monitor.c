/* Turning a monitor's readings into the line integral that the beam's change adds to each view, and
 * checking a file's own readings against one row of the scan. */
#include "job/ct/estimate/monitor.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "job/ct/estimate/beam_changes.h"
#include "job/ct/reading/decoding.h"
#include "job/ct/reading/mending.h"
#include "job/ct/reading/series.h"
#include "job/ct/reading/window.h"
#include "job/source/source.h"
#include <inttypes.h>
#include <strings.h>

/* Below this share of its mean, a reading is of a view without beam, which stays as it is. */
static const double LEAST_READING = 0.1;
/* Changes below this are those of a ring that is topped up, and the scan is not read for them. */
static const double STEADY = 0.003;
/* The views contradict a monitor that raises the squared steps between them by this factor. */
static const double CONTRADICTS = 1.5;

bool gives_monitor(const settings *set) {
    return set->monitor && strcasecmp(set->monitor, "auto") != 0 &&
           strcasecmp(set->monitor, "none") != 0;
}

/* Of the readings that are above 0; NaN if those are not most. */
static double mean_reading(const double *readings, int64_t count) {
    double sum = 0;
    int64_t sound = 0;
    for (int64_t i = 0; i < count; i++)
        if (readings[i] > 0 && isfinite(readings[i]))
            sum += readings[i], sound++;
    return 2 * sound > count ? sum / (double)sound : NAN;
}

static double series_reading(const double *flats, const flat_series *series, int64_t index) {
    const int64_t first = series->starts[index];
    return mean_reading(flats + first, series->starts[index + 1] - first);
}

/* What the monitor read for the flat that a used view is divided by. */
static double flat_reading(const double *flats, const flat_series *series, int64_t view) {
    const double position = series->count > 1 ? series->positions[view] : 0;
    const int64_t before = (int64_t)position, after = tl_min(before + 1, series->count - 1);
    const double one = series_reading(flats, series, before);
    return one + (position - (double)before) * (series_reading(flats, series, after) - one);
}

/* Without readings for the flats, those are taken to have had the views' mean. */
static tl_status find_changes(const scan *input, const settings *set, io_monitor monitor,
                              float *changes, tl_error *error) {
    const double mean = mean_reading(monitor.views, input->file_views);
    const bool has_flats = monitor.flats && input->flat.frames.stack && !input->flat.frames.file;
    flat_series series = {0};
    tl_status status = TL_OK;
    if (has_flats)
        TL_STEP(series_by_time(input, &series, error));
    if (has_flats && set->flat_mode == FLATS_MEAN) {
        series.starts[1] = series.starts[series.count];
        series.count = 1;
    }
    for (int64_t view = 0; view < input->views.count; view++) {
        const double own = monitor.views[input->views.first + view * input->views.step];
        const double flat = has_flats ? flat_reading(monitor.flats, &series, view) : NAN;
        changes[view] = own > LEAST_READING * mean && isfinite(own)
                            ? (float)log((flat > LEAST_READING * mean ? flat : mean) / own)
                            : 0;
    }
done:
    free(series.starts);
    free(series.positions);
    return status;
}

static double root_mean_square(const float *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)values[i] * values[i];
    return sqrt(sum / (double)count);
}

/* The mean of a row changes slowly as the object turns, so its steps show a flickering beam. */
static bool is_contradicted(const float *integrals, int64_t columns, const float *changes,
                            int64_t views) {
    double plain = 0, divided = 0;
    for (int64_t view = 1; view < views; view++) {
        const float *line = integrals + view * columns;
        double step = 0;
        for (int64_t i = 0; i < columns; i++)
            step += (line[i] - line[i - columns]) / (double)columns;
        plain += step * step;
        divided += pow(step - (changes[view] - changes[view - 1]), 2);
    }
    return divided > CONTRADICTS * plain + (double)views * pow(STEADY, 2);
}

static tl_status judge_monitor(const scan *input, const job *work, const float *changes,
                               bool *is_of_use, tl_error *error) {
    const int64_t views = input->views.count, row = input->rows / 2;
    const double size = root_mean_square(changes, views);
    *is_of_use = false;
    if (size < STEADY)
        return TL_OK;
    scan plain = *input;
    row_band window = band_of(&plain, NULL, 0);
    float *values = NULL;
    tl_status status;
    memset(plain.hardening, 0, sizeof plain.hardening);
    if (plain.needs_open_beam) /* any level shows the steps */
        plain.flat = (scan_field){.has_level = true, .level = 1e30F};
    TL_STEP(TL_NEW(values, views * input->columns, "checking the monitor", error));
    const tl_array integrals = tl_array_3d(values, TL_F32, views, 1, input->columns);
    TL_STEP(scan_decode_rows(input, &(io_range){row, 1, 1}, 1, work, error));
    TL_STEP(window_reserve(&window, 1, error));
    TL_STEP(window_integrals(&window, row, row + 1, &integrals, error));
    if (is_contradicted(values, input->columns, changes, views))
        job_note(work, "the file's monitor is not used, as the views do not change with it");
    else
        *is_of_use = plain.needs_open_beam ||
                     size > HARMLESS_CHANGE * root_mean_square(values, views * input->columns);
done:
    free(window.memory);
    free(values);
    return status;
}

static tl_status read_monitor(const scan *input, const job *work, double **readings,
                              tl_error *error) {
    const char *path = work->settings.monitor;
    int64_t count;
    TL_TRY(source_read_list(work, path, io_read_curve, 1, 1, readings, &count, error));
    if (count != input->file_views)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "--monitor %.800s has %" PRId64 " readings, but the scan has %" PRId64
                       " views; list one for each view, and none for flats or darks",
                       path, count, input->file_views);
    return isnan(mean_reading(*readings, count))
               ? TL_FAIL(error, TL_ERROR_DATA,
                         "--monitor %.800s must have the beam's strength, which is above 0", path)
               : TL_OK;
}

/* The readings do not fit if --layout overrules which axis the views are. */
static bool has_stated_views(const scan *input) {
    return input->is_sinograms ==
           (input->file->scan.layout == IO_LAYOUT_SINOGRAMS || input->file->data->ndim < 3);
}

tl_status follow_monitor(scan *input, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    const bool is_given = gives_monitor(set),
               is_off = set->monitor && strcasecmp(set->monitor, "none") == 0;
    if (!is_given && (is_off || !input->file->monitor.views || set->values != VALUES_COUNTS ||
                      !has_stated_views(input)))
        return TL_OK;
    double *given = NULL;
    float *changes = NULL;
    bool is_of_use = true;
    tl_status status;
    if (is_given)
        TL_STEP(read_monitor(input, work, &given, error));
    TL_STEP(TL_NEW(changes, input->views.count, "the monitor", error));
    TL_STEP(find_changes(input, set, is_given ? (io_monitor){given, NULL} : input->file->monitor,
                         changes, error));
    if (!is_given)
        TL_STEP(judge_monitor(input, work, changes, &is_of_use, error));
    if (!is_of_use)
        goto done;
    job_note(
        work,
        "the views are divided by the monitor, which changes them by %.2g%% rms; see --monitor",
        100 * root_mean_square(changes, input->views.count));
    status = scan_level_views(input, set, changes, &input->data.monitored, error);
done:
    free(changes);
    free(given);
    return status;
}
