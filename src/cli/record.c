/* The record of a call: opening it, and showing what it holds. */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/clock.h"

static json_t *describe(const job *work) {
    const invocation *call = work->owner;
    json_t *described = json_object();
    for (const cli_option *which = all_options; which->name; which++)
        if (which->commands & call->command->bit && which->kind != HEADING && !which->is_unlisted)
            json_object_set_new(described, which->name, option_value(which, &work->settings));
    return described;
}

void record_open(invocation *call) {
    job *work = &call->work;
    work->notes = json_array();
    work->warnings = json_array();
    work->seconds = json_object();
    work->results = json_object();
    call->stated = json_array();
    work->progress = show_progress;
    work->describe = describe;
    work->owner = call;
    call->started = tl_seconds();
}

void record_close(const invocation *call) {
    json_decref(call->work.notes);
    json_decref(call->work.warnings);
    json_decref(call->work.seconds);
    json_decref(call->work.results);
    json_decref(call->given);
    json_decref(call->stated);
}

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
    json_t *summary = describe(work);
    job_add_seconds(work, "total", tl_seconds() - call->started);
    json_object_update(summary, work->results);
    json_object_update_new(summary, json_pack("{ss sO sO sO}", "version", tl_version(), "seconds",
                                              work->seconds, "notes", work->notes, "warnings",
                                              work->warnings));
    return summary;
}
