/* Filling a checkpoint: writing frames, recording them, and giving the output its name. */
#include "core/error.h"
#include "io/notes.h"
#include "job/checkpoint/state.h"
#include <inttypes.h>
#include <unistd.h>

static bool shows_sections(const checkpoint *files) {
    return files->preview && files->work->settings.preview_planes == PREVIEW_THREE;
}

tl_status checkpoint_write(checkpoint *files, int64_t first, const void *frames, int64_t count,
                           tl_error *error) {
    if (files->output)
        TL_TRY(io_write_frames(files->output, first, frames, count, error));
    TL_TRY(middle_keep(files, first, frames, count, error));
    if (shows_sections(files))
        TL_TRY(sections_keep(files, first, frames, count, error));
    files->written += count;
    return TL_OK;
}

/* Takes from the pending counts, as a new object, the share of their first `frames`. An extreme
 * holds for both parts. */
static json_t *take_counts(checkpoint *files, int64_t frames) {
    const double share = (double)frames / (double)files->pending.count;
    json_t *taken = json_object(), *count;
    const char *name;
    json_object_foreach (files->pending_counts, name, count) {
        const json_int_t all = json_integer_value(count), part = (json_int_t)((double)all * share);
        const bool is_extreme = counter_is_extreme(name);
        json_object_set_new(taken, name, json_integer(is_extreme ? all : part));
        json_integer_set(count, is_extreme ? all : all - part);
    }
    return taken;
}

tl_status checkpoint_record(checkpoint *files, frame_run done, const counters *counts,
                            tl_error *error) {
    frame_run *pending = &files->pending;
    json_t *named = json_object();
    for (int i = 0; i < COUNTERS; i++)
        if (counts->of[i])
            json_object_set_new(named, counter_name(i), json_integer(counts->of[i]));
    add_counts(files->counts, named);
    add_counts(files->pending_counts, named);
    json_decref(named);
    if (!files->can_resume)
        return TL_OK;
    if (pending->first + pending->count != done.first)
        *pending = (frame_run){done.first, 0};
    pending->count += done.count;
    const int64_t end = done.first + done.count;
    const int64_t stored = end == files->spec.frames ? end : end - end % files->layout.grain;
    const frame_run whole = {pending->first, stored - pending->first};
    if (whole.count <= 0)
        return TL_OK;
    json_t *share = take_counts(files, whole.count);
    *pending = (frame_run){stored, end - stored};
    const tl_status status = journal_add(&files->log, &files->folder, files->work->ranks.rank,
                                         files->output, whole, share, error);
    files->recorded += status == TL_OK ? whole.count : 0;
    json_decref(share);
    return status;
}

static tl_status commit_preview(const checkpoint *files, tl_error *error) {
    const work_folder beside = folder_of(files->preview);
    io_output *picture = NULL;
    tl_status status;
    TL_STEP(shows_sections(files) ? sections_draw(files, beside.path, &picture, error)
                                  : middle_draw(files, files->preview, beside.path,
                                                files->replaces_preview, &picture, error));
    TL_STEP(io_take_name(picture, error));
done:
    io_output_close(picture);
    if (status != TL_OK)
        unlink(beside.path);
    return status;
}

/* The output gets its name last: if anything fails, an older one is still there. */
static tl_status commit_files(checkpoint *files, tl_error *error) {
    TL_TRY(files->output
               ? io_seal(files->output, error)
               : middle_draw(files, files->path, folder_file(&files->folder, FOLDER_FRAMES).text,
                             files->spec.replace, &files->output, error));
    if (files->preview)
        TL_TRY(commit_preview(files, error));
    if (files->can_resume)
        stamp_put(files);
    return io_take_name(files->output, error);
}

tl_status checkpoint_gather(checkpoint *files, counters *totals, tl_error *error) {
    const rank_group *ranks = &files->work->ranks;
    tl_status status;
    json_t *all = NULL, *sums = json_object();
    add_counts(files->counts, files->earlier.counts);
    const json_int_t vouched = files->written + files->earlier.frames;
    json_t *mine = json_pack("{sI sO}", "frames", vouched, "counts", files->counts);
    if (!is_first_rank(ranks)) {
        /* On a network file system, a file that is open anywhere keeps its folder from going. */
        journal_close(&files->log);
        folder_leave(&files->folder, false);
        TL_STEP(files->output ? io_leave(files->output, error) : TL_OK);
    }
    TL_STEP(ranks_gather(ranks, mine, &all, error));
    int64_t frames = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        frames += (int64_t)io_number_of(json_array_get(all, i), "frames");
        add_counts(sums, json_object_get(json_array_get(all, i), "counts"));
    }
    if (files->spec.frames < 0 ? frames == 0 : frames != files->spec.frames)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT,
                        "%.900s was given %" PRId64 " of its %" PRId64 " frames", files->path,
                        frames, files->spec.frames));
    for (int i = 0; i < COUNTERS; i++)
        totals->of[i] = json_integer_value(json_object_get(sums, counter_name(i)));
done:
    json_decref(mine);
    json_decref(all);
    json_decref(sums);
    return status;
}

tl_status checkpoint_commit(checkpoint *files, tl_error *error) {
    const rank_group *ranks = &files->work->ranks;
    if (is_first_rank(ranks))
        TL_TRY(commit_files(files, error));
    json_t *word = json_object();
    const tl_status status =
        ranks_share(ranks, &word, error); /* no rank is done before the output is */
    files->is_committed = status == TL_OK;
    json_decref(word);
    return status;
}
