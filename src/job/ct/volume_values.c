/* Masking, converting units, and mapping values onto the range of an integer volume. */
#include "job/ct/volume_values.h"
#include "core/sizes.h"
#include "io/sink.h"
#include <float.h>
#include <math.h>
#include <string.h>

enum { RUN = 2048 };
static const int64_t ZERO_ORDINAL = (int64_t)1 << 31;

tl_type volume_type(const settings *set) {
    static const tl_type types[] = {
        [STORED_F32] = TL_F32, [STORED_U16] = TL_U16, [STORED_U8] = TL_U8, [STORED_I16] = TL_I16};
    return set->output_type == UNSET ? TL_F32 : types[set->output_type];
}

/* From the lowest integer to the highest. */
static double step_count(const settings *set) {
    return volume_type(set) == TL_U8 ? UINT8_MAX : UINT16_MAX;
}

static int lowest_integer(const settings *set) {
    return volume_type(set) == TL_I16 ? INT16_MIN : 0;
}

tl_status volume_check_values(settings *set, bool is_picture, tl_error *error) {
    const double *ends = set->range.numbers.values;
    if (!set->mask && !isnan(set->mask_radius))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--mask-radius is for --mask; give that as well");
    if (set->mask)
        DEFAULT_TO(set, mask_radius, 1);
    if (set->mask_radius > 2)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--mask-radius %g would blank nothing; it is a share of half the slice's "
                       "width, as in 0.9",
                       set->mask_radius);
    if (is_picture && tl_type_size(volume_type(set)) == 2)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a picture has 8 bits; give --output-type u8, or write another format");
    if (!set->range.numbers.count)
        return TL_OK;
    if (volume_type(set) == TL_F32)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--range is for integers; give --output-type u16, i16 or u8 as well");
    if (!(ends[1] - ends[0] > UINT16_MAX * FLT_MIN) || fmax(-ends[0], ends[1]) > FLT_MAX)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--range is %g:%g, but LOW must be below HIGH, and both within float32",
                       ends[0], ends[1]);
    return TL_OK;
}

double volume_air(const settings *set) {
    const double *ends = set->range.numbers.values, air = isnan(set->hounsfield) ? 0 : -1000;
    return volume_type(set) == TL_F32
               ? air
               : (air - ends[0]) * step_count(set) / (ends[1] - ends[0]) + lowest_integer(set);
}

/* The circle spans the longer side of a slice. */
int64_t volume_masked_columns(const settings *set, const tl_ct_grid *grid, double line) {
    const double radius = set->mask_radius * (double)tl_max(grid->size, grid->lines) / 2;
    const double squared = radius * radius - pow(line - (double)(grid->lines - 1) / 2, 2);
    return squared < 0 ? grid->size
                       : (int64_t)fmax(ceil((double)(grid->size - 1) / 2 - sqrt(squared)), 0);
}

/* What is blanked is air. */
static void mask(const settings *set, float *values, int64_t slices, const tl_ct_grid *grid) {
    const int64_t size = grid->size, lines = grid->lines;
    for (int64_t line = 0; set->mask && line < slices * lines; line++) {
        const size_t outside = (size_t)volume_masked_columns(set, grid, (double)(line % lines));
        memset(values + line * size, 0, outside * sizeof *values);
        memset(values + (line + 1) * size - outside, 0, outside * sizeof *values);
    }
}

void volume_convert_units(const settings *set, float *values, int64_t count) {
    const double water = set->hounsfield;
    if (!isnan(water))
        for (int64_t i = 0; i < count; i++)
            values[i] = (float)(1000 * (values[i] / water - 1));
}

/* A positive integer that rises with the value. */
static int64_t ordinal_of(float value) {
    const float size = fabsf(value);
    int32_t bits;
    memcpy(&bits, &size, sizeof bits);
    return ZERO_ORDINAL + (value < 0 ? -bits : bits);
}

static double value_at(int64_t ordinal) {
    const uint32_t bits = (uint32_t)llabs(ordinal - ZERO_ORDINAL);
    float size;
    memcpy(&size, &bits, sizeof size);
    return !ordinal || !isfinite(size) ? 0 : ordinal < ZERO_ORDINAL ? -size : size;
}

value_span counted_span(const counters *counts) {
    return (value_span){0 - value_at(counts->of[COUNT_LOWEST]),
                        value_at(counts->of[COUNT_HIGHEST])};
}

/* Takes at most RUN values, and leaves out those that are not finite. */
static void count_extremes(const float *values, int length, counters *counts) {
    float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (int i = 0; i < length; i++) {
        const float value = values[i] + 0 * values[i]; /* an infinity becomes NaN */
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    if (low > high)
        return;
    counts->of[COUNT_LOWEST] = tl_max(counts->of[COUNT_LOWEST], ordinal_of(-low));
    counts->of[COUNT_HIGHEST] = tl_max(counts->of[COUNT_HIGHEST], ordinal_of(high));
}

void volume_measure(const settings *set, float *slice, const tl_ct_grid *grid, counters *counts) {
    mask(set, slice, 1, grid);
    for (int64_t first = 0; first < tl_grid_area(grid); first += RUN) {
        const int length = (int)tl_min(RUN, tl_grid_area(grid) - first);
        float values[RUN];
        memcpy(values, slice + first, sizeof *values * (size_t)length);
        volume_convert_units(set, values, length);
        count_extremes(values, length, counts);
    }
}

void volume_record_range(const job *work, json_t *metadata) {
    const settings *set = &work->settings;
    const double *ends = set->range.numbers.values, slope = (ends[1] - ends[0]) / step_count(set);
    json_t *record = json_pack("{sf sf}", IO_SLOPE_KEY, slope, IO_INTERCEPT_KEY,
                               ends[0] - slope * lowest_integer(set));
    json_object_update(metadata, record);
    json_object_update_new(work->results, record);
}

/* Replaces the values with packed integers. */
static void quantize(const settings *set, float *values, int64_t count, counters *counts) {
    const double *ends = set->range.numbers.values, largest = step_count(set);
    const float low = (float)ends[0], gain = (float)(largest / (ends[1] - ends[0]));
    const float highest = nextafterf((float)largest + 1, 0);
    const int64_t size = (int64_t)tl_type_size(volume_type(set));
    const int lowest = lowest_integer(set);
    for (int64_t first = 0; first < count; first += RUN) {
        const int length = (int)tl_min(RUN, count - first);
        uint16_t wide[RUN];
        uint8_t narrow[RUN];
        float outside = 0;
        count_extremes(values + first, length, counts);
#pragma omp simd reduction(+ : outside)
        for (int i = 0; i < length; i++) {
            const float level = (values[first + i] - low) * gain + 0.5F;
            const float raised = level > 0 ? level : 0; /* NaN becomes 0 */
            const float kept = raised < highest ? raised : highest;
            outside += kept == level ? 0.0F : 1.0F;
            wide[i] = (uint16_t)((int)kept + lowest);
            narrow[i] = (uint8_t)(int)kept;
        }
        memcpy((char *)values + first * size, size == 2 ? (void *)wide : narrow,
               (size_t)(length * size));
        counts->of[COUNT_CLAMPED] += (int64_t)outside;
    }
}

bool volume_needs_finishing(const settings *set) {
    return set->mask || IS_SET(set, hounsfield) || volume_type(set) != TL_F32;
}

void volume_finish(const settings *set, float *values, int64_t slices, const tl_ct_grid *grid,
                   counters *counts) {
    mask(set, values, slices, grid);
    volume_convert_units(set, values, slices * tl_grid_area(grid));
    if (volume_type(set) != TL_F32)
        quantize(set, values, slices * tl_grid_area(grid), counts);
}
