/* What the metal's model does to one slice: marking the metal, making the prior, and measuring the
 * streaks. */
#ifndef TL_JOB_METAL_SLICES_H
#define TL_JOB_METAL_SLICES_H

#include <stdbool.h>
#include <stdint.h>

/* Beam hardening may take the core of a thick part below the threshold. A core is what metal
 * encloses in a slice, as far as it is above a second, lower threshold. */
enum { NOT_METAL, METAL, METAL_CORE };

typedef struct metal_slice {
    int64_t size; /* of both sides */
    const bool *in_field;
    uint8_t *kinds;
    float *values;
} metal_slice;

/* Fills in the kinds, and turns the values into 1 in metal and else 0. `queue` has room for the
 * voxels. Returns whether there is any metal. */
bool mark_metal(const metal_slice *slice, float threshold, float core_threshold, int32_t *queue);

/* Air becomes 0, the body and the metal get the body's value, and lung and bone stay. */
void flatten_slice(const metal_slice *slice, float body);

/* The sum of the square roots of the slopes away from the metal, on blocks that average the noise
 * out. With the root, faint wide streaks count for much, and smearing true detail gains nothing. */
double measure_streaks(const metal_slice *slice);

#endif
