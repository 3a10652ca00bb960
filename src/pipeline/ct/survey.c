/* Reading the sample rows, and finding the axis from them. */
#include "pipeline/ct/survey.h"
#include "core/clock.h"
#include "core/sizes.h"

enum { SAMPLE_ROWS = 5 };

static const double SHOWING_SHARE = 0.4, DOUBTFUL_MISMATCH = 0.2;

/* How much a row of one view rises and falls, in runs of columns so
 * that noise counts little. */
static double contrast_of(const float *line, int64_t columns) {
    const int64_t run = tl_max(1, columns / 32);
    double total = 0, before = 0;
    for (int64_t first = 0; first + run <= columns; first += run) {
        double sum = 0;
        for (int64_t i = first; i < first + run; i++)
            sum += line[i];
        total += first ? fabs(sum - before) : 0;
        before = sum;
    }
    return isfinite(total) ? total : 0;
}

/* The rows are spread over those in which the middle view shows an object, whichever slices and
 * memory are asked for. */
static tl_status choose_rows(scan *input, int64_t count, int64_t *chosen, tl_error *error) {
    tl_status status = TL_OK;
    double *contrasts, most = 0;
    float *line = NULL;
    int64_t showing = 0;
    TL_TRY(TL_NEW(contrasts, input->rows, "a first look", error));
    if (input->rows > count) {
        TL_STEP(TL_NEW(line, input->rows * input->columns, "a first look", error));
        TL_STEP(scan_read_view(input, input->views.count / 2, line, error));
        for (int64_t row = 0; row < input->rows; row++)
            most = fmax(most,
                        contrasts[row] = contrast_of(line + row * input->columns, input->columns));
    }
    for (int64_t row = 0; row < input->rows; row++)
        showing += contrasts[row] >= SHOWING_SHARE * most;
    for (int64_t row = 0, rank = 0, i = 0; row < input->rows; row++)
        if (contrasts[row] >= SHOWING_SHARE * most)
            for (rank++; i < count && (2 * i + 1) * showing / (2 * count) < rank; i++)
                chosen[i] = row;
done:
    free(line);
    free(contrasts);
    return status;
}

/* With no `chosen` rows it reads counts, from rows spread over the whole detector. */
static tl_status read_rows(scan *input, const tl_array *sample, const int64_t *chosen, job *work,
                           tl_error *error) {
    const int64_t count = sample->shape[1];
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = chosen ? chosen[i] : (2 * i + 1) * input->rows / (2 * count);
        const tl_array target = tl_array_range(sample, 1, i, 1);
        tl_ct_samples samples;
        TL_TRY(scan_read(input, row, 1, row + 1, &samples, error));
        TL_TRY(chosen ? tl_ct_line_integrals(&samples, &target, NULL, error)
                      : tl_array_copy(&target, &samples.projections, error));
        TL_TRY(job_advance(work, 0, error));
    }
    return TL_OK;
}

static tl_status take_open_beam(scan *input, const tl_array *sample, job *work, tl_error *error) {
    TL_TRY(read_rows(input, sample, NULL, work, error));
    TL_TRY(find_open_beam(sample, &input->flat.level, error));
    input->flat.has_level = true;
    work->settings.flats = one_number(input->flat.level);
    job_note(work, "the open beam is taken as %g counts, from the detector's edges; see --flats",
             input->flat.level);
    return TL_OK;
}

/* The width, in detectors, of the disc whose rows fall toward their ends as these do: its squared
 * chord is a parabola. Rows that end level, as in air under a flat that is too bright, get a width
 * at which padding repeats the edge. */
static double measure_object_width(const tl_array *integrals) {
    const double widest = 100;
    const int64_t columns = integrals->shape[2],
                  inward = tl_min(tl_max(columns / 64, 1), columns - 1);
    double edge = 0, inner = 0;
    for (int64_t line = 0; line < integrals->shape[0] * integrals->shape[1]; line++) {
        const float *first = (const float *)integrals->data + line * columns,
                    *last = first + columns - 1;
        edge += (double)*first * *first + (double)*last * *last;
        inner += (double)first[inward] * first[inward] + (double)last[-inward] * last[-inward];
    }
    const double reach = 1 - 2 * (double)inward / (double)columns;
    const double width =
        inner > edge ? sqrt(1 + (1 - reach * reach) * edge / (inner - edge)) : widest;
    return round(1000 * fmin(width, widest)) / 1000;
}

/* A fan scan is matched even when its axis is given, for its sense of rotation. */
static tl_status take_axis(const tl_array *integrals, setup *made, job *work, bool needs_axis,
                           tl_error *error) {
    tl_ct_geometry *geometry = &made->geometry;
    const bool is_given = work->settings.center.numbers.count > 0;
    const char *origin = is_given ? "given" : "found";
    tl_ct_center center = tl_ct_center_default();
    tl_error why;
    const tl_status status = is_given && geometry->beam == TL_BEAM_PARALLEL
                                 ? TL_OK
                                 : tl_ct_find_center(geometry, integrals, &center, &why);
    if (status == TL_ERROR_MEMORY || (status != TL_OK && needs_axis))
        return TL_FAIL(error, status, "the axis was not found: %.900s", why.message);
    if (!is_given && status == TL_OK) {
        geometry->center_column = round(100 * center.column) / 100;
        json_object_set_new(work->results, "mismatch", json_real(center.mismatch));
        if (center.mismatch > DOUBTFUL_MISMATCH)
            job_warn(work,
                     "opposite rays match poorly about the axis that was found (mismatch %.2f); "
                     "check the "
                     "geometry and the angles, and look at `tomolith center -o trials.png`",
                     center.mismatch);
    } else if (!is_given) {
        origin = "assumed";
        job_warn(work,
                 "the axis is taken to be the detector's middle, as %s; give it with --center",
                 why.message);
    }
    if (center.reversed)
        job_warn(work,
                 "opposite rays match only with the other sense of rotation; reverse the angles "
                 "(0:-360 for 0:360), or use --flip-columns");
    work->settings.center = one_number(geometry->center_column);
    json_object_set_new(work->results, "center-origin", json_string(origin));
    return TL_OK;
}

/* A scan that takes little of the memory is read once, whole, and stays. */
static tl_status open_window(scan *input, job *work, int64_t rows, tl_error *error) {
    const settings *set = &work->settings;
    const int64_t sinogram = 4 * input->views.count * input->columns, row = scan_row_bytes(input);
    const int64_t usable = job_memory(work) - scan_fixed_bytes(input);
    const int64_t needed =
        set->memory - usable + row + rows * sinogram + 4 * input->rows * input->columns;
    if (needed > set->memory)
        return TL_FAIL(
            error, TL_ERROR_MEMORY,
            "a first look at the scan takes %.1f MiB, and --memory allows %.3g; raise it",
            (double)needed / TL_MIB, (double)set->memory / TL_MIB);
    const bool wants_all =
        set->slices.first <= 0 && (set->slices.end == UNSET || set->slices.end >= input->rows);
    const int64_t whole = tl_times(input->rows, row);
    const bool holds_all = whole <= tl_min(usable / 4, wants_all ? 2048 * TL_MIB : 64 * TL_MIB);
    tl_ct_samples samples;
    TL_TRY(scan_reserve(input, holds_all ? input->rows : 1, error));
    return holds_all ? scan_read(input, 0, input->rows, input->rows, &samples, error) : TL_OK;
}

tl_status survey_scan(scan *input, setup *made, job *work, bool needs_axis, tl_error *error) {
    tl_status status;
    double since = tl_seconds();
    const int64_t rows = tl_min(SAMPLE_ROWS, input->rows);
    float *values;
    TL_TRY(open_window(input, work, rows, error));
    TL_TRY(TL_NEW(values, input->views.count * rows * input->columns, "the sample rows", error));
    const tl_array sample = tl_array_3d(values, TL_F32, input->views.count, rows, input->columns);
    if (input->needs_open_beam)
        TL_STEP(take_open_beam(input, &sample, work, error));
    int64_t chosen[SAMPLE_ROWS] = {0};
    TL_STEP(choose_rows(input, rows, chosen, error));
    TL_STEP(read_rows(input, &sample, chosen, work, error));
    job_lap(work, "read", &since);
    if (input->guessed_values && work->settings.values == VALUES_ATTENUATION)
        warn_of_transmission(&sample, work);
    warn_of_repeated_view(&sample, made, work);
    if (isnan(work->settings.object_width))
        work->settings.object_width = measure_object_width(&sample);
    TL_STEP(take_axis(&sample, made, work, needs_axis, error));
    TL_STEP(tl_ct_get_coverage(&made->geometry, &made->coverage, error));
    warn_of_coverage(made, work);
    job_lap(work, "axis", &since);
done:
    free(values);
    return status;
}
