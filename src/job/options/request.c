/* Putting a request together from its two layers: the flags, and below them a config file. */
#include "job/options/request.h"
#include "core/error.h"
#include "io/text/config.h"
#include "io/text/words.h"
#include "job/options/parse.h"
#include <ctype.h>

void request_start(request *asked, unsigned command, const char *command_name) {
    *asked = (request){command, command_name, settings_unset(), .source = tl_source_default()};
}

void request_free(request *asked) {
    json_decref(asked->config);
    json_decref(asked->warnings);
    asked->config = asked->warnings = NULL;
}

/* Another option of the same topic that is set, or NULL. */
static const option_row *rival_of(const option_row *row, const settings *set, unsigned command) {
    EACH_OPTION (other, row->topic ? command : 0)
        if (other != row && other->topic && strcmp(other->topic, row->topic) == 0 &&
            option_origin(other, set))
            return other;
    return NULL;
}

static tl_status set_text(request *asked, const option_row *row, const char *text, const char *what,
                          tl_error *error) {
    const option_row *rival = rival_of(row, &asked->given, asked->command);
    if (rival)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "give either --%s or --%s, not both", rival->name,
                       row->name);
    return option_parse(row, text, ORIGIN_GIVEN, what, &asked->given, error);
}

tl_status request_set(request *asked, const option_row *row, const char *text, tl_error *error) {
    char what[64];
    snprintf(what, sizeof what, "--%s", row->name);
    return set_text(asked, row, text, what, error);
}

tl_status request_set_array(request *asked, const option_row *row, const tl_array *values,
                            tl_error *error) {
    if (!(row->traits & NAMES_INPUT) || row->traits & UNLISTED)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--%s takes no array", row->name);
    if (asked->array_count == MOST_ARRAYS)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a job takes up to %d arrays", MOST_ARRAYS);
    named_array *array = &asked->arrays[asked->array_count++];
    snprintf(array->name, sizeof array->name, "the array for --%s", row->name);
    array->values = *values;
    return request_set(asked, row, array->name, error);
}

tl_status request_set_denoiser(request *asked, given_denoiser denoiser, tl_error *error) {
    asked->denoiser = denoiser;
    if (!denoiser.function)
        return TL_OK;
    if (asked->command != CT)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "only a CT job takes a denoiser");
    if (IS_SET(&asked->given, method) && asked->given.method != METHOD_MBIR)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "only --method mbir takes a denoiser");
    SETTLE(&asked->given, method, ORIGIN_GIVEN, METHOD_MBIR);
    return TL_OK;
}

const char *request_input(const request *asked) {
    static const char array[] = "the array";
    return asked->source.path ? asked->source.path : asked->source.data.data ? array : NULL;
}

const tl_array *request_array(const request *asked, const char *text) {
    for (int i = 0; i < asked->array_count; i++)
        if (text && strcmp(text, asked->arrays[i].name) == 0)
            return &asked->arrays[i].values;
    return NULL;
}

/* In a file, 1,5 may as well be one and a half; and so it may in a list like 1,5, 0. */
static bool may_be_decimal(const option_row *row, const char *text) {
    const bool is_spaced_list =
        (row->kind == NUMBERS || row->kind == TERMS_OR_AUTO || row->kind == LENGTHS) &&
        strstr(text, ", ") && !strpbrk(text, ".;");
    for (const char *comma = text; is_spaced_list && (comma = strchr(comma, ','));)
        if (isdigit((unsigned char)*++comma))
            return true;
    double one;
    const bool may_be_two = row->kind == TERMS_OR_FILE ||
                            (row->kind == LENGTHS && text[0] != '0' && !strpbrk(text, "eE"));
    return may_be_two && strchr(text, ',') && io_scan_number(text, &one);
}

/* The sections that a file may have beside [tomolith]. A test holds this to `tomolith --help`. */
static const char *const sections[] = {"ct",        "center",   "project", "denoise", "oct",
                                       "calibrate", "simulate", "info",    "compare", "probe",
                                       "bench",     "check",    "view",    NULL};

tl_status request_read_config(request *asked, tl_error *error) {
    const settings flags = asked->given;
    const char *path = flags.config, *key;
    json_t *value;
    if (!path)
        return TL_OK;
    if (asked->command & (OCT | CALIBRATE))
        TL_TRY(io_read_octproz(path, &asked->config, asked->warnings = json_array(), error));
    if (!asked->config)
        TL_TRY(io_read_config(path, asked->command_name, sections, &asked->config, error));
    json_object_foreach (asked->config, key, value) {
        const option_row *row = option_named(key, asked->command);
        const char *text = json_string_value(value);
        char what[800];
        snprintf(what, sizeof what, "%.700s: %.60s", path, key);
        if (!option_named(key, ~(unsigned)FINDING) || strcmp(key, "config") == 0)
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s is no setting; see `tomolith %s --help`",
                           what, asked->command_name);
        if (row && may_be_decimal(row, text))
            return TL_FAIL(
                error, TL_ERROR_ARGUMENT,
                "%s is '%.40s', which may be one number or two; write it with decimal points", what,
                text);
        if (row && !option_origin(row, &flags) && !rival_of(row, &flags, asked->command))
            TL_TRY(set_text(asked, row, text, what, error));
    }
    return TL_OK;
}
