/* Comparing the outputs of a job with its inputs, with their parts, and with each other. */
#include "job/sink/checks.h"
#include "core/sizes.h"
#include "io/input_files.h"
#include "io/notes.h"
#include "io/paths.h"
#include "io/source.h"
#include "job/options/value.h"
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return one && stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Whether `folder` exists and has `path` somewhere below it. */
static bool lies_in(const char *path, const char *folder) {
    char inner[PATH_MAX], outer[PATH_MAX];
    return path && realpath(folder, outer) && realpath(path, inner) &&
           strncmp(inner, outer, strlen(outer)) == 0 && inner[strlen(outer)] == '/';
}

int job_inputs(const job *work, const char *input, named_input inputs[MOST_INPUTS]) {
    int count = 0;
    inputs[count++] = (named_input){"", input};
    EACH_OPTION (row, work->request->command) {
        const char *texts[MOST_TEXTS];
        const int named = row->traits & NAMES_INPUT ? option_texts(row, &work->settings, texts) : 0;
        for (int i = 0; i < named; i++)
            inputs[count++] = (named_input){row->name, texts[i]};
    }
    return count;
}

tl_status job_spare_inputs(const job *work, const char *input, const char *output,
                           tl_error *error) {
    named_input inputs[MOST_INPUTS];
    for (int i = 0, count = job_inputs(work, input, inputs); i < count; i++) {
        const char *path = inputs[i].path;
        if (lies_in(path, output))
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "%.900s is a folder that holds an input; write to another name", output);
        if (is_same_file(path, output))
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.900s is an input; write to another name",
                           output);
    }
    return TL_OK;
}

json_t *job_input_parts(const job *work, const char *input) {
    named_input inputs[MOST_INPUTS];
    json_t *parts = json_object(), *unused;
    for (int i = 0, count = job_inputs(work, input, inputs); i < count; i++) {
        const char *path = inputs[i].path, *part;
        json_t *files = path ? io_files_read(path, i ? NULL : work->settings.dataset) : NULL;
        char resolved[PATH_MAX];
        json_object_foreach (files, part, unused)
            if (realpath(part, resolved))
                json_object_set_new_nocheck(parts, resolved, json_string_nocheck(path));
        json_decref(files);
    }
    return parts;
}

static bool is_reconstruction(const char *path) {
    io_file *file = NULL;
    const char *content =
        io_open(path, NULL, &file, NULL) == TL_OK ? io_text_of(file->metadata, "content") : "";
    const bool is_one = strcmp(content, "volume") == 0 || strcmp(content, "trial slices") == 0;
    io_close(file);
    return is_one;
}

tl_status spare_parts(const json_t *parts, const char *output, tl_error *error) {
    char resolved[PATH_MAX];
    const char *input = realpath(output, resolved) ? io_text_of(parts, resolved) : "";
    /* A scanner's files are known only by being numbered, as a result may be too. */
    if (!*input || (io_is_scanner_name(input) && is_reconstruction(output)))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%.450s is part of the input %.450s; write to another name", output, input);
}

/* The files need not exist yet, so their folders and their last names are compared. */
tl_status expect_distinct(const char *output, const char *other, tl_error *error) {
    if (!other)
        return TL_OK;
    const char *const paths[] = {output, other};
    char names[2][PATH_MAX], folders[2][PATH_MAX + 1];
    for (int i = 0; i < 2; i++) {
        snprintf(names[i], PATH_MAX, "%.*s", io_name_length(paths[i]), paths[i]);
        snprintf(folders[i], PATH_MAX + 1, "%.*s.", (int)(basename(names[i]) - names[i]), paths[i]);
        if (is_same_file(folders[i], paths[!i]) || lies_in(folders[i], paths[!i]))
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "%.400s lies in %.400s, which is written as a whole; put it elsewhere",
                           paths[i], paths[!i]);
    }
    return strcmp(basename(names[0]), basename(names[1])) == 0 &&
                   is_same_file(folders[0], folders[1])
               ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                         "%.800s is named twice; the outputs must be different files", output)
               : TL_OK;
}

tl_status expect_no_input(const job *work, const char *path, tl_error *error) {
    const char *input = work->request->source.path;
    TL_TRY(job_spare_inputs(work, input, path, error));
    json_t *parts = access(path, F_OK) == 0 ? job_input_parts(work, input) : NULL;
    const tl_status status = spare_parts(parts, path, error);
    json_decref(parts);
    return status;
}

tl_status job_check_output(const job *work, const char *path, bool needs_picture,
                           io_output_traits *traits, tl_error *error) {
    io_output_traits found;
    TL_TRY(expect_no_input(work, path, error));
    TL_TRY(expect_no_input(work, io_output_companion(path).text, error));
    TL_TRY(io_output_check(path, work->settings.force || work->settings.resume, &found, error));
    if (needs_picture && !found.is_picture)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.900s is to be a picture; end its name in .png",
                       path);
    if (traits)
        *traits = found;
    return TL_OK;
}

tl_status job_check_outputs(const job *work, io_output_traits *traits, tl_error *error) {
    const settings *set = &work->settings;
    *traits = (io_output_traits){0};
    if (set->output) {
        TL_TRY(job_check_output(work, set->output, false, traits, error));
        TL_TRY(expect_distinct(set->output, set->preview, error));
    }
    return set->preview ? job_check_output(work, set->preview, true, NULL, error) : TL_OK;
}
