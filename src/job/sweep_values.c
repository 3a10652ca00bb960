/* Splitting the text of --sweep, and trying each value on its flag before any work is done. */
#include "job/sweep_values.h"
#include "core/error.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The others name files, or change no pixel of the sheet. */
static bool can_be_swept(const option_row *row, unsigned command) {
    if (row->kind == TEXT || row->kind == TEXTS || row->traits & (UNLISTED | TERMINAL_ONLY))
        return false;
    return command != CT ||
           !(row == option_named("range", CT) || row == option_named("output-type", CT) ||
             row == option_named("preview-planes", CT));
}

static bool read_steps(const char *text, double numbers[3]) {
    for (int i = 0; i < 3; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || *end != (i < 2 ? ':' : 0) || !isfinite(numbers[i]))
            return false;
        text = end + 1;
    }
    return true;
}

static void list_values(const char *text, json_t *values) {
    double steps[3];
    if (read_steps(text, steps)) {
        const double count = steps[2] == 0 ? 0 : (steps[1] - steps[0]) / steps[2] - 1e-9;
        for (int i = 0; i < count && i <= MOST_SWEPT; i++) {
            const double value = steps[0] + i * steps[2];
            json_array_append_new(values,
                                  json_sprintf("%.12g", fabs(value / steps[2]) < 1e-9 ? 0 : value));
        }
        return;
    }
    const char *separator = strchr(text, '/') ? "/" : ",";
    while (*(text += strspn(text, " "))) {
        const size_t length = strcspn(text, separator);
        size_t kept = length;
        while (kept && text[kept - 1] == ' ')
            kept--;
        if (kept)
            json_array_append_new(values, json_stringn_nocheck(text, kept));
        text += length + (text[length] != 0);
    }
}

/* What to add to the message when the flag refuses one of the values in `list`. */
static const char *hint_for(const option_row *row, const char *list) {
    if (row->argument && strchr(row->argument, ',') && !strchr(list, '/'))
        return "; part values that have commas with /, as in 1,0.1/1,0.2";
    return strchr(list, ':') && !strchr(list, ',') ? "; a range is START:STOP:STEP" : "";
}

tl_status sweep_values(const request *asked, const option_row **row, json_t **values,
                       tl_error *error) {
    const char *text = asked->given.sweep.texts[0];
    text += strspn(text, "- ");
    const char *equals = strchr(text, '=');
    char name[64];
    *values = json_array();
    if (asked->given.sweep.count > 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a sheet sweeps one flag, so give --sweep once");
    if (!equals)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--sweep takes a flag and its values, as in --sweep %s",
                       asked->command == CT ? "center=290,295,300" : "dispersion=-20,0,20");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(text, "= "), text);
    if (!(*row = option_named(name, asked->command)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s has no flag --%s to sweep; see `tomolith %s --help`",
                       asked->command_name, name, asked->command_name);
    if (!can_be_swept(*row, asked->command))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--sweep takes a flag whose number or word changes the image, and not --%s",
                       name);
    list_values(equals + 1, *values);
    if (json_array_size(*values) < 1 || json_array_size(*values) > MOST_SWEPT)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "--sweep takes 1 to %d values, as a list A,B,C or as START:STOP:STEP without "
            "STOP",
            MOST_SWEPT);
    for (size_t i = 0; i < json_array_size(*values); i++) {
        request trial = *asked;
        tl_error why;
        if (request_set(&trial, *row, json_string_value(json_array_get(*values, i)), &why) != TL_OK)
            return TL_FAIL(error, why.status, "in --sweep, %.800s%s", why.message,
                           hint_for(*row, equals));
    }
    return TL_OK;
}
