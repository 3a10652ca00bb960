/* Writing the chunks of OME-Zarr. Threads hand in frames in any order, and whichever completes a
 * layer compresses it, writes it and passes it on to the next level. A large frame is a layer of
 * its own, so it is read once, chunk by chunk, from where the caller has it. What limits the speed
 * is then Blosc's shuffle and LZ4, at about 2 GB/s on a core, so chunks of mere noise skip them. */
#include "io/formats/zarr/write.h"
#include "core/parallel.h"
#include "io/formats/zarr/describe.h"
#include "io/formats/zarr/layers.h"
#include "io/notes.h"
#include "io/sink/folder.h"
#include <blosc.h>
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

/* The version of the chunks' shapes is kept as the `data_offset`, so that all runs on one output
 * use the same. In version 0 no chunk is less than two frames deep. */
enum { LAYOUT_VERSION = 1, MOST_THREADS = 16 };
static const double LEAST_SAVED = 0.15;

typedef struct zarr_state {
    io_pyramid pyramid;
    io_layers layers;
} zarr_state;

static int64_t chunks_in_layer(const io_level *at) {
    return tl_ceil_div(at->rows, at->chunk[1]) * tl_ceil_div(at->columns, at->chunk[2]);
}

/* Each thread holds up to 4 MiB, so several share a layer only if the frames are large. */
static int64_t most_threads(const io_pyramid *pyramid) {
    const int64_t chunks = chunks_in_layer(pyramid->levels);
    return chunks >= MOST_THREADS ? tl_min(chunks / 2, MOST_THREADS) : 1;
}

/* A chunk and its compressed form. */
static int64_t thread_bytes(const io_pyramid *pyramid) {
    return 2 * pyramid->chunk_bytes + BLOSC_MAX_OVERHEAD;
}

static int64_t layer_bytes(const io_level *at) {
    return at->inputs > 1 ? tl_times(at->inputs, at->input_bytes) : 0;
}

static int64_t memory(int64_t frames, int64_t rows, int64_t columns) {
    const io_pyramid pyramid = io_pyramid_of(TL_F32, (int64_t[]){frames, rows, columns}, 1);
    int64_t bytes = most_threads(&pyramid) * thread_bytes(&pyramid);
    for (int level = 0; level < pyramid.count; level++)
        bytes += layer_bytes(&pyramid.levels[level]);
    return bytes;
}

static tl_status start(io_output *output, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    if (spec->is_complex || spec->is_rgba)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s: OME-Zarr is written with one real number a voxel; write .h5 or .nii",
                       output->path);
    zarr_state *state;
    TL_TRY(TL_NEW(state, 1, output->path, error));
    if (!output->is_joined)
        output->data_offset = LAYOUT_VERSION;
    const int64_t shape[] = {io_volume_frames(spec), spec->rows, spec->columns};
    *state = (zarr_state){io_pyramid_of(spec->type, shape, output->data_offset ? 1 : 2),
                          {PTHREAD_MUTEX_INITIALIZER, NULL}};
    output->state = state;
    output->grain = io_pyramid_grain(&state->pyramid);
    if (spec->volumes && shape[0] % output->grain)
        output->grain = shape[0];
    return TL_OK;
}

static void release(io_output *output) {
    if (output->state)
        io_layers_free(&((zarr_state *)output->state)->layers);
}

/* A layer with all its inputs. */
typedef struct full_layer {
    const io_output *output;
    int level;
    int64_t volume, index, count;
    const char *inputs;
    float *sums;
    tl_error *error;
    atomic_int status;
} full_layer;

static int compress(tl_type type, int level, const char *values, int64_t bytes, char *packed) {
    return blosc_compress_ctx(level, io_zarr_shuffle(type), tl_type_size(type), bytes, values,
                              packed, bytes + BLOSC_MAX_OVERHEAD, IO_ZARR_CODEC, 0, 1);
}

/* Whether pieces from all over a large chunk shrink so little that it is better stored as it is.
 * `room` is as large as the chunk. */
static bool is_noise(tl_type type, const char *chunk, int64_t bytes, char *room) {
    enum { PIECES = 16, PIECE_BYTES = 2048, SAMPLE_BYTES = PIECES * PIECE_BYTES };
    if (bytes < 8 * SAMPLE_BYTES)
        return false;
    for (int64_t i = 0; i < PIECES; i++)
        memcpy(room + i * PIECE_BYTES, chunk + i * (bytes - PIECE_BYTES) / (PIECES - 1) / 8 * 8,
               PIECE_BYTES);
    return compress(type, IO_ZARR_CODEC_LEVEL, room, SAMPLE_BYTES, room + SAMPLE_BYTES) >
           (1 - LEAST_SAVED) * SAMPLE_BYTES;
}

static tl_status write_chunk(const full_layer *work, int64_t number, char *chunk, tl_error *error) {
    const io_output *output = work->output;
    const io_pyramid *pyramid = &((const zarr_state *)output->state)->pyramid;
    const io_level *at = &pyramid->levels[work->level];
    const int64_t *shape = at->chunk, size = (int64_t)tl_type_size(pyramid->type);
    const int64_t bytes = shape[0] * shape[1] * shape[2] * size;
    const int64_t across = tl_ceil_div(at->columns, shape[2]);
    const int64_t key[] = {work->index, number / across, number % across};
    char *packed = chunk + bytes, name[96];
    io_pyramid_cut(pyramid,
                   (io_tile){work->level, key[1] * shape[1], key[2] * shape[2], work->count},
                   work->inputs, chunk, work->sums);
    const int level = is_noise(pyramid->type, chunk, bytes, packed) ? 0 : IO_ZARR_CODEC_LEVEL;
    const int packed_bytes = compress(pyramid->type, level, chunk, bytes, packed);
    if (packed_bytes <= 0)
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%s: Blosc cannot compress with " IO_ZARR_CODEC "; write another format",
                       output->path);
    snprintf(name, sizeof name, "%d", work->level);
    if (output->spec.volumes)
        io_append(name, sizeof name, "/%" PRId64, work->volume);
    for (int axis = output->spec.ndim < 3; axis < 3; axis++)
        io_append(name, sizeof name, "/%" PRId64, key[axis]);
    return io_member_write(output, name, packed, packed_bytes, error);
}

static void write_layer_chunk(void *context, int64_t number, int thread) {
    (void)thread;
    full_layer *work = context;
    zarr_state *state = work->output->state;
    io_layer *own =
        io_layer_open(&state->layers, IO_UNSHARED, IO_UNSHARED, thread_bytes(&state->pyramid));
    tl_error cause;
    const tl_status status = own ? write_chunk(work, number, own->inputs, &cause)
                                 : IO_CANNOT_WRITE(work->output->path, ENOMEM, &cause);
    if (status != TL_OK && atomic_compare_exchange_strong(&work->status, &(int){TL_OK}, status))
        tl_describe(work->error, status, "%s", cause.message);
    io_layer_close(&state->layers, own);
}

/* Tells the layers of a series apart, whose volumes each have a pyramid. */
static int64_t layer_key(const io_output *output, int64_t volume, int64_t index) {
    return volume * io_volume_frames(&output->spec) + index;
}

/* The last layer of a level may be thinner than the others. */
static int64_t inputs_of(const io_pyramid *pyramid, int level, int64_t index) {
    const int64_t inputs = pyramid->levels[level].inputs;
    return tl_min(inputs, pyramid->levels[tl_max(level - 1, 0)].frames - index * inputs);
}

/* Writes a layer, and each coarser one that it completes. `held` is closed; it is NULL if the
 * inputs are the caller's frames. */
static tl_status write_layers(const io_output *output, int64_t volume, int level, int64_t index,
                              const char *inputs, io_layer *held, tl_error *error) {
    zarr_state *state = output->state;
    const io_pyramid *pyramid = &state->pyramid;
    const int threads = (int)tl_min(output->spec.threads, most_threads(pyramid));
    for (;; level++) {
        const io_level *at = &pyramid->levels[level];
        const int64_t first = index * at->chunk[0];
        full_layer work = {output, level, volume, index, inputs_of(pyramid, level, index),
                           inputs, NULL,  error,  TL_OK};
        io_layer *next = NULL;
        if (level + 1 < pyramid->count) {
            index = first / at[1].inputs;
            if (!(next = io_layer_open(&state->layers, level + 1, layer_key(output, volume, index),
                                       layer_bytes(at + 1))))
                return IO_CANNOT_WRITE(output->path, ENOMEM, error);
            work.sums = (float *)(next->inputs + first % at[1].inputs * at[1].input_bytes);
        }
        tl_parallel_in_order(threads, chunks_in_layer(at), write_layer_chunk, &work);
        io_layer_close(&state->layers, held);
        if (work.status != TL_OK || !next ||
            !io_layer_fill(&state->layers, next, tl_min(at->chunk[0], at->frames - first),
                           inputs_of(pyramid, level + 1, index)))
            return (tl_status)work.status;
        held = next;
        inputs = next->inputs;
    }
}

/* The frames lie in one layer. */
static tl_status take_frames(const io_output *output, int64_t volume, int64_t first,
                             const char *frames, int64_t count, tl_error *error) {
    zarr_state *state = output->state;
    const io_level *at = state->pyramid.levels;
    const int64_t index = first / at->inputs, wanted = inputs_of(&state->pyramid, 0, index);
    if (count == wanted)
        return write_layers(output, volume, 0, index, frames, NULL, error);
    io_layer *layer =
        io_layer_open(&state->layers, 0, layer_key(output, volume, index), layer_bytes(at));
    if (!layer)
        return IO_CANNOT_WRITE(output->path, ENOMEM, error);
    memcpy(layer->inputs + first % at->inputs * at->input_bytes, frames, count * at->input_bytes);
    return io_layer_fill(&state->layers, layer, count, wanted)
               ? write_layers(output, volume, 0, index, layer->inputs, layer, error)
               : TL_OK;
}

static tl_status write_frames(io_output *output, int64_t first, const void *frames, int64_t count,
                              tl_error *error) {
    const int64_t depth = ((zarr_state *)output->state)->pyramid.levels->inputs;
    const int64_t height = output->spec.volumes ? io_volume_frames(&output->spec) : TL_TOO_LARGE;
    for (int64_t done = 0, run; done < count; done += run) {
        const int64_t frame = (first + done) % height;
        run = tl_min(tl_min(depth - frame % depth, height - frame), count - done);
        TL_TRY(take_frames(output, (first + done) / height, frame,
                           (const char *)frames + done * output->frame_bytes, run, error));
    }
    return TL_OK;
}

/* With an open count of frames, the last layers are complete only now. */
static tl_status finish(io_output *output, tl_error *error) {
    zarr_state *state = output->state;
    io_pyramid_count(&state->pyramid, io_volume_frames(&output->spec));
    for (int level = 0; output->is_open_ended && level < state->pyramid.count; level++)
        for (io_layer *layer = state->layers.first; layer; layer = layer->next)
            if (layer->is_open && layer->level == level)
                TL_TRY(write_layers(output, 0, level, layer->index, layer->inputs, layer, error));
    return io_zarr_describe(output, &state->pyramid, error);
}

const io_writer io_zarr_writer = {
    .start = start,
    .end = finish,
    .write = write_frames,
    .is_member = io_zarr_is_member,
    .release = release,
    .memory = memory,
    .traits = {.compresses_frames = true, .has_time_axis = true},
};
