/* Picking pairs of views, and placing the chord between their focal spots on the detector. */
#include "ct/estimate/axis/chords.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"

enum { MOST_VIEWS = 384 }; /* that are read */
static const double GOLDEN_SHARE = 0.6180339887498949;

/* Views from the first, in the direction of the turn. */
static double turned_rad(const tl_ct_geometry *geometry, int64_t view) {
    const double *angles = geometry->angles_rad;
    return (angles[view] - angles[0]) * copysign(1, angles[geometry->views - 1] - angles[0]);
}

/* The first view that has turned so far, or the number of views. */
static int64_t view_at(const tl_ct_geometry *geometry, double angle_rad) {
    int64_t low = 0, high = geometry->views;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (turned_rad(geometry, middle) < angle_rad)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A side of a block spans this much either way, so that its chords reach across the detector. It
 * does not depend on the axis. */
static double reach_rad(const tl_ct_geometry *geometry) {
    tl_ct_geometry centered = *geometry;
    centered.center_column = (double)(geometry->columns - 1) / 2;
    const double step_rad = turned_rad(geometry, geometry->views - 1) / (double)geometry->views;
    return fmax(tl_half_fan(&centered), 1.1 * step_rad);
}

int tl_count_blocks(const tl_ct_geometry *geometry) {
    const double span = turned_rad(geometry, geometry->views - 1), reach = reach_rad(geometry);
    if (span < M_PI - 2 * reach || !(span > 0))
        return 0;
    const double side = fmin(2 * reach / span * (double)geometry->views, TL_BLOCK_VIEWS);
    return (int)(MOST_VIEWS / (2 * side));
}

/* The views are spaced unevenly, or many chords would fall on the same column. */
tl_chord_block tl_block_at(const tl_ct_geometry *geometry, int index, int count) {
    const double room = turned_rad(geometry, geometry->views - 1) - M_PI;
    const double start = room * (index + fmod(GOLDEN_SHARE * (index + 1), 1)) / count;
    const double reach = reach_rad(geometry);
    tl_chord_block block = {0};
    for (int side = 0; side < 2; side++) {
        const int64_t first = view_at(geometry, start + side * M_PI - reach);
        const int64_t views = tl_max(view_at(geometry, start + side * M_PI + reach) - first, 0);
        const int taken = block.counts[side] = (int)tl_min(views, TL_BLOCK_VIEWS);
        for (int i = 0; i < taken; i++) {
            const double jitter = fmod(GOLDEN_SHARE * (i * i + side + 2 * index), 1);
            block.views[side][i] = first + (int64_t)((i + jitter) * (double)views / taken);
        }
    }
    return block;
}

static tl_frame frame_in(const tl_ct_geometry *geometry, int reading, int64_t view) {
    tl_ct_geometry single = tl_some_views(*geometry, view, 1);
    const double angle_rad = (reading & TL_TURN_REVERSED ? -1 : 1) * single.angles_rad[0];
    const double height_mm =
        single.heights_mm ? (reading & TL_TABLE_REVERSED ? -1 : 1) * single.heights_mm[0] : 0;
    single.angles_rad = &angle_rad;
    single.heights_mm = &height_mm;
    return tl_frame_of(&single, 0);
}

tl_vector tl_chord_end(const tl_ct_geometry *geometry, int reading, int64_t view, int64_t other) {
    const tl_frame own = frame_in(geometry, reading, view);
    const tl_vector spot = frame_in(geometry, reading, other).source;
    tl_vector pixel = tl_pixel_of(geometry, &own, tl_along(spot, -1, own.source));
    pixel.x -= geometry->center_column;
    return pixel;
}
