/* Reading an array from a MATLAB file through matio, with the indices that MATLAB shows. */
#include "io/catalog.h"
#include "io/hdf5_objects.h"
#include <limits.h>
#include <matio.h>
#include <string.h>

enum { HEADER_BYTES = 128, MAX_NAME = 1024, MAX_COMPRESSION = 1032 };

/* A variable's elements in their stored order, for io_column_major_stack(). */
typedef struct variable_stack {
    io_stack stack;
    mat_t *mat;
    matvar_t *variable, *array; /* the array is the variable, or a field within it */
    int column_axis;
} variable_stack;

/* matio reports some damage only to its log, which has no argument for a caller's state. */
static _Thread_local char complaint[HDF5_TEXT];

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is matio's */
static void keep_complaint(int level, char *message) {
    if (level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL) && !*complaint)
        snprintf(complaint, sizeof complaint, "%.*s", (int)strcspn(message, "\n"), message);
}

static void prepare(void) {
    hdf5_prepare();
    Mat_LogInitFunc("tomolith", keep_complaint);
    *complaint = 0;
}

#define DAMAGED(path, error)                                                                     \
    TL_FAIL(error, TL_ERROR_DATA, "%s is a truncated or damaged MATLAB file (%s)" IO_COPY_AGAIN, \
            path, *complaint ? complaint : "no cause given")

/* The number of indices of an array of real numbers, where a row or a column has one; else 0. */
static int describe(const matvar_t *array, tl_type *type, int64_t shape[3]) {
    static const tl_type types[] = {TL_F64, TL_F32, TL_I8,  TL_U8,  TL_I16,
                                    TL_U16, TL_I32, TL_U32, TL_I64, TL_U64};
    if (!array || array->class_type < MAT_C_DOUBLE || array->class_type > MAT_C_UINT64 ||
        array->isComplex || array->rank < 2 || array->rank > 3 || !array->dims)
        return 0;
    *type = types[array->class_type - MAT_C_DOUBLE];
    for (int axis = 0; axis < array->rank; axis++)
        shape[axis] = array->dims[axis] > INT_MAX ? TL_TOO_LARGE : (int64_t)array->dims[axis];
    if (array->rank == 3 || (shape[0] != 1 && shape[1] != 1))
        return array->rank;
    shape[0] = tl_times(shape[0], shape[1]);
    return 1;
}

static tl_status list_arrays(matvar_t *array, const char *name, io_catalog *catalog,
                             tl_error *error) {
    tl_type type;
    int64_t shape[3] = {0};
    if (!array || array->class_type != MAT_C_STRUCT)
        return io_catalog_add(catalog, name, describe(array, &type, shape), shape, error);
    for (int axis = 0; axis < array->rank; axis++)
        if (array->dims[axis] != 1)
            return TL_OK;
    char *const *fields = Mat_VarGetStructFieldnames(array);
    for (unsigned i = 0; i < Mat_VarGetNumberOfFields(array); i++) {
        char inner[MAX_NAME];
        if (snprintf(inner, sizeof inner, "%s.%s", name, fields[i]) < (int)sizeof inner)
            TL_TRY(list_arrays(Mat_VarGetStructFieldByIndex(array, i, 0), inner, catalog, error));
    }
    return TL_OK;
}

/* Version 5 is a chain of variables, each after its type and length. matio takes a cut in the chain
 * for the end of the file. */
static tl_status check_chain(const io_source *source, tl_error *error) {
    uint16_t mark[2]; /* the version, and "MI" in the writer's byte order */
    TL_TRY(io_read_at(source->descriptor, source->path, HEADER_BYTES - 4, 4, mark, error));
    const bool swapped = mark[1] != ('M' << 8 | 'I');
    io_decode((io_encoding){.type = TL_U16, .swapped = swapped}, mark, 1);
    for (int64_t offset = HEADER_BYTES; mark[0] == MAT_FT_MAT5 && offset + 8 <= source->size;) {
        uint32_t tag[2];
        TL_TRY(io_read_at(source->descriptor, source->path, offset, sizeof tag, tag, error));
        io_decode((io_encoding){.type = TL_U32, .swapped = swapped}, tag, 2);
        offset += (int64_t)sizeof tag + tag[1];
        TL_TRY(io_expect_size(source->path, source->size, offset, error));
    }
    return TL_OK;
}

static tl_status list_file(const io_source *source, io_catalog *catalog, tl_error *error) {
    TL_TRY(check_chain(source, error));
    mat_t *mat = Mat_Open(source->path, MAT_ACC_RDONLY);
    if (!mat)
        return DAMAGED(source->path, error);
    tl_status status = TL_OK;
    for (matvar_t *variable; status == TL_OK && (variable = Mat_VarReadNextInfo(mat));) {
        if (variable->name && *variable->name)
            status = list_arrays(variable, variable->name, catalog, error);
        Mat_VarFree(variable);
    }
    Mat_Close(mat);
    return status == TL_OK && !catalog->count && *complaint ? DAMAGED(source->path, error) : status;
}

static tl_status read_variable(io_stack *stack, io_range columns, io_range rows, void *out,
                               tl_error *error) {
    const variable_stack *source = (variable_stack *)stack;
    int start[3] = {0, (int)rows.first, 0}, step[3] = {1, 1, 1};
    int count[3] = {(int)stack->columns, (int)rows.count, 1};
    start[source->column_axis] = (int)columns.first;
    count[source->column_axis] = (int)columns.count;
    prepare();
    if (Mat_VarReadData(source->mat, source->array, out, start, step, count) != 0 || *complaint)
        return DAMAGED(stack->path, error);
    return TL_OK;
}

static void close_variable(io_stack *stack) {
    variable_stack *source = (variable_stack *)stack;
    prepare();
    Mat_VarFree(source->variable);
    if (source->mat)
        Mat_Close(source->mat);
    free(source);
}

static void find_array(variable_stack *source, const char *name) {
    char parts[MAX_NAME], *rest;
    snprintf(parts, sizeof parts, "%s", name);
    source->mat = Mat_Open(source->stack.path, MAT_ACC_RDONLY);
    source->array = source->variable = Mat_VarReadInfo(source->mat, strtok_r(parts, ".", &rest));
    for (const char *field; source->array && (field = strtok_r(NULL, ".", &rest));)
        source->array = Mat_VarGetStructFieldByName(source->array, field, 0);
}

static tl_status open_array(const io_source *file, const char *name, io_stack **stack,
                            tl_error *error) {
    TL_TRY(io_stack_new(sizeof(variable_stack), file->path, read_variable, close_variable, stack,
                        error));
    variable_stack *source = (variable_stack *)*stack;
    find_array(source, name);
    tl_type type = TL_F64;
    int64_t shape[3], stored[3];
    const int ndim = describe(source->array, &type, shape);
    if (ndim == 0)
        return DAMAGED(file->path, error);
    source->column_axis = ndim == 1 ? source->array->dims[0] == 1 : ndim - 1;
    io_column_major_shape(ndim, shape, stored);
    TL_TRY(io_stack_shape(*stack, type, 3, stored, error));
    source->stack.scratch_bytes = 4 * TL_MIB;

    /* Version 5 may store whole numbers in a byte each, and compresses a variable as one stream. */
    const bool is_version_5 = Mat_GetVersion(source->mat) == MAT_FT_MAT5;
    const bool is_stream = is_version_5 && source->variable->compression != MAT_COMPRESSION_NONE;
    const int64_t elements = tl_times3(stored[0], stored[1], stored[2]);
    TL_TRY(io_expect_size(file->path, file->size,
                          elements / (is_version_5 && !is_stream ? 1 : MAX_COMPRESSION), error));
    return io_column_major_stack(ndim, is_stream, stack, error);
}

tl_status io_open_matlab(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    io_catalog catalog = {0};
    io_stack *vector = NULL;
    const char *name;
    file->format = "MATLAB";
    prepare();
    TL_STEP(list_file(source, &catalog, error));
    TL_STEP(io_catalog_choose(&catalog, source, file, &name, error));
    if (!source->wants_angles) {
        TL_STEP(open_array(source, name, &file->data, error));
        name = io_catalog_angles(&catalog, file->data);
    }
    if (name) {
        TL_STEP(open_array(source, name, &vector, error));
        TL_STEP(io_take_angles(vector, name, "", file, error));
    }
done:
    io_stack_close(&vector);
    io_catalog_free(&catalog);
    return status;
}
