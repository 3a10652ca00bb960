/* Escaping text, and rounding numbers for people. */
#include "pipeline/chart/markup.h"
#include <math.h>
#include <stdarg.h>
#include <string.h>

static void put_escaped(FILE *out, const char *text) {
    for (; *text; text++)
        if (strchr("<>&'\"", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, out);
}

void markup(FILE *out, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    for (; *pattern; pattern++)
        if (*pattern == '@')
            put_escaped(out, va_arg(arguments, const char *));
        else
            fputc(*pattern, out);
    va_end(arguments);
}

number_text short_number(double value) {
    number_text made;
    snprintf(made.text, sizeof made.text,
             fabs(value) >= 999 && fabs(value) < 1e12 ? "%.0f" : "%.3g", value);
    return made;
}

number_text short_quantity(double value, const char *name) {
    static const char *const named[] = {"(bytes)", "(KiB)", "(MiB)"};
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    for (int unit = 0; unit < 3; unit++) {
        if (!strstr(name, named[unit]))
            continue;
        for (; unit < 3 && value >= 1024; unit++)
            value /= 1024;
        number_text made;
        snprintf(made.text, sizeof made.text, "%.20s %s", short_number(value).text, units[unit]);
        return made;
    }
    return short_number(value);
}
