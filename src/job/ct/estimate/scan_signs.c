/* A ray is measured again half a turn later, by other rows, as the table has moved: that shows
 * which way the rows run. Neighboring views measure it from two places of the spot: that shows the
 * signs of the shifts. The rays lie at random among the samples, so that interpolation smooths the
 * noise equally for every reading. */
#include "job/ct/estimate/scan_signs.h"
#include "core/noise.h"
#include "job/ct/estimate/ray_pairs.h"
#include "job/executor/io_threads.h"
#include <tomolith/ct.h>

enum { PLACES = 32, PLANES = 96, HEIGHTS = 16, WINDOW_CYCLES = 6, READINGS = 8, MOST_THREADS = 8 };
static const double SAME_SHIFT_MM = 0.02;
/* A verdict takes so many standard errors among the planes, and among the places along the scan. */
static const double FIRM_SCORE = 6, FIRM_PLACE_SCORE = 2.4;
/* It must also remove this share of the mismatch, and more than the rounding of the values. */
static const double LEAST_GAIN = 0.01, LEAST_MISMATCH = 1e-8;

/* Sums of squares over the heights in one plane. */
typedef struct plane_costs {
    double mismatch[READINGS], energy;
} plane_costs;

typedef struct trial {
    io_stack *integrals;
    io_scan scan;
    int64_t cycle, window_views;
    double step_rad;
    bool pairs_spots;              /* else it pairs opposite views */
    int readings[READINGS], count; /* those that are tried */
    float *values;                 /* two windows for each thread */
    plane_costs (*costs)[PLANES];
} trial;

/* False if the scan has no such views. */
static bool place_window(const trial *test, double middle, view_window *window) {
    const double first = round(middle - 0.5 * (double)(test->window_views - 1));
    if (!(first >= 0 && first + (double)test->window_views <= (double)test->integrals->frames))
        return false;
    *window = (view_window){&test->scan, (int64_t)first, test->window_views, test->cycle, NULL};
    return true;
}

static double height_of(const view_window *window) {
    const double *heights = window->scan->trajectory.heights_mm;
    return heights ? heights[window->first + window->count / 2] : 0;
}

/* A height counts only if both views have it in every reading. */
static void compare_plane(const trial *test, const view_window windows[2], ray_plane plane,
                          uint64_t *random, plane_costs *costs) {
    const io_scan *scan = &test->scan;
    const double row_mm = scan->detector.row_pitch_mm * scan->trajectory.source_axis_mm /
                          scan->trajectory.source_detector_mm;
    const double rows = (double)(scan->detector.rows - 1),
                 apart = height_of(&windows[1]) - height_of(windows);
    const double middle = height_of(windows) + apart / 2, span = rows * row_mm - fabs(apart);
    const int64_t spot = (int64_t)(tl_uniform(random) * 1e6) % test->cycle;
    const int64_t other =
        spot +
        (test->pairs_spots ? 1 + (int64_t)(tl_uniform(random) * 1e6) % (test->cycle - 1) : 0);
    const ray_plane again =
        test->pairs_spots
            ? plane
            : (ray_plane){plane.angle_rad + copysign(M_PI, test->step_rad), -plane.offset_mm};
    double heights[HEIGHTS];
    float one[READINGS][HEIGHTS], two[READINGS][HEIGHTS];
    for (int i = 0; i < HEIGHTS; i++)
        heights[i] = middle + span * ((i + tl_uniform(random)) / HEIGHTS - 0.5);
    for (int k = 0; k < test->count; k++) {
        read_rays(&windows[0], spot, test->readings[k], plane, heights, HEIGHTS, one[k]);
        read_rays(&windows[1], other % test->cycle, test->readings[k], again, heights, HEIGHTS,
                  two[k]);
    }
    for (int i = 0; i < HEIGHTS; i++) {
        bool is_whole = true;
        for (int k = 0; k < test->count; k++)
            is_whole &= isfinite(one[k][i] - two[k][i]);
        for (int k = 0; k < test->count && is_whole; k++) {
            costs->mismatch[k] += pow(one[k][i] - two[k][i], 2);
            costs->energy += pow(one[k][i], 2) / test->count;
        }
    }
}

/* The opposite rays of a few views lie in a narrow part of the fan, which differs by place. */
static tl_status try_place(void *user, int64_t place, int thread, tl_error *error) {
    const trial *test = user;
    const io_scan *scan = &test->scan;
    const io_stack *data = test->integrals;
    const double half_fan =
        0.5 * (double)data->columns * scan->detector.pitch_mm / scan->trajectory.source_detector_mm;
    const double fan = test->pairs_spots ? 0 : half_fan * (fmod(0.618034 * (double)place, 1) - 0.5);
    const double lag =
        test->pairs_spots ? 0 : (copysign(M_PI, test->step_rad) - 2 * fan) / test->step_rad;
    const double views = (double)test->window_views, room = (double)data->frames - views - lag;
    const double middle = (views - 1) / 2 + room * ((double)place + 0.5) / PLACES;
    view_window windows[2];
    if (!place_window(test, middle, &windows[0]) || !place_window(test, middle + lag, &windows[1]))
        return TL_OK;
    for (int i = 0; i < 2 - test->pairs_spots; i++) {
        float *values =
            test->values + (2 * thread + i) * test->window_views * data->rows * data->columns;
        TL_TRY(io_read(test->integrals, io_span(windows[i].first, test->window_views),
                       io_span(0, data->rows), values, error));
        windows[i].values = windows[1].values = values;
    }
    const double *angles = scan->trajectory.angles_rad;
    const double width = (views - 2 * (double)test->cycle) * test->step_rad;
    uint64_t random = (uint64_t)place << 32;
    for (int i = 0; i < PLANES; i++) {
        double at[2];
        for (int j = 0; j < 2; j++)
            at[j] =
                (angles[windows[j].first] + angles[windows[j].first + test->window_views - 1]) / 2 +
                width * (tl_uniform(&random) - 0.5);
        const double own_fan = test->pairs_spots
                                   ? 1.5 * half_fan * (tl_uniform(&random) - 0.5)
                                   : (at[0] + copysign(M_PI, test->step_rad) - at[1]) / 2;
        const ray_plane plane = {at[0] - own_fan, scan->trajectory.source_axis_mm * sin(own_fan)};
        compare_plane(test, windows, plane, &random, &test->costs[place][i]);
    }
    return TL_OK;
}

/* The sum of the gains over its own standard error, were their signs random. */
static sign_finding judge(const trial *test, int stated, int opposite) {
    double gain = 0, plane_squares = 0, place_squares = 0, mismatch = 0, energy = 0;
    for (int place = 0; place < PLACES; place++) {
        const double before = gain;
        for (const plane_costs *costs = test->costs[place]; costs < test->costs[place] + PLANES;
             costs++) {
            gain += costs->mismatch[opposite] - costs->mismatch[stated];
            plane_squares += pow(costs->mismatch[opposite] - costs->mismatch[stated], 2);
            mismatch += (costs->mismatch[opposite] + costs->mismatch[stated]) / 2;
            energy += costs->energy;
        }
        place_squares += pow(gain - before, 2);
    }
    const double score = gain == 0 ? 0 : gain / sqrt(plane_squares);
    const bool is_firm = fabs(score) > FIRM_SCORE &&
                         fabs(gain) > FIRM_PLACE_SCORE * sqrt(place_squares) &&
                         fabs(gain) > LEAST_GAIN * mismatch + LEAST_MISMATCH * energy;
    return (sign_finding){!is_firm   ? SIGN_UNDECIDED
                          : gain > 0 ? SIGN_AS_STATED
                                     : SIGN_OPPOSITE,
                          score};
}

/* The parts of the shift that differ between views so far apart, as the bits of a reading. */
static int moving_parts(const io_trajectory *orbit, int64_t lag) {
    int parts = 0;
    for (int64_t i = TL_CT_SPOT_VALUES * lag; i < TL_CT_SPOT_VALUES * orbit->spot_count; i++)
        if (fabs(orbit->spot_shifts_mm[i] - orbit->spot_shifts_mm[i - TL_CT_SPOT_VALUES * lag]) >
            SAME_SHIFT_MM)
            parts |= 1 << i % TL_CT_SPOT_VALUES;
    return parts;
}

static tl_status run_trial(trial *test, int threads, tl_error *error) {
    memset(test->costs, 0, PLACES * sizeof *test->costs);
    return io_threads_run(&(io_threads){.count = threads}, true, PLACES, try_place, test, error);
}

/* Each sign is judged with the others as they fit best. */
static tl_status find_shift_signs(trial *test, int parts, int threads, scan_signs *found,
                                  tl_error *error) {
    int index_of[READINGS], best = 0;
    double totals[READINGS] = {0};
    test->pairs_spots = true;
    test->count = 0;
    for (int reading = 0; reading < READINGS; reading++)
        if (!(reading & ~parts)) {
            index_of[reading] = test->count;
            test->readings[test->count++] =
                reading | (found->rows.verdict == SIGN_OPPOSITE ? OPPOSITE_ROWS : 0);
        }
    TL_TRY(run_trial(test, threads, error));
    for (int k = 0; k < test->count; k++) {
        for (int i = 0; i < PLACES * PLANES; i++)
            totals[k] += test->costs[i / PLANES][i % PLANES].mismatch[k];
        best = totals[k] < totals[best] ? k : best;
    }
    const int fitting = test->readings[best] & parts;
    for (int i = 0; i < TL_CT_SPOT_VALUES; i++)
        if (parts >> i & 1)
            found->shifts[i] =
                judge(test, index_of[fitting & ~(1 << i)], index_of[fitting | 1 << i]);
    return TL_OK;
}

tl_status find_scan_signs(io_stack *integrals, const io_scan *scan, int threads, int64_t bytes,
                          scan_signs *found, tl_error *error) {
    const io_trajectory *orbit = &scan->trajectory;
    const int64_t last = integrals->frames - 1;
    const int parts = moving_parts(orbit, 1);
    trial test = {integrals, *scan, 1, .readings = {0, OPPOSITE_ROWS}, .count = 2};
    *found = (scan_signs){.rows.verdict = orbit->heights_mm ? SIGN_UNDECIDED : SIGN_WITHOUT_EFFECT};
    for (int i = 0; i < TL_CT_SPOT_VALUES; i++)
        found->shifts[i].verdict = parts >> i & 1 ? SIGN_UNDECIDED : SIGN_WITHOUT_EFFECT;
    while (test.cycle <= IO_LONGEST_SPOT_CYCLE && moving_parts(orbit, test.cycle))
        test.cycle++;
    test.window_views = WINDOW_CYCLES * test.cycle;
    if (test.cycle > IO_LONGEST_SPOT_CYCLE || last < test.window_views ||
        (!parts && !orbit->heights_mm))
        return TL_OK;
    io_detector *detector = &test.scan.detector;
    detector->rows = integrals->rows;
    detector->columns = integrals->columns;
    detector->row_pitch_mm =
        isnan(detector->row_pitch_mm) ? detector->pitch_mm : detector->row_pitch_mm;
    test.step_rad = (orbit->angles_rad[last] - orbit->angles_rad[0]) / (double)last;
    const int64_t held = 2 * test.window_views * integrals->rows * integrals->columns;
    threads = (int)tl_max(tl_min(tl_min(threads, MOST_THREADS), bytes / (4 * held)), 1);
    tl_status status;
    TL_STEP(TL_NEW(test.values, threads * held, "a first look", error));
    TL_STEP(TL_NEW(test.costs, PLACES, "a first look", error));
    if (orbit->heights_mm) {
        TL_STEP(run_trial(&test, threads, error));
        found->rows = judge(&test, 0, 1);
    }
    if (parts)
        status = find_shift_signs(&test, parts, threads, found, error);
done:
    free(test.values);
    free(test.costs);
    return status;
}
