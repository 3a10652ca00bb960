/* Passing frames on to a checkpoint and to an array. */
#include "job/sink/sink.h"
#include "core/sizes.h"
#include "job/transfer.h"
#include <inttypes.h>

static int64_t channels_of(const io_output_spec *spec) {
    return spec->is_complex ? 2 : spec->is_rgba ? 4 : 1;
}

tl_array frames_of(const io_output_spec *spec) {
    const int64_t channels = channels_of(spec);
    return channels > 1 ? tl_oct_channel_array(NULL, spec->type, spec->frames, spec->rows,
                                               spec->columns, channels)
                        : tl_array_3d(NULL, spec->type, spec->frames, spec->rows, spec->columns);
}

tl_status fold_frames(const io_output_spec *spec, const tl_array *frames, tl_array *folded,
                      tl_error *error) {
    const tl_array wanted = frames_of(spec);
    const int64_t channels = channels_of(spec);
    if (!frames->data || frames->ndim != wanted.ndim || frames->shape[0] < 1 ||
        memcmp(frames->shape + 1, wanted.shape + 1, sizeof(int64_t) * (size_t)(wanted.ndim - 1)) !=
            0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the array must have %d axes, for frames of %" PRId64 " x %" PRId64
                       " pixels of %" PRId64 " value(s)",
                       wanted.ndim, spec->rows, spec->columns, channels);
    *folded = *frames;
    if (channels == 1)
        return TL_OK;
    if (frames->strides[3] != 1 || frames->strides[2] != channels)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the rows of an array of complex or RGBA pixels must be contiguous");
    folded->ndim = 3;
    folded->shape[2] *= channels;
    folded->strides[2] = 1;
    return TL_OK;
}

tl_status sink_attach(sink *output, const tl_array *frames, int64_t first, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    output->array = (tl_array){0};
    output->first = first;
    if (!frames)
        return output->files ? TL_OK
                             : TL_FAIL(error, TL_ERROR_ARGUMENT,
                                       "the job has nowhere to write; give an array or --output");
    if (spec->frames < 0 || (output->files && output->work->settings.resume))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s goes only into a file; give no array",
                       spec->frames < 0 ? "a pipe" : "a resumed run");
    if (frames->type != spec->type)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the array must be of type %s",
                       tl_type_name(spec->type));
    if (first < 0 || frames->shape[0] > spec->frames - first)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " frames from %" PRId64 " do not lie within the job's %" PRId64,
                       frames->shape[0], first, spec->frames);
    return fold_frames(spec, frames, &output->array, error);
}

tl_status sink_share(sink *output, int64_t unit, const frame_run **runs, int64_t *count,
                     tl_error *error) {
    if (output->files && !output->is_part)
        return checkpoint_share(output->files, unit, runs, count, error);
    if (!output->is_part)
        output->share =
            output->array.data
                ? (frame_run){output->first, output->array.shape[0]}
                : even_share(&output->work->ranks, output->work->ranks.rank, output->spec.frames);
    *runs = &output->share;
    *count = 1;
    return TL_OK;
}

sink sink_part(const sink *whole, int64_t first, int64_t frames, frame_run share) {
    sink part = *whole;
    part.spec.frames = frames;
    part.spec.volumes = 0;
    part.share = share;
    part.is_part = true;
    part.offset = first;
    return part;
}

void *sink_place(const sink *output, frame_run frames, const tl_context *gpu) {
    const tl_array *array = &output->array;
    const int64_t skipped = output->offset + frames.first - output->first;
    const bool serves = array->data && !output->files && array_is_on(gpu, array) &&
                        array->strides[2] == 1 && array->strides[1] == array->shape[2] &&
                        array->strides[0] == array->shape[1] * array->shape[2] && skipped >= 0 &&
                        skipped + frames.count <= array->shape[0];
    return serves ? tl_array_range(array, 0, skipped, frames.count).data : NULL;
}

tl_status sink_write(const sink *output, frame_run frames, const void *values, tl_error *error) {
    const tl_array *array = &output->array;
    frames.first += output->offset;
    if (output->files)
        TL_TRY(checkpoint_write(output->files, frames.first, values, frames.count, error));
    const int64_t first = tl_max(frames.first, output->first);
    const int64_t count =
        tl_min(frames.first + frames.count, output->first + array->shape[0]) - first;
    if (count <= 0)
        return TL_OK;
    const tl_array all =
        tl_array_3d((void *)values, array->type, frames.count, array->shape[1], array->shape[2]);
    return array_transfer(output->work->context,
                          tl_array_range(array, 0, first - output->first, count),
                          tl_array_range(&all, 0, first - frames.first, count), error);
}

tl_status sink_record(const sink *output, frame_run frames, const counters *counts,
                      tl_error *error) {
    frames.first += output->offset;
    return output->files ? checkpoint_record(output->files, frames, counts, error) : TL_OK;
}
