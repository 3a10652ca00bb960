/* Reading the command line into a request. */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include <getopt.h>

enum { FIRST_CODE = 256 };

static tl_status unknown_flag(const invocation *call, const char *typed, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has no option %.*s; see `tomolith %s --help`",
                   call->command->name, (int)tl_min(80, (int64_t)strcspn(typed, "=")), typed,
                   call->command->name);
}

/* Of several rows with one name, a command takes its own, or else the first. */
static bool is_taken(const command *which, const option_row *row) {
    return row->commands & which->bit ||
           (!(row->traits & TERMINAL_ONLY) && !option_named(row->name, which->bit) &&
            option_named(row->name, which->passes_on) == row);
}

static tl_status take_flag(invocation *call, const option_row *row, const char *text,
                           tl_error *error) {
    if (row->traits & TERMINAL_ONLY || !option_named(row->name, call->command->passes_on))
        return request_set(&call->asked, row, text, error);
    const char *earlier = json_string_value(json_object_get(call->passed_on, row->name));
    const bool is_repeated = earlier && row->kind == TEXTS;
    char *lines;
    if (asprintf(&lines, "%s%s%s", is_repeated ? earlier : "", is_repeated ? "\n" : "", text) < 0)
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the flags");
    json_object_set_new(call->passed_on, row->name, json_string_nocheck(lines));
    free(lines);
    return TL_OK;
}

static tl_status read_flags(invocation *call, int count, char **arguments, tl_error *error) {
    struct option table[MOST_OPTIONS] = {0};
    const option_row *rows[MOST_OPTIONS] = {0};
    char letters[MOST_OPTIONS] = ":";
    int used = 0;
    EACH_OPTION (row, call->command->bit | call->command->passes_on) {
        if (!is_taken(call->command, row))
            continue;
        table[used] =
            (struct option){row->name, row->kind == SWITCH ? optional_argument : required_argument,
                            NULL, FIRST_CODE + used};
        rows[used++] = row;
        if (row->letter)
            snprintf(letters + strlen(letters), 3, "%c%s", row->letter,
                     row->kind == SWITCH ? "" : ":");
    }
    for (int code; (code = getopt_long(count, arguments, letters, table, NULL)) != -1;) {
        const char *typed = arguments[optind - (optarg && optarg == arguments[optind - 1] ? 2 : 1)];
        if (code == ':')
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.80s needs a value", typed);
        const option_row *which = code >= FIRST_CODE ? rows[code - FIRST_CODE] : NULL;
        for (int i = 0; i < used; i++)
            which = rows[i]->letter == code ? rows[i] : which;
        /* No abbreviations: one that works today could become ambiguous in a later release. */
        if (!which ||
            (code >= FIRST_CODE && strncmp(typed + 2, which->name, strlen(which->name)) != 0))
            return unknown_flag(call,
                                code == '?' && optopt > 0 && optopt < FIRST_CODE
                                    ? (char[]){'-', (char)optopt, 0}
                                    : typed,
                                error);
        TL_TRY(take_flag(call, which, optarg ? optarg : "yes", error));
    }
    call->operands = arguments + optind;
    call->operand_count = count - optind;
    return TL_OK;
}

tl_status invocation_begin(invocation *call, const command *which, int count, char **arguments,
                           tl_error *error) {
    *call = (invocation){which, .monitor = {show_progress, .user = &call->monitor},
                         .line.work = {ONE_RANK, .monitor = &call->monitor},
                         .passed_on = json_object()};
    request *asked = &call->asked;
    request_start(asked, which->bit, which->name);
    TL_TRY(read_flags(call, count, arguments, error));
    if (!asked->given.help)
        TL_TRY(request_read_config(asked, error));
    if (which->bit & (STREAMS | CENTER | INFO) && call->operand_count)
        asked->source.path = call->operands[0];
    job_start(&call->line.work, asked);
    return TL_OK;
}

void invocation_end(invocation *call) {
    pipeline_release(&call->line, SHARES_NOTHING);
    request_free(&call->asked);
    json_decref(call->passed_on);
}
