/* Views of arrays, and copies that reach a GPU in as few pieces as their strides allow. */
#include "job/transfer.h"
#include "core/error.h"
#include <tomolith/memory.h>

tl_array array_on(const tl_context *gpu, tl_array array) {
    if (gpu) {
        array.place = tl_context_device(gpu)->place;
        array.device_index = tl_context_device(gpu)->device_index;
    }
    return array;
}

bool array_is_on(const tl_context *gpu, const tl_array *array) {
    return gpu ? array->place != TL_PLACE_HOST &&
                     array->device_index == tl_context_device(gpu)->device_index
               : array->place == TL_PLACE_HOST;
}

tl_array array_with_axes(tl_array array, int ndim) {
    for (; array.ndim < ndim; array.ndim++) {
        memmove(array.shape + 1, array.shape, sizeof *array.shape * (size_t)array.ndim);
        memmove(array.strides + 1, array.strides, sizeof *array.strides * (size_t)array.ndim);
        array.strides[0] *= array.shape[0];
        array.shape[0] = 1;
    }
    return array;
}

tl_array array_picked(const tl_array *array, int axis, int64_t first, int64_t count, int64_t step) {
    tl_array part = tl_array_range(array, axis, first, count);
    part.strides[axis] *= step;
    return part;
}

tl_array array_entry(const tl_array *array, int64_t index) {
    tl_array entry = tl_array_range(array, 0, index, 1);
    entry.ndim--;
    for (int axis = 0; axis < entry.ndim; axis++) {
        entry.shape[axis] = array->shape[axis + 1];
        entry.strides[axis] = array->strides[axis + 1];
    }
    return entry;
}

tl_array array_transposed(tl_array array) {
    const int64_t extent = array.shape[0], stride = array.strides[0];
    array.shape[0] = array.shape[1], array.strides[0] = array.strides[1];
    array.shape[1] = extent, array.strides[1] = stride;
    return array;
}

static bool has_whole_frames(const tl_array *array) {
    return array->strides[2] == 1 && (array->shape[1] == 1 || array->strides[1] == array->shape[2]);
}

/* Two axes of three: one frame, or with `is_joined` all frames, each as one line. */
static tl_array plane_of(tl_array array, bool is_joined, int64_t frame) {
    if (is_joined) {
        array.shape[1] *= array.shape[2];
    } else {
        array = tl_array_range(&array, 0, frame, 1);
        array.shape[0] = array.shape[1], array.strides[0] = array.strides[1];
        array.shape[1] = array.shape[2];
    }
    array.strides[1] = array.strides[2];
    array.ndim = 2;
    return array;
}

tl_status array_transfer(const tl_context *context, tl_array to, tl_array from, tl_error *error) {
    if (to.place == TL_PLACE_HOST && from.place == TL_PLACE_HOST)
        return tl_array_copy(&to, &from, error);
    to = array_with_axes(to, 3);
    from = array_with_axes(from, 3);
    const bool is_joined = has_whole_frames(&to) && has_whole_frames(&from);
    if (!is_joined && to.shape[1] < to.shape[0]) {
        to = array_transposed(to);
        from = array_transposed(from);
    }
    for (int64_t frame = 0; frame < (is_joined ? 1 : to.shape[0]); frame++) {
        const tl_array target = plane_of(to, is_joined, frame),
                       origin = plane_of(from, is_joined, frame);
        TL_TRY(tl_device_copy(context, &target, &origin, error));
    }
    return TL_OK;
}
