/* Describing, validating and copying arrays. */
#include "core/array.h"
#include "core/element.h"
#include "core/sizes.h"
#include <inttypes.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define TYPE_ROW(constant, element, name) [constant] = {sizeof(element), name},
static const struct {
    size_t size;
    const char *name;
} types[] = {TL_EACH_TYPE(TYPE_ROW)};

size_t tl_type_size(tl_type type) {
    return (unsigned)type < (unsigned)TL_COUNT(types) ? types[type].size : 0;
}

const char *tl_type_name(tl_type type) {
    return tl_type_size(type) ? types[type].name : NULL;
}

tl_array tl_array_1d(void *data, tl_type type, int64_t count) {
    return (tl_array){.data = data, .type = type, .ndim = 1, .shape = {count}, .strides = {1}};
}

tl_array tl_array_2d(void *data, tl_type type, int64_t rows, int64_t columns) {
    return (tl_array){
        .data = data, .type = type, .ndim = 2, .shape = {rows, columns}, .strides = {columns, 1}};
}

tl_array tl_array_3d(void *data, tl_type type, int64_t frames, int64_t rows, int64_t columns) {
    return (tl_array){.data = data,
                      .type = type,
                      .ndim = 3,
                      .shape = {frames, rows, columns},
                      .strides = {tl_times(rows, columns), columns, 1}};
}

tl_array tl_array_range(const tl_array *array, int axis, int64_t first, int64_t count) {
    tl_array part = *array;
    part.data =
        (char *)array->data + first * array->strides[axis] * (int64_t)tl_type_size(array->type);
    part.shape[axis] = count;
    return part;
}

tl_array tl_array_as_3d(const tl_array *array) {
    tl_array result = *array;
    const int added = 3 - array->ndim;
    result.ndim = 3;
    for (int axis = 0; axis < 3; axis++) {
        result.shape[axis] = axis < added ? 1 : array->shape[axis - added];
        result.strides[axis] = axis < added ? 0 : array->strides[axis - added];
    }
    return result;
}

enum { SHAPE_TEXT = 100 };

static const char *shape_text(char text[SHAPE_TEXT], int ndim, const int64_t *shape) {
    int used = 0;
    for (int axis = 0; axis < ndim; axis++) {
        const char *separator = axis ? " x " : "";
        used += shape[axis] < 0 ? snprintf(text + used, SHAPE_TEXT - used, "%sany", separator)
                                : snprintf(text + used, SHAPE_TEXT - used, "%s%" PRId64, separator,
                                           shape[axis]);
    }
    return text;
}

static tl_status expect_well_formed(const tl_array *array, const char *name, tl_error *error) {
    if (!array || !array->data)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the %s array is NULL", name);
    const int64_t size = (int64_t)tl_type_size(array->type);
    if (!size || array->ndim < 1 || array->ndim > TL_MAX_DIMS || array->place > TL_PLACE_CUDA)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the %s array has an invalid type, place or number of dimensions; describe "
                       "it with tl_array_3d()",
                       name);
    if ((uintptr_t)array->data % size)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the %s array is not aligned to its elements",
                       name);
    for (int axis = 0; axis < array->ndim; axis++) {
        const int64_t stride = llabs(tl_max(array->strides[axis], -TL_TOO_LARGE));
        if (array->shape[axis] < 1 ||
            tl_times3(array->shape[axis], tl_max(stride, 1), size) == TL_TOO_LARGE)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "axis %d of the %s array is empty or larger than any memory", axis,
                           name);
    }
    return TL_OK;
}

tl_status tl_array_expect(const tl_array *array, const char *name, int ndim, const int64_t *shape,
                          tl_error *error) {
    TL_TRY(expect_well_formed(array, name, error));
    bool fits = array->ndim == ndim;
    for (int axis = 0; fits && axis < ndim; axis++)
        fits = shape[axis] < 0 || shape[axis] == array->shape[axis];
    if (fits)
        return TL_OK;
    char given[SHAPE_TEXT], wanted[SHAPE_TEXT];
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "the %s array is %s, but must be %s", name,
                   shape_text(given, array->ndim, array->shape), shape_text(wanted, ndim, shape));
}

tl_status tl_array_expect_output(const tl_array *array, const char *name, tl_error *error) {
    return tl_array_expect_output_of(array, name, TL_F32, error);
}

tl_status tl_array_expect_output_of(const tl_array *array, const char *name, tl_type type,
                                    tl_error *error) {
    if (array->type != type)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the %s array is %s, but must be %s", name,
                       tl_type_name(array->type), tl_type_name(type));
    /* Each axis must step past everything that the axes with smaller strides reach. */
    for (int axis = 0; axis < array->ndim; axis++) {
        int64_t reach = 0;
        for (int other = 0; other < array->ndim; other++)
            if (other != axis && llabs(array->strides[other]) <= llabs(array->strides[axis]))
                reach += (array->shape[other] - 1) * llabs(array->strides[other]);
        if (array->shape[axis] > 1 && llabs(array->strides[axis]) <= reach)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "elements of the %s array overlap; check its strides", name);
    }
    return TL_OK;
}

/* Stores that pass the caches by need not first read what they overwrite, nor take it back from
 * the GPU's side of the bus. */
static void copy_past_caches(char *to, const char *from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    done = -(uintptr_t)to % 16 < bytes ? -(uintptr_t)to % 16 : bytes;
    memcpy(to, from, done);
    for (; done + 16 <= bytes; done += 16)
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
#endif
    memcpy(to + done, from + done, bytes - done);
}

static void copy_line(const tl_array *to, const tl_array *from, int64_t frame, int64_t row,
                      bool is_large) {
    const int64_t count = to->shape[2], to_step = to->strides[2], from_step = from->strides[2];
    char *target = (char *)to->data +
                   (frame * to->strides[0] + row * to->strides[1]) * (int64_t)types[to->type].size;
    const char *source =
        (const char *)from->data +
        (frame * from->strides[0] + row * from->strides[1]) * (int64_t)types[from->type].size;
    if (to->type == from->type && to_step == 1 && from_step == 1) {
        if (is_large)
            copy_past_caches(target, source, (size_t)count * types[to->type].size);
        else
            memcpy(target, source, (size_t)count * types[to->type].size);
        return;
    }
#define COPY_AS(result, element)        \
    for (int64_t i = 0; i < count; i++) \
    ((result *)target)[i * to_step] = (result)((const element *)source)[i * from_step]
#define COPY_FROM(constant, element, name) \
    case constant:                         \
        if (to->type == (constant))        \
            COPY_AS(element, element);     \
        else if (to->type == TL_F32)       \
            COPY_AS(float, element);       \
        else                               \
            COPY_AS(double, element);      \
        break;
    /* NOLINTNEXTLINE(bugprone-branch-clone): two branches coincide for the floating types */
    switch (from->type) { TL_EACH_TYPE(COPY_FROM) }
}

void tl_array_copy_threaded(const tl_array *to, const tl_array *from, int threads) {
    const tl_array target = tl_array_as_3d(to), source = tl_array_as_3d(from);
    const int64_t rows = target.shape[1], lines = target.shape[0] * rows;
    const bool is_large = threads > 1 && lines * target.shape[2] > 100000;
#pragma omp parallel num_threads(threads) if (is_large)
    {
#pragma omp for schedule(dynamic, 32) nowait
        for (int64_t line = 0; line < lines; line++)
            copy_line(&target, &source, line / rows, line % rows, is_large);
#ifdef __SSE2__
        _mm_sfence();
#endif
    }
}

tl_status tl_array_copy(const tl_array *to, const tl_array *from, tl_error *error) {
    TL_TRY(expect_well_formed(from, "source", error));
    TL_TRY(tl_array_expect(to, "destination", from->ndim, from->shape, error));
    if (to->place != TL_PLACE_HOST || from->place != TL_PLACE_HOST || from->ndim > 3)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "tl_array_copy takes host arrays of up to three dimensions");
    if (to->type != from->type && to->type != TL_F32 && to->type != TL_F64)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "cannot convert %s to %s; copy to f32 or f64",
                       tl_type_name(from->type), tl_type_name(to->type));
    tl_array_copy_threaded(to, from, 1);
    return TL_OK;
}
