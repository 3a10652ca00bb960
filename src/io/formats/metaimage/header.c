/* Reading the keys of a MetaImage, and listing the files that it names. */
#include "io/formats/metaimage/header.h"
#include "io/paths.h"
#include "io/text/words.h"
#include <ctype.h>
#include <limits.h>

enum { MOST_HEADER_MIB = 4, MOST_FILES = 1 << 16, KEY_BYTES = 64, MOST_DIGITS = 16 };

#define SPACES " \t"

const char *meta_text(const meta_header *header, const char *keys) {
    const char *value = NULL;
    for (size_t length; *keys && !value; keys += length + (keys[length] != 0)) {
        char key[KEY_BYTES] = "";
        length = strcspn(keys, " ");
        for (size_t i = 0; i < length && i + 1 < sizeof key; i++)
            key[i] = (char)tolower((unsigned char)keys[i]);
        value = json_string_value(json_object_get(header->values, key));
    }
    return value;
}

bool meta_is_true(const meta_header *header, const char *keys) {
    const char *text = meta_text(header, keys);
    return text && *text && strchr("Tt1", *text);
}

tl_status meta_numbers(const meta_header *header, const char *keys, int count, double *values,
                       tl_error *error) {
    const char *all = meta_text(header, keys), *text = all;
    const int key_length = (int)strcspn(keys, " ");
    int found = 0;
    for (; text && *text && found < count; found++) {
        char word[KEY_BYTES], what[400];
        const size_t length = strcspn(text, SPACES);
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        snprintf(what, sizeof what, "%.300s: %.*s", header->path, key_length, keys);
        if (io_parse_number(word, what, &values[found], error) != TL_OK)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s has '%s', which is not one plain number; write numbers such as "
                           "12.5, with spaces between them",
                           what, word);
        text += length + strspn(text + length, SPACES);
    }
    if (!all || (found == count && !*text))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA, "%.700s: %.*s is '%.100s', but needs %d number(s)",
                   header->path, key_length, keys, all, count);
}

static tl_status add_name(meta_header *header, const char *name, tl_error *error) {
    char path[PATH_MAX] = "";
    if (json_array_size(header->names) == MOST_FILES)
        return TL_FAIL(error, TL_ERROR_DATA, "%s names more than %d files; save it as one",
                       header->path, MOST_FILES);
    io_append(path, sizeof path, "%.*s%s", *name == '/' ? 0 : io_folder_length(header->path),
              header->path, name);
    json_array_append_new(header->names, json_string_nocheck(path));
    return TL_OK;
}

/* As in "slice%03d.raw 1 60 1": a name, and its first number, last number and step. */
static tl_status add_numbered(meta_header *header, const char *pattern, tl_error *error) {
    const char *mark = strchr(pattern, '%');
    char *end, *rest;
    const long width = strtol(mark + 1, &end, 10);
    const int tail = (int)strcspn(end, SPACES);
    const long first = strtol(end + tail, &rest, 10), last = strtol(rest, &rest, 10),
               step = *rest ? strtol(rest, &rest, 10) : 1;
    if (*end != 'd' || width < 0 || width > MOST_DIGITS || !end[tail] || *rest || first < 0 ||
        last < first || last > INT_MAX || step < 1 || step > INT_MAX)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.700s: ElementDataFile is '%.100s'; write a series of files as in "
                       "'slice%%03d.raw 1 60 1'",
                       header->path, pattern);
    for (long number = first; number <= last; number += step) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, mark[1] == '0' ? "%.*s%0*ld%.*s" : "%.*s%*ld%.*s",
                 (int)(mark - pattern), pattern, (int)width, number, tail - 1, end + 1);
        TL_TRY(add_name(header, name, error));
    }
    return TL_OK;
}

static tl_status list_names(meta_header *header, const char *value, char *rest, tl_error *error) {
    const char *mark = strchr(value, '%');
    if (strcasecmp(value, "LOCAL") == 0)
        return TL_OK;
    if (mark && mark[1 + strspn(mark + 1, IO_DIGITS)] == 'd' && strpbrk(mark, SPACES))
        return add_numbered(header, value, error);
    if (strcspn(value, SPACES) != 4 || strncasecmp(value, "LIST", 4) != 0)
        return add_name(header, value, error);
    for (char *line; (line = io_next_line(&rest));)
        if (*(line = io_trim(line)))
            TL_TRY(add_name(header, line, error));
    return json_array_size(header->names)
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_DATA, "%s has an empty LIST" IO_COPY_AGAIN, header->path);
}

static tl_status parse(char *text, meta_header *header, tl_error *error) {
    char *rest = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    for (char *line; (line = io_next_line(&rest));) {
        char *value = strpbrk(line, "=:");
        if (!value)
            continue;
        *value++ = 0;
        char *key = io_trim(line);
        for (char *letter = key; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        value = io_trim(value);
        json_object_set_new_nocheck(header->values, key, json_string_nocheck(value));
        header->data_offset = rest - text;
        if (strcmp(key, "elementdatafile") == 0 && *value)
            return list_names(header, value, rest, error);
    }
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s has no line 'ElementDataFile = ...' in its first %d MiB, so it is no "
                   "MetaImage, is damaged or is UTF-16 text" IO_COPY_AGAIN,
                   header->path, MOST_HEADER_MIB);
}

tl_status meta_header_read(const io_source *source, meta_header *header, tl_error *error) {
    const int64_t length = tl_min(source->size, MOST_HEADER_MIB * TL_MIB);
    tl_status status;
    char *text;
    *header = (meta_header){source->path, json_object(), 0, json_array()};
    TL_STEP(TL_NEW(text, length + 1, source->path, error));
    TL_STEP(io_read_at(source->descriptor, source->path, 0, length, text, error));
    status = parse(text, header, error);
done:
    free(text);
    return status;
}

void meta_header_free(meta_header *header) {
    json_decref(header->values);
    json_decref(header->names);
}
