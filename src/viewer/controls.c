/* Which flags and values a request may carry. None of them names a file, or raises a limit. */
#include "viewer/controls.h"
#include "core/error.h"
#include "job/options/parse.h"
#include "job/options/value.h"
#include <ctype.h>

static const unsigned FIXED = READS_INPUT | OPENS_DEVICE | MAY_DIFFER | UNLISTED | TERMINAL_ONLY;

/* A new array of the words that a flag takes. In its argument, capitals stand for a value. */
static json_t *words_of(const option_row *row) {
    json_t *words = json_array();
    for (const char *word = row->argument; word && *word;) {
        const size_t length = strcspn(word, "|");
        if (islower((unsigned char)*word) || row->kind == CHOICE)
            json_array_append_new(words, json_stringn(word, length));
        word += length + (word[length] == '|');
    }
    return words;
}

static bool is_control(const option_row *row) {
    json_t *words = words_of(row);
    const bool takes_only_names =
        (row->kind == TEXT || row->kind == TEXTS) && !json_array_size(words);
    json_decref(words);
    return (!(row->traits & FIXED) && !takes_only_names) || strcmp(row->name, "time-point") == 0;
}

const char *controls_kind(const option_row *row) {
    switch (row->kind) {
    case SWITCH: return "switch";
    case CHOICE: return "choice";
    case NUMBERS:
    case TERMS_OR_AUTO:
    case TERMS_OR_FILE:
    case LENGTHS: return "numbers";
    default: return "text";
    }
}

json_t *controls_describe(const subject *shown) {
    json_t *controls = json_array();
    const char *section = "";
    for (const option_row *row = NULL; (row = next_row(row, subject_command(shown)));)
        if (row->kind == HEADING)
            section = row->name;
        else if (is_control(row))
            json_array_append_new(controls, json_pack("{ss ss ss? ss so}", "name", row->name,
                                                      "section", section, "argument", row->argument,
                                                      "help", row->help, "words", words_of(row)));
    return controls;
}

/* A word such as "rolling:W" takes digits after its colon. */
static bool is_word_of(const option_row *row, const char *text) {
    json_t *words = words_of(row);
    bool is_one = false;
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const size_t stem = strcspn(word, ":") + 1;
        if (strncmp(word, text, stem) == 0)
            is_one |=
                !word[stem - 1] || (text[stem] && !text[stem + strspn(text + stem, "0123456789")]);
    }
    json_decref(words);
    return is_one;
}

static tl_status check_value(const option_row *row, const char *text, tl_error *error) {
    settings parsed = settings_unset();
    const char *texts[MOST_TEXTS];
    char what[64];
    snprintf(what, sizeof what, "--%s", row->name);
    TL_TRY(option_parse(row, text, ORIGIN_GIVEN, what, &parsed, error));
    const bool may_be_name =
        row->traits & NAMES_INPUT
            ? option_texts(row, &parsed, texts) > 0
            : (row->kind == TEXT || row->kind == TEXTS) && text[strspn(text, "0123456789:, ")];
    if (may_be_name && !is_word_of(row, text))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s takes %s; a file can be named only when the viewer starts", what,
                       row->argument);
    return TL_OK;
}

static tl_status change_flag(const subject *shown, const char *name, json_t *value, json_t *flags,
                             tl_error *error) {
    const option_row *row = option_named(name, subject_command(shown));
    if (!row || !is_control(row))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the page cannot set --%.80s", name);
    for (int i = 0; i < shown->array_count; i++)
        if (strcmp(name, shown->arrays[i].name) == 0)
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "--%s has an array, which stays", name);
    if (json_is_null(value)) {
        json_object_del(flags, name);
        return TL_OK;
    }
    if (!json_is_string(value))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the value of --%s must be a string", name);
    TL_TRY(check_value(row, json_string_value(value), error));
    json_object_set(flags, name, value);
    return TL_OK;
}

tl_status controls_merge(const subject *shown, json_t *changes, json_t **flags, tl_error *error) {
    const char *name;
    json_t *value;
    if (!(*flags = json_deep_copy(subject_flags(shown))))
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the flags");
    if (changes && !json_is_object(changes))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the changes must be an object");
    json_object_foreach (changes, name, value)
        TL_TRY(change_flag(shown, name, value, *flags, error));
    return TL_OK;
}
