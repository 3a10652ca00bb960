/* Validating the arrays of the steps that follow the transform. */
#ifndef TL_OCT_VOLUME_ARRAYS_H
#define TL_OCT_VOLUME_ARRAYS_H

#include "core/array.h"
#include "core/error.h"

/* tl_array_expect() for float32 on the host. */
static inline tl_status tl_volume_expect(const tl_array *array, const char *name, int ndim,
                                         const int64_t *shape, tl_error *error) {
    TL_TRY(tl_array_expect(array, name, ndim, shape, error));
    if (array->type != TL_F32 || array->place != TL_PLACE_HOST)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the %s array must be f32 and on the host", name);
    return TL_OK;
}

static inline tl_status tl_volume_expect_result(const tl_array *array, const char *name,
                                                int64_t rows, int64_t columns, tl_error *error) {
    TL_TRY(tl_volume_expect(array, name, 2, (int64_t[]){rows, columns}, error));
    return tl_array_expect_output(array, name, error);
}

#endif
