/* Reading one HDF5 dataset as a stack. */
#include "io/formats/hdf5/stack.h"
#include "io/formats/hdf5/map.h"
#include "io/formats/hdf5/storage.h"
#include "io/notes.h"
#include <string.h>

/* A dataset of which less than this fraction was written is taken to have no data. */
#define LEAST_WRITTEN 0.01

typedef struct dataset_stack {
    io_stack stack;
    hid_t dataset; /* keeps its file open */
    bool rows_first;
    hid_t complex_type; /* 0 for real numbers */
    int64_t chunk_frames;
    hdf5_map map;
} dataset_stack;

static tl_status read_block(const dataset_stack *source, io_range frames, io_range rows, void *out,
                            tl_error *error) {
    const io_stack *stack = &source->stack;
    const io_range outer = source->rows_first ? rows : frames;
    const io_range inner = source->rows_first ? frames : rows;
    const int64_t entry = stack->entry_frames ? outer.first / stack->entry_frames : 0;
    const hsize_t start[] = {entry, outer.first - entry * stack->entry_frames, inner.first, 0},
                  step[] = {1, outer.step, inner.step, 1},
                  count[] = {1, outer.count, inner.count,
                             stack->columns / (source->complex_type ? 2 : 1)};
    const int ndim = stack->ndim + (stack->entry_frames > 0), absent = 4 - ndim;
    /* HDF5 copies element by element unless both spaces have the same shape. */
    const hid_t stored = H5Dget_space(source->dataset);
    const hid_t memory = H5Screate_simple(ndim, count + absent, NULL);
    const hid_t type = source->complex_type ? source->complex_type : hdf5_native_type(stack->type);
    tl_status status = TL_OK;
    char cause[HDF5_TEXT];
    if (H5Sselect_hyperslab(stored, H5S_SELECT_SET, start + absent, step + absent, count + absent,
                            NULL) < 0 ||
        H5Dread(source->dataset, type, memory, stored, H5P_DEFAULT, out) < 0)
        status = TL_FAIL(error, TL_ERROR_DATA, "%s has damaged data (%s)" IO_COPY_AGAIN,
                         stack->path, hdf5_cause(cause));
    hdf5_release(memory);
    hdf5_release(stored);
    return status;
}

/* One layer of chunks at a time: no chunk is decoded twice, and HDF5's records of them stay few. */
static tl_status read_dataset(io_stack *stack, io_range frames, io_range rows, void *out,
                              tl_error *error) {
    const dataset_stack *source = (dataset_stack *)stack;
    const int64_t layer = source->rows_first    ? 1
                          : stack->entry_frames ? stack->entry_frames
                                                : source->chunk_frames;
    if (source->map.stores)
        return hdf5_map_read(&source->map, frames, rows, out, error);
    tl_status status = TL_OK;
    for (int64_t done = 0; done < frames.count && status == TL_OK;) {
        io_range part = {frames.first + done * frames.step, frames.count - done, frames.step};
        char *to = (char *)out + done * rows.count * io_row_bytes(stack);
        if (layer)
            part.count = tl_min(part.count, tl_ceil_div(layer - part.first % layer, part.step));
        HDF5_LOCKED(status = read_block(source, part, rows, to, error));
        done += part.count;
    }
    return status;
}

bool hdf5_is_unwritten(const io_stack *stack, int64_t frame) {
    const hdf5_map *map = &((const dataset_stack *)stack)->map;
    return map->stores && hdf5_map_lacks(map, frame);
}

static void close_dataset(io_stack *stack) {
    dataset_stack *source = (dataset_stack *)stack;
    HDF5_LOCKED(hdf5_release(source->dataset); hdf5_release(source->complex_type));
    hdf5_map_release(&source->map);
}

static bool holds_complex(dataset_stack *source) {
    const hid_t stored = H5Dget_type(source->dataset);
    source->complex_type = hdf5_complex_type();
    const bool is_complex = H5Tequal(stored, source->complex_type) > 0;
    hdf5_release(stored);
    return is_complex;
}

static void read_spacing(hid_t dataset, double spacing_mm[3]) {
    const hid_t attribute = H5Aopen(dataset, HDF5_SPACING, H5P_DEFAULT),
                space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    double size_um[3] = {0};
    if (count >= 1 && count <= 3 && H5Aread(attribute, H5T_NATIVE_DOUBLE, size_um + 3 - count) >= 0)
        for (int axis = 0; axis < 3; axis++)
            spacing_mm[axis] = size_um[axis] / 1000;
    hdf5_release(space);
    hdf5_release(attribute);
}

static void state_growth(hid_t dataset, const char *path, io_growth *growth) {
    const hid_t space = H5Dget_space(dataset), properties = H5Dget_create_plist(dataset);
    hsize_t extents[H5S_MAX_RANK], limits[H5S_MAX_RANK];
    char own[PATH_MAX] = "";
    H5Sget_simple_extent_dims(space, extents, limits);
    H5Fget_name(dataset, own, sizeof own);
    growth->is_fixed = extents[0] == limits[0];
    growth->is_linked = H5Pget_layout(properties) == H5D_VIRTUAL || strcmp(own, path) != 0;
    hdf5_release(properties);
    hdf5_release(space);
}

static void state_costs(dataset_stack *source, const hdf5_storage *storage) {
    io_stack *stack = &source->stack;
    const io_block chunk = storage->is_mapped ? source->map.decoded : storage->decoded;
    source->chunk_frames = storage->chunk_frames;
    stack->is_concurrent = storage->is_mapped;
    stack->scratch_bytes = storage->is_mapped ? source->map.scratch_bytes : storage->scratch_bytes;
    stack->decoded = source->rows_first ? (io_block){chunk.rows, chunk.frames} : chunk;
    if (!source->rows_first && chunk.rows)
        stack->mingled_rows = tl_times(storage->chunk_frames, stack->ndim == 3 ? stack->rows : 1);
}

tl_status hdf5_open_stack(hid_t root, const char *path, hdf5_request request, io_file *file,
                          io_stack **stack, tl_error *error) {
    TL_TRY(io_stack_new(sizeof(dataset_stack), path, read_dataset, close_dataset, stack, error));
    dataset_stack *source = (dataset_stack *)*stack;
    TL_TRY(hdf5_open_object(root, path, request.name, &source->dataset, error));
    tl_type type;
    int ndim = 0;
    int64_t shape[H5S_MAX_RANK] = {0};
    const bool is_real = hdf5_describe(source->dataset, &type, &ndim, shape);
    if (!is_real && request.takes_complex && ndim > 0 && holds_complex(source)) {
        type = TL_F32;
        shape[ndim - 1] = tl_times(shape[ndim - 1], 2);
        file->is_complex = true;
    } else if (!is_real)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s: %s is not an array of real numbers; name one with --dataset", path,
                       request.name);
    (*stack)->entry_frames = request.takes_entries ? io_join_entries(&ndim, shape) : 0;
    bool is_empty = ndim == 0;
    for (int axis = 0; axis < ndim; axis++)
        is_empty |= shape[axis] == 0;
    hdf5_storage storage = {0};
    source->rows_first = request.rows_first && ndim == 3;
    if (!request.optional || !is_empty) {
        const int64_t turned[] = {shape[1], shape[0], shape[2]};
        TL_TRY(io_stack_shape(*stack, type, ndim, source->rows_first ? turned : shape, error));
        storage.is_mapped =
            !source->rows_first && hdf5_map_new(source->dataset, *stack, &source->map);
        TL_TRY(hdf5_check_storage(source->dataset, path, request.name, &storage, error));
    }
    if (request.optional && storage.written < LEAST_WRITTEN) {
        io_stack_close(stack);
        return TL_OK;
    }
    if (storage.written < LEAST_WRITTEN)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s: %s has a shape, but its values were never written" IO_COPY_AGAIN, path,
                       request.name);
    if (storage.written < 1 && !(request.drops_unwritten && storage.is_mapped))
        io_note(file, "only %d%% of %s in %s was written; the rest reads as its fill value",
                (int)(100 * storage.written), request.name, path);
    if (stack == &file->data)
        read_spacing(source->dataset, file->spacing_mm);
    if (stack == &file->data || stack == &file->recorded)
        state_growth(source->dataset, path, &file->growth);
    state_costs(source, &storage);
    return TL_OK;
}
