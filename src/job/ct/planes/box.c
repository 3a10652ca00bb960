/* Checking a request for a plane, and taking the means that its pixels stand for. */
#include "job/ct/planes/box.h"
#include "core/sizes.h"
#include <inttypes.h>
#include <stdbool.h>

tl_status plane_box_make(plane_box *box, const tl_plane *plane, const int64_t extents[3],
                         const tl_array *pixels, tl_error *error) {
    static const char *const names[] = {"slice", "line", "column", "view", "row"};
    if ((unsigned)plane->kind >= TL_COUNT(names) || plane->bin < 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plane's kind or bin is out of range");
    if (!pixels || !pixels->data || pixels->ndim != 2 || pixels->type != TL_F32 ||
        pixels->place != TL_PLACE_HOST || pixels->strides[1] != 1)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "a plane needs a float32 array of two axes on the host, with contiguous rows");
    const int cut = (int)plane->kind % 3;
    if (plane->index < 0 || plane->index >= extents[cut])
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "there is no %s %" PRId64 ", as there are %" PRId64, names[plane->kind],
                       plane->index, extents[cut]);
    *box = (plane_box){cut, tl_max(plane->bin, 1), .image = *pixels, *pixels};
    box->pixels.ndim = 3;
    for (int axis = 0, own = 0; axis < 3; axis++) {
        const bool is_cut = axis == cut, is_single = is_cut && plane->kind >= TL_PLANE_PROJECTION;
        const int64_t bin = box->bins[axis] = is_single ? 1 : tl_min(box->bin, extents[axis]);
        const int64_t total = extents[axis] / bin;
        const int64_t first = box->first[axis] = is_cut ? tl_min(plane->index / bin, total - 1)
                                                 : own  ? plane->first_column
                                                        : plane->first_row;
        const int64_t count = box->count[axis] = is_cut ? 1 : pixels->shape[own];
        box->pixels.shape[axis] = count;
        box->pixels.strides[axis] = is_cut ? 1 : pixels->strides[own++];
        if (first < 0 || count < 1 || count > total - first)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "%" PRId64 " %ss from %" PRId64
                           " do not lie within the plane's %" PRId64,
                           count, own == 1 ? "row" : "column", first, total);
    }
    return TL_OK;
}

void plane_box_average(const plane_box *box, int64_t layer, const tl_array *values) {
    const int64_t *bins = box->bins, *strides = box->pixels.strides;
    const float share = 1 / (float)(bins[0] * bins[1] * bins[2]);
    for (int64_t line = 0; line < box->count[1]; line++) {
        float *to = (float *)box->pixels.data + layer * strides[0] + line * strides[1];
        for (int64_t column = 0; column < box->count[2]; column++)
            to[column] = 0;
        for (int64_t part = 0; part < bins[0] * bins[1]; part++) {
            const float *from =
                (const float *)values->data + part / bins[1] * values->strides[0] +
                ((box->first[1] + line) * bins[1] + part % bins[1]) * values->strides[1] +
                box->first[2] * bins[2];
            for (int64_t column = 0; column < box->count[2]; column++)
                for (int64_t i = 0; i < bins[2]; i++)
                    to[column] += share * *from++;
        }
    }
}
