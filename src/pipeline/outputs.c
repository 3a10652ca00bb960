/* Making sure, before any work, that a job's outputs can be written and harm no input. */
#include "core/sizes.h"
#include "io/folder_listing.h"
#include "io/input_files.h"
#include "io/words.h"
#include "io/writer.h"
#include "pipeline/job.h"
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
    const settings *set = &work->settings;
    const named_input single[] = {{"", input},
                                  {"config", set->config},
                                  {"flats", set->flats.text},
                                  {"darks", set->darks.text},
                                  {"angles", set->angles.text},
                                  {"vectors", set->vectors},
                                  {"wavelengths", set->wavelengths},
                                  {"resample", set->resample},
                                  {"chirp", set->chirp},
                                  {"calibration", set->calibration},
                                  {"dispersion", set->dispersion.text}};
    int count = TL_COUNT(single);
    memcpy(inputs, single, sizeof single);
    for (int i = 0; i < set->background.count; i++)
        inputs[count++] = (named_input){"background", set->background.texts[i]};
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

/* A result may lie among the images of a folder, and be made again. */
static bool is_result_beside(const char *path, const char *input) {
    const io_hints hints = {.takes_complex = true};
    io_file *result = NULL, *folder = NULL;
    io_open(path, &hints, &result, NULL);
    const char *content = result ? io_text_of(result->metadata, "content") : "";
    const bool is_result = result && result->metadata && io_is_image_name(path) &&
                           strcmp(content, "scan") != 0 && strcmp(content, "OCT spectra") != 0;
    if (is_result && io_is_folder(input))
        io_open(input, &hints, &folder, NULL);
    const bool is_beside = is_result && !(folder && json_equal(folder->metadata, result->metadata));
    io_close(folder);
    io_close(result);
    return is_beside;
}

/* An input may be made of files that no flag names. */
static tl_status spare_parts(const char *input, const char *output, tl_error *error) {
    json_t *parts = input && access(output, F_OK) == 0 ? io_input_files(input) : NULL, *unused;
    const char *part;
    bool is_part = false;
    json_object_foreach (parts, part, unused)
        is_part |= is_same_file(part, output);
    json_decref(parts);
    return is_part && !is_result_beside(output, input)
               ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                         "%.450s is part of the input %.450s; write to another name", output, input)
               : TL_OK;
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

tl_status job_check_output(const job *work, const char *input, const char *path, bool needs_picture,
                           bool *is_picture, tl_error *error) {
    io_output_traits traits;
    named_input inputs[MOST_INPUTS];
    TL_TRY(job_spare_inputs(work, input, path, error));
    for (int i = 0, count = job_inputs(work, input, inputs); i < count; i++)
        TL_TRY(spare_parts(inputs[i].path, path, error));
    TL_TRY(io_output_check(path, work->settings.force || work->settings.resume, &traits, error));
    if (needs_picture && !traits.is_picture)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.900s is to be a picture; end its name in .png",
                       path);
    if (is_picture)
        *is_picture = traits.is_picture;
    return TL_OK;
}

tl_status job_check_outputs(const job *work, const char *input, bool *is_picture, tl_error *error) {
    const settings *set = &work->settings;
    TL_TRY(job_check_output(work, input, set->output, false, is_picture, error));
    TL_TRY(expect_distinct(set->output, set->preview, error));
    return set->preview ? job_check_output(work, input, set->preview, true, NULL, error) : TL_OK;
}
