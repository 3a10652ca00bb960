/* The three layers of settings: flags win over a config file, and it over a scan's own metadata. */
#include "cli/command.h"
#include "core/sizes.h"
#include "io/octproz.h"
#include "io/words.h"
#include <getopt.h>

enum { MOST_OPTIONS = 128, FIRST_CODE = 256 };

static const cli_option *find_option(const char *name, unsigned commands) {
    for (const cli_option *which = all_options; which->name; which++)
        if (which->commands & commands && which->kind != HEADING && strcmp(which->name, name) == 0)
            return which;
    return NULL;
}

/* `layer` holds the keys that this layer has set; call->given, those of the layers above. */
static tl_status apply(invocation *call, json_t *layer, const cli_option *which, const char *text,
                       const char *what, tl_error *error) {
    const char *key = which->topic ? which->topic : which->name,
               *before = json_string_value(json_object_get(layer, key));
    if (json_object_get(call->given, key))
        return TL_OK;
    if (before && strcmp(before, which->name) != 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "give either --%s or --%s, not both", before,
                       which->name);
    json_object_set_new(layer, key, json_string(which->name));
    return option_parse(which, text, what, &call->work.settings, error);
}

static tl_status unknown_flag(const invocation *call, const char *typed, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has no option %.*s; see `tomolith %s --help`",
                   call->command->name, (int)tl_min(80, (int64_t)strcspn(typed, "=")), typed,
                   call->command->name);
}

static tl_status read_flags(invocation *call, json_t *layer, int count, char **arguments,
                            tl_error *error) {
    struct option table[MOST_OPTIONS] = {0};
    char letters[MOST_OPTIONS] = ":";
    for (int i = 0, used = 0; all_options[i].name; i++) {
        const cli_option *which = &all_options[i];
        if (!(which->commands & call->command->bit) || which->kind == HEADING)
            continue;
        table[used++] = (struct option){which->name, which->kind != SWITCH, NULL, FIRST_CODE + i};
        if (which->letter)
            snprintf(letters + strlen(letters), 3, "%c%s", which->letter,
                     which->kind == SWITCH ? "" : ":");
    }
    for (int code; (code = getopt_long(count, arguments, letters, table, NULL)) != -1;) {
        const char *typed = arguments[optind - (optarg && optarg == arguments[optind - 1] ? 2 : 1)];
        if (code == ':')
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.80s needs a value", typed);
        const cli_option *which = all_options;
        while (which->name &&
               !(which->commands & call->command->bit &&
                 (code == which->letter || code == FIRST_CODE + (which - all_options))))
            which++;
        /* No abbreviations: one that works today could become ambiguous in a later release. */
        if (!which->name ||
            (code >= FIRST_CODE && strncmp(typed + 2, which->name, strlen(which->name)) != 0))
            return unknown_flag(call,
                                code == '?' && optopt > 0 && optopt < FIRST_CODE
                                    ? (char[]){'-', (char)optopt, 0}
                                    : typed,
                                error);
        char what[64];
        snprintf(what, sizeof what, "--%s", which->name);
        TL_TRY(apply(call, layer, which, optarg ? optarg : "yes", what, error));
    }
    call->operands = arguments + optind;
    call->operand_count = count - optind;
    return TL_OK;
}

/* In a file, 1,5 may as well be one and a half. */
static bool may_be_decimal(const cli_option *which, const char *text) {
    if (which->kind == TERMS_OR_FILE)
        text += *text == '-';
    else if (which->kind != LENGTHS || text[0] == '0')
        return false;
    const size_t whole = strspn(text, "0123456789");
    return whole && text[whole] == ',' && !text[whole + 1 + strspn(text + whole + 1, "0123456789")];
}

static tl_status read_config(invocation *call, json_t *layer, tl_error *error) {
    const char *path = call->work.settings.config, *key;
    json_t *value;
    if (call->command->bit & (OCT | CALIBRATE))
        TL_TRY(io_read_octproz(path, &call->config, call->work.warnings, error));
    if (!call->config)
        TL_TRY(io_read_config(path, call->command->name, &call->config, error));
    json_object_foreach (call->config, key, value) {
        const cli_option *which = find_option(key, call->command->bit);
        const char *text = json_string_value(value);
        char what[800];
        snprintf(what, sizeof what, "%.700s: %.60s", path, key);
        if (!find_option(key, ~0U) || strcmp(key, "config") == 0)
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s is no setting; see `tomolith %s --help`",
                           what, call->command->name);
        if (which && may_be_decimal(which, text))
            return TL_FAIL(
                error, TL_ERROR_ARGUMENT,
                "%s is '%.40s', which may be one number or two; write it with decimal points", what,
                text);
        if (which)
            TL_TRY(apply(call, layer, which, text, what, error));
    }
    return TL_OK;
}

tl_status read_arguments(invocation *call, int count, char **arguments, tl_error *error) {
    for (const cli_option *which = all_options; which->name; which++)
        option_clear(which, &call->work.settings);
    tl_status status;
    json_t *layer = json_object();
    TL_STEP(read_flags(call, layer, count, arguments, error));
    json_object_update(call->given, layer);
    json_object_clear(layer);
    if (call->work.settings.config && !call->work.settings.help)
        TL_STEP(read_config(call, layer, error));
    json_object_update(call->given, layer);
done:
    json_decref(layer);
    return status;
}

/* Asking for a simpler beam sets aside what only the file's own has, and vectors all its geometry.
 */
static bool is_set_aside(const settings *asked, const char *key) {
    const bool is_of_cone = io_has_word(key, "row lean tilt yaw helix laminography");
    return asked->vectors                        ? strcmp(key, "layout") != 0
           : asked->geometry == TL_BEAM_PARALLEL ? is_of_cone || io_has_word(key, "source detector")
                                                 : is_of_cone && asked->geometry == TL_BEAM_FAN;
}

tl_status apply_file_settings(invocation *call, const char *path, json_t *stated, tl_error *error) {
    const settings asked = call->work.settings;
    tl_status status = TL_OK;
    const char *key;
    json_t *value, *layer = json_object();
    json_array_append(call->stated, stated);
    json_object_foreach (stated, key, value) {
        const cli_option *which = find_option(key, call->command->bit);
        char what[800];
        snprintf(what, sizeof what, "in %.700s, %.60s", path, key);
        if (!which || !which->from_scan || is_set_aside(&asked, key))
            continue;
        if (apply(call, layer, which, json_string_value(value), what, error) != TL_OK)
            TL_STEP(error->status = TL_ERROR_DATA);
    }
done:
    json_decref(layer);
    return status;
}
