/* The views and the passes that a batch of slices takes. */
#include "core/sizes.h"
#include "ct/analytic/helix/scan.h"

/* The filter takes two views at a time, and its rounding depends on both. So one more parallel view
 * is measured at each end, and a slice has the same bits in any slab. */
tl_view_span tl_helix_views_of(const tl_helix_scan *scan, int first_slice, int slices) {
    const tl_view_span seen = tl_span_of(scan->helix.spans, first_slice, first_slice + slices - 1);
    tl_view_span measured = {INT32_MAX, 0};
    for (int spot = 0; spot < scan->spots.count; spot++) {
        const tl_rebin_ray early = {scan->lags_rad[0], .spot = spot},
                           late = {scan->lags_rad[1], .spot = spot};
        measured.first =
            (int)tl_min(measured.first, tl_views_round(&scan->rebin, seen.first - 1, early).before);
        measured.end = (int)tl_max(
            measured.end,
            tl_views_round(&scan->rebin, (int)tl_max(seen.end, seen.first), late).after + 1);
    }
    return measured;
}

tl_helix_pass tl_helix_pass_of(const tl_helix_scan *scan, int first_direction, int first_slice,
                               int slices) {
    const tl_helix_problem *helix = &scan->helix;
    const tl_view_span seen = tl_span_of(helix->spans, first_slice, first_slice + slices - 1);
    const int count = (int)tl_min(tl_helix_directions(helix), helix->half_turn - first_direction);
    const int first = tl_halves_of(seen, helix->half_turn, first_direction + count - 1).first;
    const int end = tl_halves_of(seen, helix->half_turn, first_direction).end;
    return (tl_helix_pass){first_direction, (int)tl_round_up(count, 2), first,
                           (int)tl_max(end - first, 1)};
}

int tl_helix_set_batch(tl_helix_scan *scan, int slices) {
    tl_helix_problem *helix = &scan->helix;
    const int directions = tl_helix_directions(helix);
    helix->slices = slices;
    helix->halves = 1;
    for (int first = 0; first + slices <= helix->grid_slices; first++) {
        const tl_view_span seen = tl_span_of(helix->spans, first, first + slices - 1);
        helix->halves = (int)tl_max(
            helix->halves, tl_ceil_div(seen.end - seen.first + directions, helix->half_turn));
    }
    return helix->halves * directions;
}
