/* Laying out the arrays of an exercise. */
#include "verify/check_arrays.h"
#include "core/noise.h"
#include "core/sizes.h"

float *tl_check_element(const tl_array *array, int64_t index) {
    float *at = array->data;
    for (int axis = array->ndim - 1; axis >= 0; index /= array->shape[axis--])
        at += index % array->shape[axis] * array->strides[axis];
    return at;
}

void tl_check_fill(tl_check_arrays *made, const tl_array *array) {
    for (int64_t i = 0, count = tl_array_count(array); i < count; i++)
        *tl_check_element(array, i) = made->unit * tl_noise(made->random++);
}

tl_status tl_check_array(tl_check_arrays *made, int index, int ndim, const int64_t *shape,
                         tl_layout kind, tl_error *error) {
    tl_array *array = index == TL_CHECK_OUTPUT ? &made->output : &made->inputs[index];
    int64_t padded[TL_MAX_DIMS], *line = &padded[ndim - 1];
    memcpy(padded, shape, sizeof(int64_t) * (size_t)ndim);
    *line = kind == TL_PITCHED     ? tl_round_up(*line, 4)
            : kind == TL_ODD_PITCH ? *line | 1
                                   : 2 * *line;
    *array = tl_array_dense(NULL, ndim, padded);
    const int64_t count = tl_array_count(array);
    float *memory;
    TL_TRY(TL_NEW(memory, count, "a check", error));
    array->data = memset(memory, 0xff, 4 * (size_t)count);
    array->shape[ndim - 1] = shape[ndim - 1];
    if (kind == TL_REVERSED_AND_SPREAD) {
        array->data = memory + *line - 1;
        array->strides[ndim - 1] = -2;
    }
    if (index == TL_CHECK_OUTPUT) {
        made->exercise.output = memory;
        made->exercise.output_count = count;
        return TL_OK;
    }
    made->exercise.inputs[index] = memory;
    made->exercise.input_bytes[index] = 4 * count;
    tl_check_fill(made, array);
    return TL_OK;
}

tl_array tl_check_bound(const tl_check_arrays *made, const tl_buffers *buffers, int index) {
    tl_array array = index == TL_CHECK_OUTPUT ? made->output : made->inputs[index];
    const char *host =
        index == TL_CHECK_OUTPUT ? (char *)made->exercise.output : made->exercise.inputs[index];
    char *device = index == TL_CHECK_OUTPUT ? (char *)buffers->output : buffers->inputs[index];
    array.data = array.data ? device + ((char *)array.data - host) : NULL;
    return array;
}
