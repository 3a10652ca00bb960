/* Beginning a checkpoint: the plan that all ranks and runs follow, and who writes which frames. */
#include "core/sizes.h"
#include "io/notes.h"
#include "job/checkpoint/choices.h"
#include "job/checkpoint/state.h"
#include <errno.h>

/* From this --memory on, the pages that a dozen writers map are a small share of it. */
static const int64_t MAPPING_BUDGET = 3000 * TL_MIB;

json_t *checkpoint_choices(const checkpoint *files) {
    json_t *stored = json_object_get(files->plan, "choices");
    return io_number_of(files->plan, "version") == 1
               ? choices_from_version_1(stored, &files->work->settings)
               : json_incref(stored);
}

static json_t *shape_of(const io_output_spec *spec) {
    return json_pack("[IIII]", (json_int_t)spec->frames, (json_int_t)spec->rows,
                     (json_int_t)spec->columns, (json_int_t)io_frame_bytes(spec));
}

static const char *device_of(const job *work) {
    return work->settings.device.choice == TL_DEVICE_CUDA ? "a GPU" : "the CPU";
}

static tl_status create(checkpoint *files, const json_t *choices, tl_error *error) {
    files->spares_folder = false;
    folder_clear(&files->folder);
    if (!files->is_picture)
        TL_TRY(io_create(files->path, &files->spec, &files->output, error));
    files->plan =
        json_pack("{ss si sO so so ss sI so*}", "format", PLAN_FORMAT, "version", PLAN_VERSION,
                  "identity", files->identity, "choices", json_deep_copy(choices), "shape",
                  shape_of(&files->spec), "device", device_of(files->work), "offset",
                  (json_int_t)(files->output ? io_output_layout(files->output).data_offset : 0),
                  "metadata", json_deep_copy(files->spec.metadata));
    if (files->output && *files->output->mark)
        json_object_set_new(files->plan, "mark", json_string(files->output->mark));
    char *line = checked_line(files->plan);
    const tl_status status =
        line ? io_write_text(folder_file(&files->folder, FOLDER_JOB).text, line, true, error)
             : IO_CANNOT_WRITE(files->path, ENOMEM, error);
    free(line);
    return status;
}

static tl_status join(checkpoint *files, tl_error *error) {
    const bool is_first = is_first_rank(&files->work->ranks);
    const char *other = is_first ? "the interrupted run" : "rank 0";
    json_t *shape = shape_of(&files->spec);
    const bool is_alike = json_equal(shape, json_object_get(files->plan, "shape"));
    json_decref(shape);
    if (!is_alike)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s gave %.800s another shape; the input and the settings must be the same",
                       other, files->path);
    if (strcmp(io_text_of(files->plan, "device"), device_of(files->work)) != 0)
        return TL_FAIL(error, TL_ERROR_DEVICE,
                       "%s computed on %s and this one would on %s; one output needs one kind of "
                       "--device",
                       other, io_text_of(files->plan, "device"), device_of(files->work));
    if (!is_first)
        TL_TRY(folder_enter(&files->folder, files->path, error));
    files->spec.metadata = json_object_get(files->plan, "metadata");
    files->spec.mark = io_text_of(files->plan, "mark");
    return files->is_picture
               ? TL_OK
               : io_join(files->path, &files->spec, (int64_t)io_number_of(files->plan, "offset"),
                         &files->output, error);
}

tl_status checkpoint_begin(checkpoint *files, const io_output_spec *spec, const json_t *choices,
                           tl_error *error) {
    const rank_group *ranks = &files->work->ranks;
    const file_name frames = folder_file(&files->folder, FOLDER_FRAMES);
    files->spec = *spec;
    files->spec.temporary = frames.text;
    files->spec.threads = (int)tl_max(files->work->settings.threads, 1);
    files->spec.may_map = job_memory(files->work) >= MAPPING_BUDGET;
    const bool creates = is_first_rank(ranks) && !files->plan;
    if (creates)
        TL_TRY(create(files, choices, error));
    TL_TRY(ranks_share(ranks, &files->plan, error));
    if (!creates)
        TL_TRY(join(files, error));
    files->spec.temporary = files->spec.mark = NULL;
    files->spec.metadata = json_object_get(files->plan, "metadata");
    files->layout =
        files->output ? io_output_layout(files->output) : (io_layout){0, io_frame_bytes(spec), 1};
    return TL_OK;
}

/* Cells of `cut` frames that have something left go to the ranks in equal numbers. */
static int64_t cut_share(const rank_group *ranks, const char *is_done, int64_t frames, int64_t cut,
                         frame_run *runs) {
    int64_t cells = 0, count = 0;
    for (int64_t first = 0; first < frames; first += cut)
        cells += memchr(is_done + first, 0, tl_min(cut, frames - first)) != NULL;
    for (int64_t first = 0, cell = 0; first < frames && cells; first += cut) {
        const int64_t end = tl_min(first + cut, frames);
        if (!memchr(is_done + first, 0, end - first) || cell++ * ranks->size / cells != ranks->rank)
            continue;
        for (int64_t frame = first; frame < end; frame++) {
            if (is_done[frame])
                continue;
            if (!count || runs[count - 1].first + runs[count - 1].count != frame)
                runs[count++] = (frame_run){frame, 0};
            runs[count - 1].count++;
        }
    }
    return count;
}

tl_status checkpoint_share(checkpoint *files, int64_t unit, const frame_run **runs, int64_t *count,
                           tl_error *error) {
    const rank_group *ranks = &files->work->ranks;
    const int64_t frames = tl_max(files->spec.frames, 0);
    tl_status status;
    char *is_done = NULL;
    json_t *news = NULL;
    if (is_first_rank(ranks))
        news = json_pack("{sI sO*}", "cut",
                         (json_int_t)tl_round_up(tl_max(unit, 1), files->layout.grain), "done",
                         files->earlier.runs);
    TL_STEP(ranks_share(ranks, &news, error));
    const json_t *finished = json_object_get(news, "done");
    free(files->runs);
    TL_STEP(TL_NEW(files->runs, (int64_t)json_array_size(finished) + 1, "the shares", error));
    TL_STEP(TL_NEW(is_done, frames, "the shares", error));
    for (size_t i = 0; i < json_array_size(finished); i++) {
        const json_t *run = json_array_get(finished, i);
        memset(is_done + json_integer_value(json_array_get(run, 0)), 1,
               json_integer_value(json_array_get(run, 1)));
    }
    *runs = files->runs;
    *count = cut_share(ranks, is_done, frames, (int64_t)io_number_of(news, "cut"), files->runs);
done:
    free(is_done);
    json_decref(news);
    return status;
}
