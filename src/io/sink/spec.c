/* The sizes that follow from an output's spec, and the gray window of a picture. */
#include "io/sink/spec.h"
#include "core/sizes.h"
#include <math.h>
#include <string.h>

/* No instrument spans more decibels in one image. */
enum { WIDEST_DB = 70 };
/* Over the level of a body: what counts as metal, and the white that is then chosen. */
enum { METAL_RATIO = 7, WHITE_RATIO = 3 };
enum { METAL_SHARE = 20 }; /* at most one pixel in so many is taken for metal */

int io_output_shape(const io_output_spec *spec, int64_t shape[TL_MAX_DIMS]) {
    const int64_t all[] = {spec->volumes, io_volume_frames(spec), spec->rows, spec->columns, 4};
    const int axes = spec->ndim + (spec->volumes > 0), ndim = axes + spec->is_rgba;
    memcpy(shape, all + 4 - axes, ndim * sizeof *shape);
    return ndim;
}

int64_t io_frame_bytes(const io_output_spec *spec) {
    const int64_t values = spec->is_complex ? 2 : spec->is_rgba ? 4 : 1;
    return tl_times3(spec->rows, spec->columns, values * (int64_t)tl_type_size(spec->type));
}

/* By Hoare's selection. */
float io_ranked(float *values, int64_t count, int64_t rank) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        const float pivot = values[low + (high - low) / 2];
        int64_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (pivot < values[right])
                right--;
            if (left > right)
                break;
            const float moved = values[left];
            values[left++] = values[right];
            values[right--] = moved;
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
    return values[rank];
}

void io_gray_window(float *values, int64_t count, bool is_log_scale, double window[2]) {
    const int64_t clipped = count / 1000;
    window[1] = io_ranked(values, count, tl_max(0, count - 1 - clipped));
    /* Most of an OCT image is noise, so the median lies near the noise floor. */
    window[0] = is_log_scale ? fmax(io_ranked(values, count, count / 2), window[1] - WIDEST_DB)
                             : io_ranked(values, count, clipped);
}

bool io_is_shown(const io_output_spec *spec, float value) {
    return isfinite(value) &&
           !((spec->is_log_scale || spec->has_silence) && value <= IO_SILENCE_DB);
}

/* The body's level is the one below which a fifth of all the attenuation lies. Noise and streaks
 * cancel in that sum, so a small object in noisy air is its own body. Gives 0 unless the level is
 * below `limit`. */
static double body_level(const float *values, int64_t count, double air, double limit) {
    enum { STEPS = 1024 };
    double sums[STEPS + 1] = {0}, total = 0, below = 0;
    for (int64_t i = 0; i < count; i++) {
        sums[(int)fmin(fmax((values[i] - air) / limit * STEPS, 0), STEPS)] += values[i] - air;
        total += values[i] - air;
    }
    for (int step = 0; total > 0 && step < STEPS; step++)
        if ((below += sums[step]) > total / 5)
            return limit * (step + 1) / STEPS;
    return 0;
}

void io_picture_window(const io_output_spec *spec, float *values, int64_t count, double window[2]) {
    io_gray_window(values, count, spec->is_log_scale, window);
    const double limit = spec->has_air ? (window[1] - spec->air) / METAL_RATIO : 0;
    const double body = limit > 0 ? body_level(values, count, spec->air, limit) : 0;
    if (body > 0) {
        window[0] = fmax(window[0], spec->air - body / 4);
        window[1] = fmax(spec->air + WHITE_RATIO * body,
                         io_ranked(values, count, count - 1 - count / METAL_SHARE));
    }
}
