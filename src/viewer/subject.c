/* Telling a scan from a recording and a volume, and gathering the flags of the start. */
#include "viewer/subject.h"
#include "core/sizes.h"
#include "job/api/call.h"
#include "job/sink/checks.h"
#include "job/sink/names.h"
#include <sys/stat.h>

unsigned subject_command(const subject *shown) {
    return shown->mode == TL_VIEWER_CT ? CT : shown->mode == TL_VIEWER_OCT ? OCT : PLAIN_ARRAY;
}

tl_status subject_open_file(const subject *shown, const char *time_point, tl_file **file,
                            const tl_call *call, tl_error *error) {
    const char *pairs[128] = {0}, **next = pairs;
    EACH_OPTION (row, subject_command(shown)) {
        const char *text = strcmp(row->name, "time-point") == 0
                               ? time_point
                               : json_string_value(json_object_get(shown->given, row->name));
        if (text && row->traits & READS_INPUT && !strchr(text, '\n')) {
            *next++ = row->name;
            *next++ = text;
        }
    }
    tl_file_options options = tl_file_options_default();
    options.kind = shown->mode == TL_VIEWER_OCT ? TL_FILE_SPECTRA
                   : time_point                 ? TL_FILE_ARRAY
                                                : TL_FILE_AUTO;
    options.flags = pairs;
    options.skips_survey = true;
    return tl_file_open(shown->source.path, &options, file, call, error);
}

/* These say nothing about the input, and a volume needs none of them. */
static bool says_how_to_compute(const char *name) {
    const option_row *row = option_named(name, CT);
    return (row && row->traits & MAY_DIFFER && row->kind != TEXT) || strcmp(name, "force") == 0;
}

/* The first flag that none of these commands has, or NULL. */
static const char *foreign_flag(const subject *shown, unsigned commands) {
    const char *name;
    json_t *text;
    json_object_foreach (shown->given, name, text)
        if (!option_named(name, commands) && !says_how_to_compute(name))
            return name;
    for (int i = 0; i < shown->array_count; i++)
        if (!option_named(shown->arrays[i].name, commands))
            return shown->arrays[i].name;
    return NULL;
}

/* The page cannot change the output, and by the time of a run a pipe has no other copy. */
static tl_status check_outputs(const request *asked, tl_error *error) {
    job work = {ONE_RANK, .monitor = &(job_monitor){0}};
    output_names names, numbered;
    tl_status status = TL_OK;
    job_start(&work, asked);
    if (asked->command == CT && asked->source.path && work.settings.output) {
        TL_STEP(name_outputs(&work.settings, asked->source.path, false, &names, error));
        make_output_folders(&names);
    }
    if (names_time(work.settings.output))
        TL_STEP(name_time_point(&work.settings, 0, false, &numbered, error));
    status = job_check_outputs(&work, &(io_output_traits){0}, error);
done:
    job_close(&work);
    return status;
}

/* Puts what the config file adds to the flags in its place, so that the page sees all settings. */
static tl_status expand_config(subject *shown, tl_error *error) {
    const unsigned command = subject_command(shown);
    const char *name;
    json_t *text;
    request asked;
    tl_status status;
    request_start(&asked, command, command == CT ? "ct" : "oct");
    asked.source = shown->source;
    json_object_foreach (shown->given, name, text)
        TL_STEP(request_set(&asked, option_named(name, command), json_string_value(text), error));
    for (const named_array *array = shown->arrays; array < shown->arrays + shown->array_count;
         array++)
        TL_STEP(
            request_set_array(&asked, option_named(array->name, command), &array->values, error));
    const settings flags = asked.given;
    TL_STEP(request_read_config(&asked, error));
    EACH_OPTION (row, command)
        if (option_origin(row, &asked.given) && !option_origin(row, &flags) &&
            !(row->traits & TERMINAL_ONLY))
            json_object_set(shown->given, row->name, json_object_get(asked.config, row->name));
    TL_STEP(check_outputs(&asked, error));
    shown->is_followed = asked.given.follow;
    shown->warnings = json_incref(asked.warnings);
    json_object_del(shown->given, "config");
done:
    request_free(&asked);
    return status;
}

/* Whether the config file has a setting that only this command takes. */
static bool has_config_for(const subject *shown, unsigned command) {
    request asked;
    bool has_one = false;
    request_start(&asked, command, command == CT ? "ct" : "oct");
    asked.given.config = json_string_value(json_object_get(shown->given, "config"));
    if (request_read_config(&asked, &(tl_error){0}) == TL_OK)
        EACH_OPTION (row, command)
            has_one |=
                option_origin(row, &asked.given) && !option_named(row->name, (CT | OCT) & ~command);
    request_free(&asked);
    return has_one;
}

/* A plain array is a volume, unless a flag asks for a job. */
static tl_status find_mode(subject *shown, const tl_call *call, tl_error *error) {
    const bool has_oct_config = has_config_for(shown, OCT),
               has_ct_config = has_config_for(shown, CT);
    tl_file_kind kind = foreign_flag(shown, CT)                  ? TL_FILE_SPECTRA
                        : foreign_flag(shown, OCT | PLAIN_ARRAY) ? TL_FILE_SCAN
                        : has_oct_config == has_ct_config        ? TL_FILE_ARRAY
                        : has_oct_config                         ? TL_FILE_SPECTRA
                                                                 : TL_FILE_SCAN;
    if (kind == TL_FILE_ARRAY && shown->source.path && !json_object_get(shown->given, "follow")) {
        tl_file *file;
        const tl_status status = subject_open_file(shown, NULL, &file, call, error);
        /* An array with a time axis opens only at a time point. */
        if (status != TL_OK && (status != TL_ERROR_ARGUMENT ||
                                subject_open_file(shown, "0", &file, call, NULL) != TL_OK))
            return status;
        kind = tl_file_describe(file)->kind;
        tl_file_close(file);
    }
    if (kind == TL_FILE_CALIBRATION)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.900s is a calibration; give it to a recording with --calibration",
                       shown->source.path);
    shown->mode = kind == TL_FILE_SPECTRA                                    ? TL_VIEWER_OCT
                  : kind == TL_FILE_SCAN || foreign_flag(shown, PLAIN_ARRAY) ? TL_VIEWER_CT
                                                                             : TL_VIEWER_VOLUME;
    return TL_OK;
}

static tl_status take_flags(subject *shown, const tl_viewer_options *options, tl_error *error) {
    TL_TRY(expect_pairs(options->flags, error));
    shown->given = json_object();
    for (const char *const *flag = options->flags; flag && *flag; flag += 2)
        if (json_object_set_new(shown->given, flag[0], json_string_nocheck(flag[1])) != 0)
            return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the flags");
    for (const char *const *name = options->array_names; name && *name; name++) {
        if (shown->array_count == MOST_ARRAYS || !options->arrays)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "a viewer takes up to %d arrays, one for each name", MOST_ARRAYS);
        named_array *array = &shown->arrays[shown->array_count];
        snprintf(array->name, sizeof array->name, "%s", *name);
        array->values = options->arrays[shown->array_count++];
    }
    return TL_OK;
}

static bool names_pipe(const char *path) {
    struct stat facts;
    return strcmp(path, "-") == 0 || (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode));
}

tl_status subject_open(subject *shown, const tl_source *source, const tl_viewer_options *options,
                       const tl_call *call, tl_error *error) {
    static const char *const contents[] = {"", "a CT scan", "an OCT recording", "a volume"};
    *shown = (subject){options->mode, .source = *source};
    shown->source.path = source->path ? strdup(source->path) : NULL;
    const int ndim = source->path ? 0 : source->data.ndim;
    if (ndim == 4 && shown->mode == TL_VIEWER_AUTO) /* a series of scans */
        shown->mode = TL_VIEWER_CT;
    if (!shown->source.path &&
        (!source->data.data || ndim < 1 || ndim > 3 + (shown->mode == TL_VIEWER_CT)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the source needs a path, or an array of one to three dimensions");
    if ((unsigned)shown->mode > TL_VIEWER_VOLUME)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%d is no mode of the viewer", (int)shown->mode);
    TL_TRY(take_flags(shown, options, error));
    shown->is_pipe = shown->source.path && names_pipe(shown->source.path);
    if (shown->is_pipe)
        json_object_set_new(shown->given, "follow", json_string("yes"));
    if (shown->mode == TL_VIEWER_AUTO)
        TL_TRY(find_mode(shown, call, error));
    const char *foreign = foreign_flag(shown, subject_command(shown));
    if (foreign)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--%.80s is no flag for %s; see also --mode",
                       foreign, contents[shown->mode]);
    return shown->mode == TL_VIEWER_VOLUME ? TL_OK : expand_config(shown, error);
}

void subject_close(subject *shown) {
    free((char *)shown->source.path);
    json_decref(shown->given);
    json_decref(shown->held);
    json_decref(shown->warnings);
}
