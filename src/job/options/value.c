/* The value of each kind of option, in JSON and as text. */
#include "job/options/value.h"
#include "io/notes.h"
#include <inttypes.h>
#include <math.h>
#include <tomolith/context.h>

static json_t *choice_value(const char *words, int choice) {
    if (choice == UNSET)
        return NULL;
    while (choice--)
        words = strchr(words, '|') + 1;
    return json_stringn(words, strcspn(words, "|"));
}

static json_t *list_value(const option_row *row, const number_list *list) {
    if (!list->count)
        return NULL;
    if (row->kind == LENGTHS && list->values[0] == list->values[list->count - 1])
        return json_real(list->values[0]);
    if (row->kind == SIDES && list->values[0] == list->values[1])
        return json_integer((json_int_t)list->values[0]);
    json_t *values = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(values, row->kind == EXTENTS || row->kind == SIDES
                                          ? json_integer((json_int_t)list->values[i])
                                          : json_real(list->values[i]));
    return values;
}

static json_t *range_value(const index_range *range) {
    if (range->first == UNSET || range->end == UNSET)
        return NULL;
    return range->step > 1 ? json_sprintf("%" PRId64 ":%" PRId64 ":%" PRId64, range->first,
                                          range->end, range->step)
                           : json_sprintf("%" PRId64 ":%" PRId64, range->first, range->end);
}

static json_t *either_value(const numbers_or_text *either) {
    const double *values = either->numbers.values;
    return either->numbers.count == 2   ? json_sprintf("%.12g:%.12g", values[0], values[1])
           : either->numbers.count == 1 ? json_real(values[0])
           : either->text               ? io_json_text(either->text)
                                        : NULL;
}

static json_t *texts_value(const text_list *list) {
    if (list->count < 2)
        return list->count ? io_json_text(list->texts[0]) : NULL;
    json_t *texts = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(texts, io_json_text(list->texts[i]));
    return texts;
}

static json_t *value_or_null(const option_row *row, const void *field) {
    const device_setting *device = field;
    switch (row->kind) {
    case SWITCH: return json_boolean(*(const bool *)field);
    case TEXT:
        return *(const char *const *)field ? io_json_text(*(const char *const *)field) : NULL;
    case CHOICE: return choice_value(row->argument, *(const int *)field);
    case COUNT:
    case BYTES:
        return *(const int64_t *)field == UNSET ? NULL : json_integer(*(const int64_t *)field);
    case NUMBER:
    case NUMBER_OR_AUTO:
    case POSITIVE: return json_real(*(const double *)field); /* NULL for NaN */
    case TERMS_OR_AUTO: return terms_are_auto(field) ? json_string("auto") : list_value(row, field);
    case NUMBERS:
    case LENGTHS:
    case SIDES:
    case EXTENTS: return list_value(row, field);
    case RANGE: return range_value(field);
    case TEXTS: return texts_value(field);
    case TERMS_OR_FILE:
        return ((const number_list *)field)->count ? list_value(row, field) : either_value(field);
    case DEVICE:
        return device->choice == TL_DEVICE_CUDA ? json_sprintf("cuda:%d", device->index)
                                                : choice_value("auto|cpu", device->choice);
    default: return either_value(field);
    }
}

json_t *option_value(const option_row *row, const settings *set) {
    json_t *value = value_or_null(row, (const char *)set + row->offset);
    return value ? value : json_null();
}

json_t *option_text(const option_row *row, const settings *set) {
    const numbers_or_text *either = (const void *)((const char *)set + row->offset);
    if ((row->kind == SPAN || row->kind == SPAN_OR_FILE) && either->numbers.count)
        return json_sprintf("%.17g:%.17g", either->numbers.values[0], either->numbers.values[1]);
    json_t *value = value_or_null(row, either);
    if (!value || json_is_string(value))
        return value;
    char text[256] = "";
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++)
        io_append(text, sizeof text, "%s%.17g", i ? ";" : "",
                  json_is_true(value)
                      ? 1
                      : json_number_value(json_is_array(value) ? json_array_get(value, i) : value));
    json_decref(value);
    return json_string(text);
}

int option_texts(const option_row *row, const settings *set, const char *texts[MOST_TEXTS]) {
    const void *field = (const char *)set + row->offset;
    const text_list *list = field;
    if (row->kind != TEXTS) {
        *texts = row->kind == TEXT ? *(const char *const *)field
                                   : ((const numbers_or_text *)field)->text;
        return *texts != NULL;
    }
    memcpy(texts, list->texts, sizeof list->texts);
    return list->count;
}

json_t *settings_values(const settings *set, unsigned commands, unsigned skipped) {
    json_t *values = json_object();
    EACH_OPTION (row, commands)
        if (!(row->traits & skipped))
            json_object_set_new(values, row->name, option_value(row, set));
    return values;
}

json_t *settings_origins(const settings *set, unsigned commands, unsigned skipped) {
    static const char *const names[] = {"default", "default", "stated", "given", "found"};
    json_t *origins = json_object();
    EACH_OPTION (row, commands) {
        json_t *value = value_or_null(row, (const char *)set + row->offset);
        if (value && !(row->traits & skipped))
            json_object_set_new(origins, row->name, json_string(names[option_origin(row, set)]));
        json_decref(value);
    }
    return origins;
}
