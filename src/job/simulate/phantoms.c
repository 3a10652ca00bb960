/* The parts of each phantom, in units of the field of view. */
#include "job/simulate/phantoms.h"
#include "core/sizes.h"

/* The ellipses of Shepp and Logan's head (1974) as ellipsoids about the mid-plane, with the
 * contrast raised so that it shows: bone 0.04/mm and brain 0.008/mm. */
static const tl_ellipsoid head[] = {
    {0.04, {0, 0, 0}, {0.69, 0.92, 1.5}, 0},
    {-0.032, {0, -0.0184, 0}, {0.6624, 0.874, 1.44}, 0},
    {-0.008, {0.22, 0, 0}, {0.11, 0.31, 0.7}, -18 / DEGREES},
    {-0.008, {-0.22, 0, 0}, {0.16, 0.41, 0.8}, 18 / DEGREES},
    {0.004, {0, 0.35, 0}, {0.21, 0.25, 0.9}, 0},
    {0.004, {0, 0.1, 0}, {0.046, 0.046, 0.55}, 0},
    {0.004, {0, -0.1, 0}, {0.046, 0.046, 0.55}, 0},
    {0.004, {-0.08, -0.605, 0}, {0.046, 0.023, 0.55}, 0},
    {0.004, {0, -0.605, 0}, {0.023, 0.023, 0.55}, 0},
    {0.004, {0.06, -0.605, 0}, {0.023, 0.046, 0.55}, 0},
};

static const tl_ellipsoid disc[] = {{PHANTOM_WATER_PER_MM, {0, 0, 0}, {0.8, 0.8, INFINITY}, 0}};

/* Unequal, and off the axis and the mid-plane, so that any mirroring shows. */
static const tl_ellipsoid balls[] = {
    {0.02, {0.4, 0.2, 0.2}, {0.3, 0.3, 0.6}, 0},
    {0.03, {-0.45, 0.35, -0.2}, {0.2, 0.2, 0.4}, 0},
    {0.04, {-0.1, -0.55, 0.1}, {0.12, 0.12, 0.24}, 0},
};

int phantom_parts(int phantom, double radius_mm, double half_height_mm, tl_ellipsoid *parts) {
    static const struct {
        const tl_ellipsoid *parts;
        int count;
    } phantoms[] = {[PHANTOM_SHEPP_LOGAN] = {head, TL_COUNT(head)},
                    [PHANTOM_DISC] = {disc, TL_COUNT(disc)},
                    [PHANTOM_BALLS] = {balls, TL_COUNT(balls)}};
    _Static_assert(TL_COUNT(head) <= MOST_PHANTOM_PARTS, "callers have room for all parts");
    for (int i = 0; i < phantoms[phantom].count; i++) {
        parts[i] = phantoms[phantom].parts[i];
        for (int axis = 0; axis < 3; axis++) {
            parts[i].center_mm[axis] *= axis < 2 ? radius_mm : half_height_mm;
            parts[i].radii_mm[axis] *= axis < 2 ? radius_mm : half_height_mm;
        }
    }
    return phantoms[phantom].count;
}
