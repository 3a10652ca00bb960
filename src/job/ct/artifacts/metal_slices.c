/* Thresholds, a flood fill and total variation on square slices. */
#include "job/ct/artifacts/metal_slices.h"
#include "core/sizes.h"
#include <math.h>

enum { MOST_BLOCKS = 128 }; /* along a side */
/* Over the body's value: the ramps from air to what is kept, such as lung, from that to the body,
 * and from the body to bone. */
static const float AIR_END[] = {0.05F, 0.15F}, BODY_START[] = {0.5F, 0.75F},
                   BONE_START[] = {1.2F, 1.4F};

/* Clears the cores that can be reached from the slice's corner, which is outside the field. */
static void clear_open_cores(const metal_slice *slice, int32_t *queue) {
    const int64_t size = slice->size, steps[] = {1, -1, size, -size};
    int64_t count = 1;
    slice->kinds[queue[0] = 0] = NOT_METAL;
    for (int64_t done = 0; done < count; done++)
        for (int i = 0; i < TL_COUNT(steps); i++) {
            const int64_t next = queue[done] + steps[i];
            if (next >= 0 && next < size * size && slice->kinds[next] == METAL_CORE)
                slice->kinds[queue[count++] = (int32_t)next] = NOT_METAL;
        }
}

bool mark_metal(const metal_slice *slice, float threshold, float core_threshold, int32_t *queue) {
    const int64_t area = slice->size * slice->size;
    uint8_t *kinds = slice->kinds;
    float *values = slice->values;
    bool has_metal = false;
    for (int64_t i = 0; i < area; i++) {
        kinds[i] = values[i] > threshold ? METAL : METAL_CORE;
        has_metal |= kinds[i] == METAL;
    }
    if (has_metal)
        clear_open_cores(slice, queue);
    for (int64_t i = 0; i < area; i++) {
        kinds[i] = has_metal && values[i] > core_threshold ? kinds[i] : NOT_METAL;
        values[i] = kinds[i] != NOT_METAL;
    }
    return has_metal;
}

static float ramp(float value, const float ends[2]) {
    return fminf(fmaxf((value - ends[0]) / (ends[1] - ends[0]), 0), 1);
}

/* Ramps between the classes keep an edge where it is within a voxel. */
void flatten_slice(const metal_slice *slice, float body) {
    for (int64_t i = 0; i < slice->size * slice->size; i++) {
        const float share = slice->in_field[i] ? slice->values[i] / body : 0;
        const float flat = slice->kinds[i] ? 1 : ramp(share, BODY_START) - ramp(share, BONE_START);
        slice->values[i] = body * (flat + (1 - flat) * ramp(share, AIR_END) * share);
    }
}

/* NaN for a block that leaves the field, or lies within two voxels of metal. */
static double mean_of_block(const metal_slice *slice, int64_t top, int64_t left, int64_t side) {
    const int64_t size = slice->size;
    double sum = 0;
    for (int64_t line = tl_max(top - 2, 0); line < tl_min(top + side + 2, size); line++)
        for (int64_t column = tl_max(left - 2, 0); column < tl_min(left + side + 2, size); column++)
            if (slice->kinds[line * size + column] || !slice->in_field[line * size + column])
                return NAN;
    for (int64_t line = top; line < top + side; line++)
        for (int64_t column = left; column < left + side; column++)
            sum += slice->values[line * size + column];
    return sum / (double)(side * side);
}

double measure_streaks(const metal_slice *slice) {
    const int64_t side = tl_ceil_div(slice->size, MOST_BLOCKS), blocks = slice->size / side;
    double above[MOST_BLOCKS], sum = 0;
    for (int64_t line = 0; line < blocks; line++)
        for (int64_t column = 0; column < blocks; column++) {
            const double own = mean_of_block(slice, line * side, column * side, side);
            const double step =
                line && column ? hypot(own - above[column], own - above[column - 1]) : NAN;
            sum += isnan(step) ? 0 : sqrt(step);
            above[column] = own;
        }
    return sum;
}
