/* Filling in {name} and {folder}, and making sure that the names do not collide. */
#include "pipeline/output_names.h"
#include "core/sizes.h"
#include "io/words.h"
#include "io/writer.h"
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static const char NAME[] = "{name}", FOLDER[] = "{folder}";

static bool is_pattern(const char *path) {
    return strstr(path, NAME) || strstr(path, FOLDER);
}

static bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static tl_status fill_in(const char *pattern, const char *input, char filled[PATH_MAX],
                         tl_error *error) {
    char own[PATH_MAX], above[PATH_MAX], resolved[PATH_MAX] = "";
    snprintf(own, sizeof own, "%s", input);
    snprintf(above, sizeof above, "%s", input);
    char *name = basename(own), *dot = strrchr(name, '.');
    if (dot && dot > name && !is_folder(input))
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
    char pattern[PATH_MAX + 16];
    const int length = io_name_length(set->output);
    const bool takes_folder = is_one_of_several && !is_pattern(set->output) &&
                              (set->output[length] || is_folder(set->output));
    snprintf(pattern, sizeof pattern, "%.*s/%s.tif", length, set->output, NAME);
    set->output = takes_folder ? pattern : set->output;
    const char **paths[] = {&set->output, &set->preview};
    char *const filled[] = {names->output, names->preview};
    for (int i = 0; i < TL_COUNT(paths); i++) {
        const char *given = *paths[i];
        *paths[i] = given ? filled[i] : NULL;
        if (given && is_one_of_several && !is_pattern(given))
            return TL_FAIL(
                error, TL_ERROR_ARGUMENT,
                "several inputs need an output each; put {name} in %s, as in 'out/{name}.%s'",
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

tl_status check_output_names(const job *work, char *const *inputs, int count, tl_error *error) {
    tl_status status = TL_OK;
    json_t *taken = json_object();
    output_names names;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < count; i++) {
            settings set = work->settings;
            TL_STEP(name_outputs(&set, inputs[i], true, &names, error));
            char *const paths[] = {names.output, set.preview ? names.preview : NULL};
            for (int j = 0; j < TL_COUNT(paths) && paths[j]; j++)
                if (pass == 0)
                    TL_STEP(claim(work, taken, paths[j], inputs, count, i, error));
                else /* a failure shows when the output is checked */
                    mkdir(dirname(paths[j]), 0777);
        }
done:
    json_decref(taken);
    return status;
}
