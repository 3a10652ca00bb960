/* Opening the file that `ct`, `center`, `info` and `denoise` are given. */
#include "cli/command.h"
#include "core/clock.h"
#include "core/error.h"
#include "io/text.h"

tl_status open_input(invocation *call, scan *input, tl_error *error) {
    job *work = &call->work;
    double since = tl_seconds();
    io_hints hints;
    *input = (scan){.path = call->operands[0]};
    TL_TRY(scan_hints(&work->settings, &hints, error));
    hints.takes_complex = call->command->bit == INFO;
    TL_TRY(io_open(input->path, &hints, &input->file, error));
    json_array_extend(work->notes, input->file->notes);
    json_object_set_new(work->results, "input", io_json_text(input->path));
    json_object_set_new(work->results, "format", json_string(input->file->format));
    work->settings.type = (int)input->file->data->type;
    job_lap(work, "read", &since);
    return TL_OK;
}

tl_status expect_content(const char *path, const json_t *metadata, const char *wanted,
                         tl_error *error) {
    const char *content = json_string_value(json_object_get(metadata, "content"));
    if (!content || strcmp(content, wanted) == 0)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA, "%.800s holds the %.40s that Tomolith wrote, and no %s",
                   path, content, wanted);
}

tl_status prepare_input(invocation *call, scan *input, setup *made, tl_error *error) {
    job *work = &call->work;
    TL_TRY(expect_content(input->path, input->file->metadata, "scan", error));
    const bool had_center = work->settings.center.numbers.count > 0;
    TL_TRY(apply_file_settings(call, input->path, input->file->settings, error));
    TL_TRY(scan_prepare(input, work, error));
    double *center = work->settings.center.numbers.values;
    if (input->flips && !had_center && work->settings.center.numbers.count)
        *center = (double)input->columns - 1 - *center;
    work->settings.shape =
        (number_list){3, {(double)input->file_views, (double)input->rows, (double)input->columns}};
    return setup_make(made, input, work, error);
}
