/* From the flags for input to an open file, or to several that are joined as channels. */
#include "job/oct/opening.h"
#include "core/sizes.h"
#include "io/spectra.h"
#include "io/spectra/guess.h"
#include "job/follow/follower.h"
#include "job/source/source.h"
#include <inttypes.h>

static int64_t or_zero(int64_t value) {
    return value == UNSET ? 0 : value;
}

io_spectra_hints recording_hints(const settings *set, int64_t side_samples) {
    const bool is_packed = set->sample_type == TYPE_PACKED_12;
    io_spectra_hints hints = {
        .samples = side_samples ? side_samples : or_zero(set->samples),
        .has_type = set->sample_type != UNSET,
        .type = is_packed || set->sample_type == UNSET ? TL_U8 : (tl_type)set->sample_type,
        .is_packed_12 = is_packed,
        .big_endian = set->byte_order == ORDER_BIG,
        .end_line = -1};
    if (side_samples)
        return hints;
    hints.dataset = set->dataset;
    hints.ascans = or_zero(set->ascans);
    hints.header_bytes = or_zero(set->header);
    hints.frame_header_bytes = or_zero(set->frame_header);
    hints.trailer_bytes = or_zero(set->trailer);
    hints.first_line = or_zero(set->lines.first);
    hints.end_line = set->lines.end;
    hints.keeps_damaged = set->keep_damaged;
    return hints;
}

static tl_status copy_table(const double *table, int64_t count, double **copy, tl_error *error) {
    if (!table)
        return TL_OK;
    TL_TRY(TL_NEW(*copy, count, "the recording's tables", error));
    memcpy(*copy, table, sizeof *table * (size_t)count);
    return TL_OK;
}

static tl_status describe_memory(const tl_source *source, io_spectra *file, tl_error *error) {
    file->scale = source->scale;
    file->repeats = source->repeats;
    file->ascan_repeats = source->ascan_repeats;
    file->pixel_mm[0] = source->spacing_mm[1];
    file->pixel_mm[1] = source->spacing_mm[0];
    file->depth_pixel_mm = source->spacing_mm[2];
    file->dispersion_factor = source->dispersion_factor;
    file->frame_backgrounds = source->backgrounds;
    TL_TRY(copy_table(source->backgrounds, file->samples, &file->background, error));
    return copy_table(source->positions, file->samples, &file->positions, error);
}

/* What a pipe has given is a raw file, whose last B-scan may not be whole yet. */
static tl_status open_spooled(const follower *source, const io_channels *channels,
                              io_spectra_hints hints, io_spectra **file, tl_error *error) {
    const int64_t stored = channels->interleave == IO_BY_BSCANS ? channels->count : 1;
    const int64_t group = tl_max(stored * hints.ascans, 1), lines = source->arrived.views * group;
    if (lines < hints.first_line + group)
        return TL_FAIL(error, TL_ERROR_DATA, "no B-scan has come through the pipe yet");
    if ((!source->end || source->cut_bytes) && (hints.end_line < 0 || hints.end_line > lines))
        hints.end_line = lines - (lines - hints.first_line) % group;
    return io_spectra_open(io_spool_path(source->spool).text, &hints, file, error);
}

/* The caller closes `*file`, also after a failure. */
static tl_status open_file(const opening *made, const char *path, const io_spectra_hints *hints,
                           io_spectra **file, tl_error *error) {
    io_file *array;
    const tl_status status = source_open_array(made->work, path, &array, error);
    if (status != TL_OK) {
        io_close(array);
        return status;
    }
    io_spectra_hints all = *hints;
    all.threads = made->work->settings.threads;
    all.decoding_bytes = job_memory(made->work) / 32;
    const follower *source = made->work->request->arriving;
    if (source && path == made->work->request->source.path) {
        if (source->cut_bytes)
            job_warn(made->work, "the pipe ended within a B-scan, which is left out; if its writer "
                                 "was not stopped, check --samples, --ascans and --type");
        return open_spooled(source, made->channels, all, file, error);
    }
    TL_TRY(array ? io_spectra_of(array, &all, file, error)
                 : io_spectra_open(path, &all, file, error));
    return made->memory && path == made->path ? describe_memory(made->memory, *file, error) : TL_OK;
}

/* A mean spectrum is often saved as bare floats, whatever the recording's type. */
static void follow_float_table(const char *path, io_spectra_hints *hints) {
    io_layout_guess line;
    if (io_guess_line(path, &line, NULL) != TL_OK || line.samples != hints->samples ||
        (line.type != TL_F32 && line.type != TL_F64))
        return;
    hints->has_type = true;
    hints->type = line.type;
    hints->is_packed_12 = false;
    hints->big_endian = line.big_endian;
}

/* A side file that describes itself need not be stored like the recording. */
static tl_status open_part(const opening *made, int channel, io_spectra **file, tl_error *error) {
    const text_list *others = &made->work->settings.channel_files;
    const bool has_files = others->count && !made->is_side;
    const char *path = has_files && channel ? others->texts[channel - 1] : made->path;
    io_spectra_hints hints = io_interleaved_hints(made->hints, made->channels),
                     nothing =
                         io_interleaved_hints((io_spectra_hints){.end_line = -1}, made->channels);
    hints.camera = nothing.camera = has_files ? 0 : channel;
    if (made->is_side && open_file(made, path, &nothing, file, NULL) == TL_OK)
        return TL_OK;
    if (made->is_side)
        follow_float_table(path, &hints);
    return open_file(made, path, &hints, file, error);
}

/* How many channels the flags or the array state, and how they are stored. */
static tl_status count_channels(const opening *made, tl_error *error) {
    const settings *set = &made->work->settings;
    const bool is_interleaved = IS_GIVEN(set, channels) && set->channels > 1;
    const int64_t files = 1 + set->channel_files.count,
                  blocks = made->memory ? made->memory->channels : 0;
    const int64_t count = is_interleaved ? set->channels : tl_max(files, blocks);
    if (files > 1 && (is_interleaved || IS_GIVEN(set, interleave) || blocks > 1))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "with --channel-file, each file is one channel; leave out --channels and "
                       "--interleave");
    if (is_interleaved != IS_GIVEN(set, interleave))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "interleaved channels need both their number, with --channels, and "
                       "--interleave samples, blocks, lines or bscans");
    if (count > IO_MOST_CHANNELS)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a recording has at most %d channels",
                       IO_MOST_CHANNELS);
    *made->channels = (io_channels){is_interleaved ? (io_interleave)set->interleave
                                    : blocks > 1   ? IO_BY_BLOCKS
                                                   : IO_BY_RECORDINGS,
                                    .count = (int)count};
    return TL_OK;
}

/* The clock comes last. */
static tl_status pick_channels(const opening *made, tl_error *error) {
    const settings *set = &made->work->settings;
    io_channels *channels = made->channels;
    if (tl_max(set->channel, set->clock_channel) >= channels->count)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.700s has %d channel(s), which count from 0, so it has no --%s %" PRId64
                       "; see --channels and --channel-file",
                       made->path, channels->count,
                       set->channel >= channels->count ? "channel" : "clock-channel",
                       tl_max(set->channel, set->clock_channel));
    for (int channel = 0; channel < channels->count; channel++)
        if (channel != set->clock_channel && (set->channel == UNSET || channel == set->channel))
            channels->picks[channels->kept++] = channel;
    if (!channels->kept)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "no channel is left besides the --clock-channel; see --channels and --channel");
    if (set->clock_channel != UNSET)
        channels->picks[channels->kept++] = (int)set->clock_channel;
    return TL_OK;
}

/* Only an open archive tells its cameras. So the one that is likely to be needed is opened first,
 * which lets --channel get round a damaged one. */
static tl_status choose_channels(const opening *made, io_spectra **first, tl_error *error) {
    const int channel = (int)or_zero(made->work->settings.channel);
    TL_TRY(count_channels(made, error));
    if (made->channels->count > 1)
        return pick_channels(made, error);
    TL_TRY(open_part(made, channel, first, error));
    made->channels->count = (int)tl_max((*first)->cameras, 1);
    TL_TRY(pick_channels(made, error));
    if (made->channels->picks[0] != channel) {
        io_spectra_close(*first);
        *first = NULL;
    }
    return TL_OK;
}

tl_status open_lines(const opening *made, io_spectra **file, tl_error *error) {
    const io_channels *channels = made->channels;
    io_spectra *parts[IO_MOST_CHANNELS] = {0};
    tl_status status = TL_OK;
    *file = NULL;
    if (!channels->count)
        TL_STEP(choose_channels(made, parts, error));
    const bool is_apart = channels->interleave == IO_BY_RECORDINGS;
    for (int i = parts[0] != NULL; i < (is_apart ? channels->kept : 1); i++)
        TL_STEP(open_part(made, is_apart ? channels->picks[i] : 0, &parts[i], error));
    if (!is_apart || channels->kept > 1)
        return io_spectra_join(parts, channels, file, error);
    *file = parts[0];
    parts[0] = NULL;
done:
    for (int i = 0; i < IO_MOST_CHANNELS; i++)
        io_spectra_close(parts[i]);
    return status;
}
