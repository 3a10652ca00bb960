/* Reading a plane band by band, in memory that does not grow with the array. */
#include "viewer/stored.h"
#include "core/sizes.h"
#include "job/transfer.h"
#include <math.h>

static const int64_t BAND_BYTES = 32 * TL_MIB, KEPT_BYTES = 64 * TL_MIB;

/* Even one row may take the decoding of a whole frame, and a read is cancelled between bands. */
enum { BAND_FRAMES = 64 };

/* Every `step`-th index of an axis. */
typedef struct picks {
    int64_t first, count, step;
} picks;

stored_array stored_from_file(tl_file *file) {
    const tl_file_info *info = tl_file_describe(file);
    stored_array array = {file, .is_complex = info->is_complex};
    memcpy(array.shape, info->shapes[TL_STACK_DATA], sizeof array.shape);
    memcpy(array.spacing_mm, info->spacing_mm, sizeof array.spacing_mm);
    array.shape[2] /= 1 + array.is_complex;
    return array;
}

stored_array stored_from_memory(const tl_array *values, const double spacing_mm[3]) {
    stored_array array = {.values = array_with_axes(*values, 3)};
    memcpy(array.shape, array.values.shape, sizeof array.shape);
    memcpy(array.spacing_mm, spacing_mm, sizeof array.spacing_mm);
    return array;
}

void stored_close(stored_array *array) {
    tl_file_close(array->file);
    free(array->kept_planes);
    *array = (stored_array){0};
}

window planes_across(int axis, const int64_t shape[3], const double spacing_mm[3]) {
    const int down = axis == 0 ? 1 : 0, across = axis == 2 ? 1 : 2;
    return (window){{shape[axis], shape[down], shape[across]},
                    .spacing_mm = {spacing_mm[down], spacing_mm[across]}};
}

static tl_array picked(tl_array array, const picks along[3]) {
    for (int axis = 0; axis < 3; axis++)
        array = array_picked(&array, axis, along[axis].first, along[axis].count, along[axis].step);
    return array;
}

/* Puts the magnitude of each pair in the place of its real part. */
static void take_magnitudes(float *pairs, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        pairs[2 * i] = hypotf(pairs[2 * i], pairs[2 * i + 1]);
}

/* The file gives whole rows with none left out, so `buffer` holds more than `target` takes. */
static tl_status read_band(const stored_array *array, picks frames, picks rows, picks columns,
                           float *buffer, const tl_array *target, tl_error *error) {
    const int64_t parts = 1 + array->is_complex;
    tl_file_part part = tl_file_part_default();
    part.first_frame = frames.first, part.frames = frames.count, part.frame_step = frames.step;
    part.first_row = rows.first, part.rows = (rows.count - 1) * rows.step + 1;
    const tl_array band =
        tl_array_3d(buffer, TL_F32, part.frames, part.rows, array->shape[2] * parts);
    TL_TRY(tl_file_read(array->file, TL_STACK_DATA, &part, &band, NULL, error));
    if (array->is_complex)
        take_magnitudes(buffer, part.frames * part.rows * array->shape[2]);
    const tl_array wanted =
        picked(band, (picks[]){{0, frames.count, 1},
                               {0, rows.count, rows.step},
                               {columns.first * parts, columns.count, columns.step * parts}});
    return tl_array_copy(target, &wanted, error);
}

static picks some_of(picks all, int64_t first, int64_t most) {
    return (picks){all.first + first * all.step, tl_min(most, all.count - first), all.step};
}

/* `target` is [frame][row][column], with the counts of `along`. */
static tl_status read_picks(const stored_array *array, const picks along[3], const tl_array *target,
                            const tl_call *call, tl_error *error) {
    if (!array->file) {
        const tl_array wanted = picked(array->values, along);
        return array->values.place == TL_PLACE_HOST
                   ? tl_array_copy(target, &wanted, error)
                   : TL_FAIL(error, TL_ERROR_UNSUPPORTED, "to see this, give an array on the host");
    }
    const int64_t row_values = array->shape[2] * (1 + array->is_complex),
                  most_rows = tl_max(BAND_BYTES / (int64_t)sizeof(float) / row_values, 1);
    const int64_t band = tl_min((most_rows - 1) / along[1].step + 1, along[1].count),
                  band_rows = (band - 1) * along[1].step + 1,
                  run = tl_min(tl_min(most_rows / band_rows, BAND_FRAMES), along[0].count);
    tl_status status = TL_OK;
    float *buffer;
    TL_TRY(TL_NEW(buffer, run * band_rows * row_values, "reading a plane", error));
    for (int64_t frame = 0; frame < along[0].count; frame += run)
        for (int64_t row = 0; row < along[1].count; row += band) {
            const picks frames = some_of(along[0], frame, run), rows = some_of(along[1], row, band);
            const tl_array of_frames = tl_array_range(target, 0, frame, frames.count),
                           block = tl_array_range(&of_frames, 1, row, rows.count);
            if (call->progress(call->user, (double)frame / (double)along[0].count))
                TL_STEP(TL_FAIL(error, TL_ERROR_CANCELLED, "cancelled"));
            TL_STEP(read_band(array, frames, rows, along[2], buffer, &block, error));
        }
done:
    free(buffer);
    return status;
}

static picks picks_of(const window *part, int axis) {
    return (picks){window_first_sample(part, axis), part->count[axis], part->bin[axis]};
}

static bool is_kept(const stored_array *array, const window *part) {
    bool is_same =
        part->index >= array->first_kept && part->index < array->first_kept + array->kept_count;
    for (int axis = 0; axis < 2; axis++)
        is_same &= part->bin[axis] == array->kept.bin[axis] &&
                   part->first[axis] == array->kept.first[axis] &&
                   part->count[axis] == array->kept.count[axis];
    return is_same;
}

/* They are kept as [frame][row][plane]. */
static tl_status keep_neighbors(stored_array *array, const window *part, const tl_call *call,
                                tl_error *error) {
    const int64_t pixels = part->count[0] * part->count[1];
    const int64_t count =
        tl_min(tl_max(KEPT_BYTES / (int64_t)sizeof(float) / pixels, 1), array->shape[2]);
    free(array->kept_planes);
    array->kept_count = 0;
    TL_TRY(TL_NEW(array->kept_planes, count * pixels, "neighboring planes", error));
    array->kept = *part;
    array->first_kept = tl_min(tl_max(part->index - count / 2, 0), array->shape[2] - count);
    const picks along[] = {picks_of(part, 0), picks_of(part, 1), {array->first_kept, count, 1}};
    const tl_array target =
        tl_array_3d(array->kept_planes, TL_F32, part->count[0], part->count[1], count);
    TL_TRY(read_picks(array, along, &target, call, error));
    array->kept_count = count;
    return TL_OK;
}

tl_status stored_read(stored_array *array, int axis, const window *part, float *pixels,
                      const tl_call *call, tl_error *error) {
    if (axis == 2 && array->file) {
        if (!is_kept(array, part))
            TL_TRY(keep_neighbors(array, part, call, error));
        for (int64_t i = 0; i < part->count[0] * part->count[1]; i++)
            pixels[i] = array->kept_planes[i * array->kept_count + part->index - array->first_kept];
        return TL_OK;
    }
    picks along[3];
    for (int i = 0; i < 3; i++)
        along[i] = i == axis ? (picks){part->index, 1, 1} : picks_of(part, i - (i > axis));
    const tl_array target =
        tl_array_3d(pixels, TL_F32, along[0].count, along[1].count, along[2].count);
    return read_picks(array, along, &target, call, error);
}
