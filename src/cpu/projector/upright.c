/* The band kernel for cone beams whose detector columns run along z, with z in the lanes. In each
 * plane a column's rays lie between two runs of voxels, evenly spaced: forward the blend of those
 * runs is resampled to the rows, and in the adjoint the rows to the slices. */
#include "cpu/projector/band.h"
#include "cpu/vector.h"

/* Places in a run that rise or fall from lane to lane. */
typedef struct places {
    int first;
    tl_ints offsets;
    int vectors; /* 1 or 2 if so many from `first` hold them all; otherwise 0 */
    tl_real fractions;
} places;

/* `at` is not negative. */
TL_KERNEL_INLINE places places_at(tl_real at, bool rises, int vectors) {
    const tl_ints whole = __builtin_convertvector(at, tl_ints);
    const int first = rises ? whole[0] : whole[TL_LANES - 1];
    return (places){first, whole - first, vectors, at - __builtin_convertvector(whole, tl_real)};
}

/* What places.vectors is for lanes that are `step` apart. */
TL_KERNEL_INLINE int vectors_for(float step) {
    if (TL_LANES < 8)
        return 0;
    const float span = fabsf(step) * (TL_LANES - 1) + 1.05F;
    return span < TL_LANES ? 1 : span < 2 * TL_LANES ? 2 : 0;
}

/* The places' elements of a run that is `share` of the way to the one `other` floats further on. */
TL_KERNEL_INLINE tl_real look_up(const float *run, const places *at, int64_t other, float share,
                                 bool blends) {
    run += at->first;
#if TL_LANES >= 8
    tl_real parts[2] = {0};
    for (int i = 0; i < at->vectors; i++) {
        parts[i] = ((const tl_real *)run)[i];
        if (blends)
            parts[i] += share * (((const tl_real *)(run + other))[i] - parts[i]);
    }
    if (at->vectors)
        return at->vectors == 1 ? tl_pick(parts[0], at->offsets)
                                : tl_pick_of_two(parts[0], parts[1], at->offsets);
#endif
    const int *offsets = (const int *)&at->offsets;
    const tl_real near = tl_lanes_at(run, offsets);
    if (!blends)
        return near;
    return near + share * (tl_lanes_at(run + other, offsets) - near);
}

/* Element i of one run is at start + i * step in the other. */
typedef struct mapping {
    float start, step;
    int first, end; /* the elements that matter, from a whole number of vectors */
} mapping;

/* For `count` elements, of which those matter that are between `low` and `high`. */
TL_KERNEL_INLINE mapping map(float start, float step, int count, float low, float high) {
    const float a = (low - start) / step, b = (high - start) / step, most = (float)count;
    const float first = a < b ? a : b, end = (a < b ? b : a) + 1;
    return (mapping){start, step, first > 0 ? (int)(first < most ? first : most) & -TL_LANES : 0,
                     end > 0 ? (int)(end < most ? end : most) : 0};
}

TL_KERNEL_INLINE tl_real mapped(const mapping *line, int first, float low, float high) {
    const tl_real at =
        line->start + __builtin_convertvector(tl_count_from(first), tl_real) * line->step;
    return tl_at_most(tl_at_least(at, low), high);
}

/* `voxels` and the places count from the zero before the first slice. */
TL_KERNEL_INLINE void project(const tl_band *band, const float *voxels, float share, mapping rows,
                              float *values, int vectors) {
    const float past = (float)band->scene->extents[2] + 1;
    const int64_t other = band->side_step;
    for (int row = rows.first; row < rows.end; row += TL_LANES) {
        const places at = places_at(mapped(&rows, row, 0, past), rows.step > 0, vectors);
        const tl_real low = look_up(voxels, &at, other, share, true);
        *(tl_real *)(values + row) +=
            low + at.fractions * (look_up(voxels + 1, &at, other, share, true) - low);
    }
}

/* The places are half a row more than the rows, and count from reach + 1 before the first. */
TL_KERNEL_INLINE void spread(const tl_band *band, float *voxels, float share, mapping slices,
                             const float *values, int reach, int vectors) {
    const float past = (float)(band->width + 2 * reach + 1), spacing = 1 / fabsf(slices.step);
    const int64_t other = band->side_step;
    for (int slice = slices.first; slice < slices.end; slice += TL_LANES) {
        const places at =
            places_at(mapped(&slices, slice, 0, past + 0.5F), slices.step > 0, vectors);
        const tl_real beyond = (at.fractions - 0.5F) * spacing;
        const tl_real distance = (tl_real)((tl_ints)beyond & INT32_MAX);
        tl_real sum = look_up(values, &at, 0, 0, false) * tl_at_least(1 - distance, 0);
        for (int i = 1; i <= reach; i++) {
            const float base = 1 - (float)i * spacing;
            sum += look_up(values - i, &at, 0, 0, false) * tl_at_least(base - beyond, 0);
            sum += look_up(values + i, &at, 0, 0, false) * tl_at_least(base + beyond, 0);
        }
        *(tl_real *)(voxels + slice) += (1 - share) * sum;
        *(tl_real *)(voxels + other + slice) += share * sum;
    }
}

/* `voxels` is the first slice of a run. The central row is at slice `middle`. */
static void cross_plane(const tl_band *band, float *voxels, float share, float middle,
                        float spacing, float *values, bool is_adjoint) {
    const int slices = band->scene->extents[2];
    const float center_row = band->scene->center_row;
    if (!is_adjoint) {
        const mapping rows =
            map(middle + 1 - center_row * spacing, spacing, band->width, 0, (float)slices + 1);
        switch (vectors_for(spacing)) {
        case 1: project(band, voxels - 1, share, rows, values, 1); return;
        case 2: project(band, voxels - 1, share, rows, values, 2); return;
        default: project(band, voxels - 1, share, rows, values, 0); return;
        }
    }
    const float step = 1 / spacing;
    const int reach = fabsf(step) <= 1.5F ? 1 : (int)(fabsf(step) + 0.5F),
              vectors = vectors_for(step);
    const mapping along = map(center_row + (float)reach + 1.5F - middle * step, step, slices, 0,
                              (float)(band->width + 2 * reach + 2));
    values -= reach + 1;
    if (reach == 1 && vectors == 1)
        spread(band, voxels, share, along, values, 1, 1);
    else if (reach == 1 && vectors == 2)
        spread(band, voxels, share, along, values, 1, 2);
    else
        spread(band, voxels, share, along, values, reach, vectors);
}

void TL_FOR_ISA(tl_band_upright)(const tl_band *band, const tl_bundle *bundles, int64_t count,
                                 float *values, bool is_adjoint) {
    const int middle = band->scene->extents[2] / 2;
    for (const tl_bundle *bundle = bundles; bundle < bundles + count;
         bundle++, values += band->value_step) {
        const tl_walk *walk = &bundle->walk;
        int plane, end;
        if (!tl_crosses(band, bundle, &plane, &end))
            continue;
        for (; plane < end; plane++) {
            const float at = (float)plane, side = walk->side + at * walk->side_slope,
                        whole = floorf(side);
            cross_plane(band,
                        band->origin + (plane - band->first) * band->plane_step +
                            (int64_t)whole * band->side_step - middle,
                        side - whole, walk->up + at * walk->up_slope + (float)middle,
                        bundle->row_up + at * bundle->row_up_slope, values, is_adjoint);
        }
    }
}
