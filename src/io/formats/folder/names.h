/* Splitting the name of an image into words and numbers. */
#ifndef TL_IO_FOLDER_NAMES_H
#define TL_IO_FOLDER_NAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <tomolith/status.h>

enum { MOST_FIELDS = 16 };

/* A run of letters, or of digits. A capital after a small letter starts another word. */
typedef struct token {
    const char *text;
    int length;
    bool is_number;
} token;

/* A number in a name. Only the whole series shows whether its hyphen is a sign, and whether the
 * digits after a point, a comma or a 'p' are decimals. */
typedef struct field {
    const char *text; /* the first digit */
    int digits, decimals, hyphens;
    int added; /* turns an hour before AM or PM into one of 24 */
} field;

typedef struct image {
    char *name;             /* from the folder that was named, so it may start with a sub-folder */
    const char *base, *end; /* in the name: after the sub-folder, and the extension's dot */
    char *pattern; /* the name with a tab for each field, which all files of a series share */
    field fields[MOST_FIELDS];
    int field_count;
    int64_t bytes;
    int asked; /* how well --dataset fits it; 0 for not at all */
} image;

static inline bool is_in_sub_folder(const image *entry) {
    return entry->base > entry->name;
}

/* `name` has an extension, for which the pattern gets `extension`. The caller calls image_free(),
 * also after a failure. */
tl_status image_split(const char *name, const char *extension, image *entry, tl_error *error);
void image_free(image *entry);

/* Writes the pattern without the words that may be signs, as in m30 and p30, and says whether one
 * is negative. `pattern` has room for the image's own. */
bool pattern_without_signs(const image *entry, char *pattern);

/* Makes those words the signs of their fields. */
void image_take_signs(image *entry);

/* Whether `lone` is the name of `numbered` without the field, as a.tif is of a_X2.tif. */
bool lacks_only_number(const image *lone, const image *numbered, const field *number);

/* Moves `*at`, which starts as all zeros, to the name's next token. False after the last. */
bool next_token(const image *entry, token *at);

#define EACH_TOKEN(at, entry) for (token at = {0}; next_token(entry, &(at));)

bool same_token(token one, token other);

/* Whether the token is one of `words`, which are separated by spaces. */
bool token_is(token word, const char *words);

/* It is exact up to 19 digits, as in a count of nanoseconds. */
long double digits_value(const char *text, int digits);

/* 2 if the name starts with `dataset`, or fits it as a pattern with '*', '?' and '#'; 1 if that
 * start ends inside a number; else 0. */
int dataset_fit(const char *dataset, const char *name);

/* The field for which the pattern's first '#' stands, or -1. */
int marked_field(const char *dataset, const image *entry);

#endif
