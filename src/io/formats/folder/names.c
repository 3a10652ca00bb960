/* Splitting the name of an image into words and numbers. */
#include "io/formats/folder/names.h"
#include "io/notes.h"
#include "io/text/words.h"
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_small(char c) {
    return (c >= 'a' && c <= 'z') || (unsigned char)c > 127;
}

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(char c) {
    return is_small(c) || is_capital(c);
}

bool next_token(const image *entry, token *at) {
    const char *text = at->text ? at->text + at->length : entry->name;
    while (text < entry->end && !is_digit(*text) && !is_letter(*text))
        text++;
    int length = (int)strspn(text, IO_DIGITS);
    *at = (token){text, .is_number = length > 0};
    while (!at->is_number && is_letter(text[length]) &&
           !(length && is_small(text[length - 1]) && is_capital(text[length])))
        length++;
    at->length = length;
    return text < entry->end;
}

bool same_token(token one, token other) {
    return one.length == other.length && strncasecmp(one.text, other.text, one.length) == 0;
}

bool token_is(token word, const char *words) {
    for (; *words; words += strspn(words, " ")) {
        const token listed = {words, (int)strcspn(words, " "), false};
        if (same_token(word, listed))
            return true;
        words += listed.length;
    }
    return false;
}

long double digits_value(const char *text, int digits) {
    long double value = 0;
    for (int i = 0; i < digits; i++)
        value = 10 * value + (text[i] - '0');
    return value;
}

/* A mark that joins three or more numbers, as in 12.30.15, separates them. */
static int count_decimals(const image *entry, const field *number) {
    const char *mark = number->text + number->digits;
    if (mark >= entry->end || !strchr(".,p", *mark))
        return 0;
    const int decimals = (int)strspn(mark + 1, IO_DIGITS);
    const char *after = mark + 1 + decimals;
    const bool is_chained = (after < entry->end && *after == *mark && is_digit(after[1])) ||
                            (number->text - entry->base >= 2 && number->text[-1] == *mark &&
                             is_digit(number->text[-2]));
    return is_chained ? 0 : decimals;
}

/* Whether `text` is the AM or PM after a time, whose hour it then sets. */
static bool take_half_day(image *entry, const char *text) {
    if (entry->field_count < 3 ||
        (strncasecmp(text, "AM", 2) != 0 && strncasecmp(text, "PM", 2) != 0) || is_letter(text[2]))
        return false;
    field *seconds = &entry->fields[entry->field_count - 1], *hour = seconds - 2;
    const int value = hour->digits > 2 ? 0 : (int)digits_value(hour->text, hour->digits);
    if (value < 1 || value > 12 || seconds[-1].digits != 2 || seconds->digits != 2 ||
        text - seconds->text > 3 + (seconds->decimals ? seconds->decimals + 1 : 0))
        return false;
    hour->added = (strchr("Pp", *text) ? 12 : 0) - (value == 12 ? 12 : 0);
    return true;
}

tl_status image_split(const char *name, const char *extension, image *entry, tl_error *error) {
    const size_t length = strlen(name), room = length + strlen(extension) + 1;
    *entry = (image){0};
    TL_TRY(TL_NEW(entry->name, (int64_t)(length + 1 + room), name, error));
    char *pattern = entry->pattern = (char *)mempcpy(entry->name, name, length) + 1;
    entry->base = basename(entry->name);
    entry->end = strrchr(entry->base, '.');
    pattern = mempcpy(pattern, name, entry->base - entry->name);
    for (const char *text = entry->base; text < entry->end;) {
        /* Signs, and the spaces that pad a number, differ within a series. */
        const char *digits = text + strspn(text, "+- ");
        if (!is_digit(*digits) || entry->field_count == MOST_FIELDS) {
            *pattern++ = (char)(take_half_day(entry, text) ? 'A' : *text == '\t' ? ' ' : *text);
            text++;
            continue;
        }
        field *number = &entry->fields[entry->field_count++];
        *number = (field){digits, .digits = (int)strspn(digits, IO_DIGITS)};
        number->decimals = count_decimals(entry, number);
        for (; text < digits; text++)
            number->hyphens = *text == ' ' ? 0 : number->hyphens + (*text == '-');
        text += number->digits + (number->decimals ? number->decimals + 1 : 0);
        *pattern++ = '\t';
    }
    io_append(entry->pattern, room, "%s", extension);
    return TL_OK;
}

void image_free(image *entry) {
    free(entry->name);
}

/* Sets a bit for each field that has a negative word. `to` may be `from`. */
static unsigned drop_signs(const char *from, char *to) {
    unsigned negative = 0;
    char *const start = to;
    for (int index = 0; *from; *to++ = *from++) {
        if (*from != '\t')
            continue;
        char *word = to;
        while (word > start && is_letter(word[-1]))
            word--;
        const token before = {word, (int)(to - word), false};
        const bool is_negative = token_is(before, word > start ? "m n neg minus" : "m neg minus");
        negative |= (unsigned)is_negative << index++;
        to = is_negative || token_is(before, "p pos plus") ? word : to;
    }
    *to = 0;
    return negative;
}

bool pattern_without_signs(const image *entry, char *pattern) {
    return drop_signs(entry->pattern, pattern);
}

void image_take_signs(image *entry) {
    const unsigned negative = drop_signs(entry->pattern, entry->pattern);
    for (int i = 0; i < entry->field_count; i++)
        entry->fields[i].hyphens += (int)(negative >> i & 1);
}

bool lacks_only_number(const image *lone, const image *numbered, const field *number) {
    const char *start = number->text, *end = start + number->digits;
    int same = 0;
    while (numbered->name + same < start && lone->name + same < lone->end &&
           lone->name[same] == numbered->name[same])
        same++;
    const size_t between = strspn(numbered->name + same, "_-. (@#xX");
    return numbered->name + same + between >= start &&
           strcasecmp(lone->name + same, end + (*end == ')')) == 0;
}

static bool fits_pattern(const char *dataset, size_t length, const char *ending, const char *name) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%.*s%s", (int)length, dataset, ending);
    for (char *mark = pattern; (mark = strchr(mark, '#'));)
        *mark = '*';
    return fnmatch(pattern, name, FNM_PATHNAME) == 0;
}

int dataset_fit(const char *dataset, const char *name) {
    const size_t length = dataset ? strlen(dataset) : 0;
    if (!length)
        return 0;
    if (strncmp(name, dataset, length) == 0)
        return is_digit(dataset[length - 1]) && is_digit(name[length]) ? 1 : 2;
    return fits_pattern(dataset, length, "*", name) ? 2 : 0;
}

int marked_field(const char *dataset, const image *entry) {
    if (!dataset || !strchr(dataset, '#') || strncmp(entry->name, dataset, strlen(dataset)) == 0)
        return -1;
    for (int i = 0; i < entry->field_count; i++)
        for (int sign = 0; sign <= (entry->fields[i].hyphens > 0); sign++) {
            char before[PATH_MAX];
            snprintf(before, sizeof before, "%.*s",
                     (int)(entry->fields[i].text - entry->name) - sign, entry->name);
            if (fits_pattern(dataset, strcspn(dataset, "#"), "", before))
                return i;
        }
    return -1;
}
