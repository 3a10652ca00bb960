/* Finding the object's shadow, and sorting a fan's rays into parallel projections. */
#include "job/ct/estimate/moment_track.h"
#include "ct/geometry/frames.h"

/* The moments of a narrower shadow show only how it falls on the samples. */
enum { FEWEST_SAMPLES = 16, NARROWEST_SHADOW = 6 };
static const double SHOWING = 0.05; /* the share of the object's peak that counts as part of it */

static double mean_at(const coarse_sinogram *sinogram, int sample) {
    double sum = 0, count = 0;
    for (int time = 0; time < sinogram->times; time++)
        if (isfinite(sinogram->values[sample][time]))
            sum += sinogram->values[sample][time], count++;
    return sum / count;
}

/* Takes out the straight line through the two outermost samples. Returns the highest peak. */
static double level_air(coarse_sinogram *sinogram, double peaks[MOST_COARSE_SAMPLES]) {
    const int last = sinogram->samples - 1;
    const double left = mean_at(sinogram, 0), right = mean_at(sinogram, last);
    double most = 0;
    for (int sample = 0; sample <= last; sample++) {
        for (int time = 0; time < sinogram->times; time++) {
            sinogram->values[sample][time] -= (float)(left + (right - left) * sample / last);
            peaks[sample] = fmax(peaks[sample], fabsf(sinogram->values[sample][time]));
        }
        most = fmax(most, peaks[sample]);
    }
    return most;
}

static double air_at(const coarse_sinogram *sinogram, int time, int first, int end) {
    double sum = 0;
    for (int sample = first; sample < end; sample++)
        sum += sinogram->values[sample][time];
    return sum / (end - first);
}

/* A changing beam shows on both sides of the object, and noise does not. So the air's changes count
 * only as far as the two sides agree. */
static void find_flicker(const shadow *object, double changes[MOST_COARSE_TIMES]) {
    const coarse_sinogram *sinogram = &object->sinogram;
    double sums[2] = {0}, products = 0, squares = 0, count = 0;
    for (int time = 0; time < sinogram->times; time++) {
        const double left = air_at(sinogram, time, 0, object->first);
        const double right = air_at(sinogram, time, object->end, sinogram->samples);
        changes[time] = (left + right) / 2;
        if (!isfinite(changes[time]))
            continue;
        sums[0] += left, sums[1] += right, count++;
        products += left * right, squares += changes[time] * changes[time];
    }
    const double mean = (sums[0] + sums[1]) / (2 * count);
    const double shared = products - sums[0] * sums[1] / count;
    const double share = shared > 0 ? fmin(shared / (squares - count * mean * mean), 1) : 0;
    for (int time = 0; time < sinogram->times; time++)
        changes[time] = share * share * (changes[time] - mean);
}

/* The middle of the shadow stands in for the axis. */
static void aim_rays(shadow *object, tl_ct_geometry geometry) {
    const double stride = (double)object->sinogram.stride;
    const double distance = geometry.source_detector_mm / geometry.pitch_mm;
    geometry.center_column = stride * (object->first + object->end - 1) / 2;
    for (int sample = object->first; sample < object->end; sample++) {
        const double fan = object->fan_rad[sample] = tl_fan_angle(&geometry, sample * stride);
        object->places[sample] = geometry.beam == TL_BEAM_PARALLEL
                                     ? sample * stride - geometry.center_column
                                     : distance * sin(fan);
        object->widths[sample] = pow(cos(fan), geometry.detector == TL_DETECTOR_CURVED ? 1 : 3);
    }
}

bool find_shadow(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry, shadow *found) {
    double peaks[MOST_COARSE_SAMPLES] = {0}, changes[MOST_COARSE_TIMES] = {0};
    if (sinogram->samples < FEWEST_SAMPLES)
        return false;
    found->sinogram = *sinogram;
    const double most = level_air(&found->sinogram, peaks);
    int first = 0, end = sinogram->samples;
    while (peaks[first] < SHOWING * most)
        first++;
    while (peaks[end - 1] < SHOWING * most)
        end--;
    found->first = first - 1, found->end = end + 1;
    if (found->first <= 0 || found->end >= sinogram->samples || end - first < NARROWEST_SHADOW)
        return false;
    find_flicker(found, changes);
    for (int sample = found->first; sample < found->end; sample++) {
        float *values = found->sinogram.values[sample];
        for (int time = 0; time < sinogram->times; time++)
            values[time] = (float)((values[time] - changes[time]) / most);
    }
    aim_rays(found, *geometry);
    return true;
}

/* Returns false if a ray of this projection was not measured. */
static bool weigh(const shadow *object, int time, const double *lags,
                  double sums[2][MOMENT_ORDERS]) {
    memset(sums, 0, 2 * sizeof *sums);
    for (int sample = object->first; sample < object->end; sample++) {
        const double at = time + lags[sample];
        if (!(at >= 0 && at <= object->sinogram.times - 1))
            return false;
        const float *values = &object->sinogram.values[sample][(int)at];
        const double after = at - (int)at;
        const double value = values[0] + (after > 0 ? after * (values[1] - values[0]) : 0);
        double term = value * object->widths[sample];
        for (int order = 0; order < MOMENT_ORDERS; order++, term *= object->places[sample])
            sums[0][order] += term, sums[1][order] += term * fabs(value);
    }
    return sums[0][0] > 0 && sums[0][2] * sums[0][0] > sums[0][1] * sums[0][1];
}

void track_moments(const shadow *object, double step_rad, moment_track *track) {
    double lags[MOST_COARSE_SAMPLES];
    for (int sample = object->first; sample < object->end; sample++)
        lags[sample] = object->fan_rad[sample] / step_rad;
    track->count = 0;
    for (int time = 0; time < object->sinogram.times; time++)
        if (weigh(object, time, lags, track->sums[track->count]))
            track->angles_rad[track->count++] = time * step_rad;
}
