/* Showing what the record of a call holds. */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/clock.h"

static void say_each(const char *kind, const char *subject, const json_t *sentences) {
    for (size_t i = 0; i < json_array_size(sentences); i++)
        say(stderr, "%s: %s%s%s", kind, subject ? subject : "", subject ? ": " : "",
            json_string_value(json_array_get(sentences, i)));
}

void record_say_remarks(const invocation *call, const char *subject) {
    if (!call->work.settings.quiet)
        say_each("note", subject, call->work.notes);
    say_each("warning", subject, call->work.warnings);
}

json_t *record_summary(invocation *call) {
    job *work = &call->work;
    json_t *summary = work->describe(work);
    job_add_seconds(work, "total", tl_seconds() - call->started);
    json_object_update(summary, work->results);
    json_object_update_new(summary, json_pack("{ss sO sO sO}", "version", tl_version(), "seconds",
                                              work->seconds, "notes", work->notes, "warnings",
                                              work->warnings));
    return summary;
}
