/* Filling in {name} and {folder}, and making sure that the names do not collide. */
#include "job/sink/names.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "io/paths.h"
#include "job/sink/checks.h"
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static const char NAME[] = "{name}", FOLDER[] = "{folder}", TIME[] = "{time}";

static bool is_pattern(const char *path) {
    return strstr(path, NAME) || strstr(path, FOLDER);
}

static tl_status fill_in(const char *pattern, const char *input, char filled[PATH_MAX],
                         tl_error *error) {
    char own[PATH_MAX], above[PATH_MAX], resolved[PATH_MAX] = "";
    snprintf(own, sizeof own, "%s", input);
    snprintf(above, sizeof above, "%s", input);
    char *name = basename(own), *dot = strrchr(name, '.');
    const size_t stem = (size_t)(io_output_extension(name) - name);
    if (stem && name[stem]) /* which may have two dots, or end a folder's name */
        name[stem] = 0;
    else if (dot && dot > name && !io_is_folder(input))
        *dot = 0;
    const char *parent = dirname(above);
    const char *folder = basename(realpath(parent, resolved) ? resolved : above);
    *filled = 0;
    while (*pattern) {
        const bool is_name = strncmp(pattern, NAME, strlen(NAME)) == 0;
        const bool is_mark = is_name || strncmp(pattern, FOLDER, strlen(FOLDER)) == 0;
        io_append(filled, PATH_MAX, "%.*s", is_mark ? PATH_MAX : 1,
                  !is_mark  ? pattern
                  : is_name ? name
                            : folder);
        pattern += is_mark ? strlen(is_name ? NAME : FOLDER) : 1;
    }
    return strlen(filled) < PATH_MAX - 1
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_ARGUMENT, "the output's name for %.800s is too long",
                         input);
}

tl_status name_outputs(settings *set, const char *input, bool is_one_of_several,
                       output_names *names, tl_error *error) {
    if (is_one_of_several && set->save_shifts)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--save-shifts names one file, so it takes one input");
    char pattern[PATH_MAX + 16];
    const int length = io_name_length(set->output);
    const bool takes_folder = is_one_of_several && !is_pattern(set->output) &&
                              (set->output[length] || io_is_folder(set->output));
    snprintf(pattern, sizeof pattern, "%.*s/%s.tif", length, set->output, NAME);
    set->output = takes_folder ? pattern : set->output;
    *names = (output_names){.is_derived = is_pattern(set->output) ||
                                          (set->preview && is_pattern(set->preview))};
    const char **paths[] = {&set->output, &set->preview};
    char *const filled[] = {names->output, names->preview};
    for (int i = 0; i < TL_COUNT(paths); i++) {
        const char *given = *paths[i];
        *paths[i] = given ? filled[i] : NULL;
        if (given && is_one_of_several && !is_pattern(given))
            return TL_FAIL(
                error, TL_ERROR_ARGUMENT,
                "several inputs need an output each; put {name} in %s, as in 'out/{name}.%s', or "
                "if they are the views of one scan, name their folder",
                i ? "--preview" : "-o", i ? "png" : "tif");
        if (given)
            TL_TRY(fill_in(given, input, filled[i], error));
    }
    return TL_OK;
}

static tl_status claim(const job *work, json_t *taken, const char *path, char *const *inputs,
                       int count, int own, tl_error *error) {
    const json_t *other = json_object_get(taken, path);
    if (other)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.300s and %.300s would both go to %.300s; tell them apart with {folder}",
                       inputs[json_integer_value(other)], inputs[own], path);
    json_object_set_new_nocheck(taken, path, json_integer(own));
    for (int i = access(path, F_OK) == 0 ? 0 : count; i < count; i++)
        TL_TRY(job_spare_inputs(work, inputs[i], path, error));
    return TL_OK;
}

/* One input's output may be a part of another input. */
static tl_status spare_all_parts(const job *work, json_t *outputs, char *const *inputs, int count,
                                 tl_error *error) {
    tl_status status = TL_OK;
    json_t *parts = NULL, *unused;
    const char *output;
    json_object_foreach (outputs, output, unused) {
        if (!parts && access(output, F_OK) == 0) {
            parts = json_object();
            for (int i = 0; i < count; i++)
                json_object_update_new(parts, job_input_parts(work, inputs[i]));
        }
        TL_STEP(spare_parts(parts, output, error));
    }
done:
    json_decref(parts);
    return status;
}

static tl_status drop_outputs(const job *work, char **inputs, int *count, tl_error *error) {
    tl_status status = TL_OK;
    json_t *outputs = json_object();
    char resolved[PATH_MAX];
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        settings set = work->settings;
        output_names names;
        TL_STEP(name_outputs(&set, inputs[i], true, &names, error));
        if (realpath(names.output, resolved) && !is_same_file(inputs[i], names.output))
            json_object_set_new_nocheck(outputs, resolved, json_true());
    }
    for (int i = 0; i < *count; i++)
        if (!realpath(inputs[i], resolved) || !json_object_get(outputs, resolved))
            inputs[kept++] = inputs[i];
    *count = kept ? kept : *count;
done:
    json_decref(outputs);
    return status;
}

tl_status check_output_names(const job *work, char **inputs, int *count, tl_error *error) {
    if (work->settings.resume && !work->settings.force)
        TL_TRY(drop_outputs(work, inputs, count, error));
    tl_status status = TL_OK;
    json_t *taken = json_object();
    for (int i = 0; i < *count; i++) {
        settings set = work->settings;
        output_names names;
        TL_STEP(name_outputs(&set, inputs[i], true, &names, error));
        TL_STEP(claim(work, taken, names.output, inputs, *count, i, error));
        if (set.preview)
            TL_STEP(claim(work, taken, names.preview, inputs, *count, i, error));
    }
    status = spare_all_parts(work, taken, inputs, *count, error);
done:
    json_decref(taken);
    return status;
}

bool names_time(const char *path) {
    return path && strstr(path, TIME);
}

static int length_before_time(const char *path) {
    return names_time(path) ? (int)(strstr(path, TIME) - path) : io_name_length(path);
}

void make_output_folders(const output_names *names) {
    const char *const paths[] = {names->output, names->preview};
    for (int i = 0; names->is_derived && i < TL_COUNT(paths); i++)
        for (int end = 1; end < length_before_time(paths[i]); end++)
            if (paths[i][end] == '/') {
                char folder[PATH_MAX];
                snprintf(folder, sizeof folder, "%.*s", end, paths[i]);
                mkdir(folder, 0777);
            }
}

static void number_name(const char *given, int64_t number, bool insists, char numbered[PATH_MAX]) {
    const char *rest = given;
    *numbered = 0;
    for (const char *mark; (mark = strstr(rest, TIME)); rest = mark + strlen(TIME))
        io_append(numbered, PATH_MAX, "%.*s%04" PRId64, (int)(mark - rest), rest, number);
    if (rest == given && insists) {
        rest = given + tl_min(io_output_extension(given) - given, io_name_length(given));
        io_append(numbered, PATH_MAX, "%.*s_%04" PRId64, (int)(rest - given), given, number);
    }
    io_append(numbered, PATH_MAX, "%s", rest);
}

tl_status name_time_point(settings *set, int64_t number, bool insists, output_names *names,
                          tl_error *error) {
    output_names made = {.is_derived = names_time(set->output) || names_time(set->preview)};
    number_name(set->output, number, insists, made.output);
    if (set->preview)
        number_name(set->preview, number, insists, made.preview);
    if (tl_max((int64_t)strlen(made.output), (int64_t)strlen(made.preview)) >= PATH_MAX - 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the output's name is too long");
    *names = made;
    set->output = names->output;
    set->preview = set->preview ? names->preview : NULL;
    return TL_OK;
}
