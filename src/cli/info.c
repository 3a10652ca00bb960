/* tomolith info */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "io/text.h"
#include "pipeline/ct/survey.h"
#include "pipeline/ct/volume_files.h"
#include "pipeline/statistics.h"
#include <inttypes.h>

static tl_status describe_file(job *work, const scan *input, tl_error *error) {
    const io_file *file = input->file;
    io_stack *data = file->data;
    value_range range;
    TL_TRY(measure_values(data, &range, error));
    json_object_update_new(
        work->results,
        json_pack("{s[III] so? so? so? sI sO?}", "file-shape", (json_int_t)data->frames,
                  (json_int_t)data->rows, (json_int_t)data->columns, "low", json_real(range.low),
                  "high", json_real(range.high), "mean", json_real(range.mean), "not-finite",
                  (json_int_t)range.not_finite, "metadata", file->metadata));
    if (work->settings.json)
        return TL_OK;
    say(stdout, "file      %s: %s, %" PRId64 " x %" PRId64 " x %" PRId64 " of %s", input->path,
        file->format, data->frames, data->rows, data->columns, tl_type_name(data->type));
    say(stdout, "values    %g to %g in the middle frame, mean %g, %" PRId64 " not finite",
        range.low, range.high, range.mean, range.not_finite);
    const char *flag;
    json_t *value;
    json_object_foreach (json_object_get(file->metadata, "settings"), flag, value) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(8));
        say(stdout, "made with %s = %s", flag, text ? text : "");
        free(text);
    }
    return TL_OK;
}

static tl_status rehearse(invocation *call, scan *input, setup *made, tl_error *error) {
    job *work = &call->work;
    TL_TRY(prepare_input(call, input, made, error));
    TL_TRY(volume_choose_slices(input, made, work, error));
    TL_TRY(survey_scan(input, made, work, false, error));
    if (!work->settings.json) {
        say_scan(stdout, work, input);
        say_setup(stdout, work, made);
    }
    return TL_OK;
}

/* An archive or text, which only the reader of spectra knows. */
static bool describe_recording(job *work, const char *path) {
    io_spectra *file;
    if (io_spectra_open(path, NULL, &file, NULL) != TL_OK)
        return false;
    json_object_update_new(work->results,
                           json_pack("{so ss s[III] sO}", "input", io_json_text(path), "format",
                                     file->format, "file-shape", (json_int_t)file->bscans,
                                     (json_int_t)file->ascans, (json_int_t)file->samples, "stated",
                                     file->settings));
    json_array_extend(work->notes, file->notes);
    if (!work->settings.json)
        say_recording(stdout, file, file->bscans);
    const char *flag;
    json_t *value;
    json_t *stated = work->settings.json ? NULL : file->settings;
    json_object_foreach (stated, flag, value)
        say(stdout, "states    %s = %s", flag, json_string_value(value));
    io_spectra_close(file);
    return true;
}

static tl_status run(invocation *call, tl_error *error) {
    tl_status status;
    scan input;
    setup made = {0};
    status = open_input(call, &input, error);
    if (status != TL_OK) {
        status = describe_recording(&call->work, input.path) ? TL_OK : status;
        goto done;
    }
    TL_STEP(describe_file(&call->work, &input, error));
    const char *content = json_string_value(json_object_get(input.file->metadata, "content"));
    if (!content || strcmp(content, "scan") == 0)
        status = rehearse(call, &input, &made, error);
    /* The file is sound; it only cannot be reconstructed with these flags. */
    if (status == TL_ERROR_ARGUMENT || status == TL_ERROR_DATA) {
        job_warn(&call->work, "`tomolith ct` would stop: %s", error->message);
        status = TL_OK;
    }
done:
    free(made.angles_rad);
    scan_close(&input);
    return status;
}

const command info_command = {
    "info",
    INFO,
    "INPUT",
    1,
    1,
    .purpose = "show what a file holds, and what would be done with it",
    .about = "Shows a file's shape, type and values, and the settings of one that Tomolith wrote.\n"
             "For a scan, it shows what `tomolith ct` would do with the same options.",
    .examples = "  tomolith info scan.h5\n"
                "  tomolith info volume.tif --json\n",
    .run = run,
};
