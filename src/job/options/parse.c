/* The syntax of each kind of option. */
#include "job/options/parse.h"
#include "core/sizes.h"
#include "io/text/words.h"
#include <inttypes.h>
#include <math.h>
#include <strings.h>
#include <tomolith/context.h>

/* Up to six numbers between any of `separators`; an empty one is NaN. A count of 0 if not so. */
static number_list split(const char *text, const char *separators) {
    number_list list = {0};
    for (bool is_last = false; !is_last; list.count++) {
        const size_t length = strcspn(text, separators);
        char part[64];
        if (list.count == TL_COUNT(list.values) || length >= sizeof part)
            return (number_list){0};
        snprintf(part, sizeof part, "%.*s", (int)length, text);
        if (strspn(part, " ") == length)
            list.values[list.count] = NAN;
        else if (io_parse_number(part, "", &list.values[list.count], NULL) != TL_OK)
            return (number_list){0};
        is_last = !text[length];
        text += length + 1;
    }
    return list;
}

static bool is_whole(double value, double least, double most) {
    return value >= least && value <= most && value == floor(value);
}

static bool parse_list(const option_row *row, const char *text, number_list *list) {
    const char *among_extents = row->argument && strchr(row->argument, ':') ? ":,;" : ",;xX";
    *list = split(text, row->kind == EXTENTS ? among_extents : strchr(text, ';') ? ";" : ",");
    /* No pixel is 0 wide, or 6 by 5e-3, so 0,4 and 6,5e-3 have a decimal comma. */
    double one;
    if (row->kind == LENGTHS && list->count == 2 && io_scan_number(text, &one) &&
        (list->values[0] == 0 || strpbrk(text, "eE")))
        *list = split(text, ";");
    bool is_valid = list->count >= row->least && list->count <= row->most;
    for (int i = 0; i < list->count; i++)
        is_valid &= row->kind == EXTENTS   ? is_whole(list->values[i], 1, 0x1p53)
                    : row->kind == LENGTHS ? list->values[i] > 0
                                           : !isnan(list->values[i]);
    list->count = is_valid ? list->count : 0;
    return is_valid;
}

static bool parse_sides(const option_row *row, const char *text, number_list *sides) {
    *sides = split(text, ",;xX");
    if (sides->count == 1)
        sides->values[sides->count++] = sides->values[0];
    return sides->count == 2 && is_whole(sides->values[0], 1, (double)row->most) &&
           is_whole(sides->values[1], 1, (double)row->most);
}

static bool parse_range(const option_row *row, const char *text, index_range *range) {
    const number_list list = split(text, ":");
    int64_t parts[3] = {UNSET, UNSET, UNSET};
    if (list.count > row->most)
        return false;
    for (int i = 0; i < list.count; i++) {
        if (is_whole(list.values[i], i > 0, INT32_MAX))
            parts[i] = (int64_t)list.values[i];
        else if (!isnan(list.values[i]))
            return false;
    }
    *range = (index_range){parts[0], parts[1], parts[2]};
    return list.count >= 2;
}

static bool parse_choice(const char *words, const char *text, int *choice) {
    for (*choice = 0; *words; ++*choice) {
        const size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncasecmp(words, text, length) == 0)
            return true;
        words += length + (words[length] == '|');
    }
    *choice = UNSET;
    return false;
}

static bool parse_bytes(const option_row *row, const char *text, int64_t *bytes) {
    const size_t digits = strspn(text, "0123456789.,");
    char number[32];
    int unit;
    double value;
    snprintf(number, sizeof number, "%.*s", (int)digits, text);
    if (digits >= sizeof number || io_parse_number(number, "", &value, NULL) != TL_OK ||
        !parse_choice("|b|b|k|kb|kib|m|mb|mib|g|gb|gib|t|tb|tib",
                      text + digits + strspn(text + digits, " "), &unit))
        return false;
    *bytes = (int64_t)fmin(ldexp(value, unit / 3 * 10), (double)TL_TOO_LARGE);
    return *bytes >= row->least;
}

static bool parse_device(const char *text, device_setting *device) {
    device->index = 0;
    device->has_index = false;
    if (strncasecmp(text, "cuda:", 5) != 0)
        return parse_choice("auto|cpu|cuda", text, &device->choice);
    const number_list index = split(text + 5, "");
    if (!index.count || !is_whole(index.values[0], 0, INT16_MAX))
        return false;
    *device = (device_setting){TL_DEVICE_CUDA, (int)index.values[0], true};
    return true;
}

/* Text made of nothing but the characters of numbers is a mistake, not a file's name. */
static bool parse_numbers_or_text(const option_row *row, const char *text,
                                  numbers_or_text *either) {
    const bool has_terms = row->kind == TERMS_OR_FILE;
    *either = (numbers_or_text){.numbers = split(text, !has_terms          ? ":"
                                                       : strchr(text, ';') ? ";"
                                                                           : ",")};
    const int count =
        row->kind == SPAN_OR_FILE || row->kind == SPAN || (has_terms && either->numbers.count == 2)
            ? 2
            : 1;
    if (either->numbers.count == count)
        return !isnan(either->numbers.values[0]) && !isnan(either->numbers.values[count - 1]);
    *either = (numbers_or_text){.text = text};
    if (row->kind == LEVEL || row->kind == SPAN || row->kind == LEVEL_OR_AUTO)
        return row->kind == LEVEL_OR_AUTO && strcasecmp(text, "auto") == 0;
    return !strpbrk(text, "0123456789") || text[strspn(text, "0123456789.,:+- ")];
}

static bool append_text(text_list *list, const char *text) {
    if (list->count == MOST_TEXTS)
        return false;
    list->texts[list->count++] = text;
    return true;
}

static tl_status parse_number(const option_row *row, const char *text, const char *what,
                              void *field, tl_error *error) {
    double value;
    TL_TRY(io_parse_number(text, what, &value, error));
    if (row->kind == POSITIVE && value <= 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.800s is %g, but must be above 0", what, value);
    if (row->kind == COUNT && !is_whole(value, (double)row->least, (double)row->most))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s is %.15g, but must be a whole number from %" PRId64 " to %" PRId64,
                       what, value, row->least, row->most);
    if (row->kind == COUNT)
        *(int64_t *)field = (int64_t)value;
    else
        *(double *)field = value;
    return TL_OK;
}

tl_status option_parse(const option_row *row, const char *text, setting_origin origin,
                       const char *what, settings *set, tl_error *error) {
    void *field = (char *)set + row->offset;
    bool is_valid = *text != '\0';
    int choice = 0;
    *(setting_origin *)((char *)set + row->origin_offset) = origin;
    switch (row->kind) {
    case HEADING: break;
    case SWITCH:
        is_valid = parse_choice("no|yes|false|true|off|on|0|1", text, &choice);
        *(bool *)field = choice % 2 == 1;
        break;
    case TEXT: *(const char **)field = text; break;
    case TEXTS: is_valid &= append_text(field, text); break;
    case CHOICE: is_valid = parse_choice(row->argument, text, field); break;
    case NUMBER_OR_AUTO:
        *(double *)field = NAN;
        is_valid = strcasecmp(text, "auto") == 0 || io_parse_number(text, "", field, NULL) == TL_OK;
        break;
    case COUNT:
    case NUMBER:
    case POSITIVE: return parse_number(row, text, what, field, error);
    case BYTES: is_valid = parse_bytes(row, text, field); break;
    case TERMS_OR_AUTO:
        *(number_list *)field = (number_list){1, {1}};
        is_valid = strcasecmp(text, "auto") == 0 || parse_list(row, text, field);
        break;
    case NUMBERS:
    case LENGTHS:
    case EXTENTS: is_valid = parse_list(row, text, field); break;
    case SIDES:
        if (parse_sides(row, text, field))
            return TL_OK;
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.600s is '%.200s', but must be a whole number from 1 to %" PRId64
                       ", or columns by lines, as in 200x100",
                       what, text, row->most);
    case RANGE: is_valid = parse_range(row, text, field); break;
    case DEVICE: is_valid = parse_device(text, field); break;
    case LEVEL:
    case LEVEL_OR_AUTO:
    case LEVEL_OR_FILE:
    case SPAN:
    case TERMS_OR_FILE:
    case SPAN_OR_FILE: is_valid = parse_numbers_or_text(row, text, field); break;
    }
    if (is_valid)
        return TL_OK;
    const char *hint = row->kind == LENGTHS   ? ", above 0"
                       : row->kind == EXTENTS ? ", whole and above 0"
                       : row->kind == RANGE   ? ", 0-based with B excluded"
                       : row->kind == BYTES   ? ", as in 4096, 512M or 8G"
                                              : "";
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "%.600s is '%.200s', but must be %s%s", what, text,
                   row->argument ? row->argument : "yes or no", hint);
}
