/* The keys of a scanner's parameter file. Its other lines, and text in any code page, do no harm.
 */
#include "io/formats/common/scanner.h"
#include "io/text/ini.h"
#include "io/text/words.h"
#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <tomolith/ct.h>
#include <unistd.h>

static const io_text_limit TEXT_LIMIT = {16, "it is no scanner's parameter file"};
enum { KEY_TEXT = 256 };

static void spell(const char *section, const char *key, char spelled[KEY_TEXT]) {
    snprintf(spelled, KEY_TEXT, "%s%s%s", section, *section ? "::" : "", key);
    char *end = spelled;
    for (const char *letter = spelled; *letter; letter++)
        if (!isspace((unsigned char)*letter))
            *end++ = (char)tolower((unsigned char)*letter);
    *end = 0;
}

/* Gives inih the next line without its indentation. A long line is cut, as no key that matters is
 * so long. */
static char *next_line(char *buffer, int size, void *rest) {
    char *line = io_next_line(rest);
    if (line)
        snprintf(buffer, (size_t)size, "%.*s\n", size - 3, io_trim(line));
    return line ? buffer : NULL;
}

/* A key that has two different values keeps both, so that reading it as a number fails. */
int scanner_add_key(void *keys, const char *section, const char *key, const char *value) {
    char spelled[KEY_TEXT], both[2 * PATH_MAX] = "";
    spell(section, key, spelled);
    const char *earlier = io_text_of(keys, spelled);
    if (*earlier && strcmp(earlier, value) != 0)
        io_append(both, sizeof both, "%s' and also '", earlier);
    io_append(both, sizeof both, "%s", value);
    json_object_set_new_nocheck(keys, spelled, json_string_nocheck(both));
    return 1;
}

bool scanner_has_signature(const char *path, const char *signature) {
    char start[4096] = "";
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t length = pread(file, start, sizeof start - 1, 0);
    close(file);
    /* UTF-16 text is recognized too, so that its reader can say what is wrong with it. */
    if (memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0) {
        char *end = start;
        for (ssize_t i = 0; i < length; i++)
            if (start[i])
                *end++ = start[i];
        *end = 0;
    }
    return strcasestr(start, signature);
}

tl_status scanner_load_keys(const char *path, json_t *keys, tl_error *error) {
    char *text = NULL;
    const tl_status status = io_read_text(path, TEXT_LIMIT, &text, error);
    char *rest = text;
    if (status == TL_OK)
        io_parse_ini(next_line, (void *)&rest, scanner_add_key, keys);
    free(text);
    return status;
}

tl_status scanner_open(const io_source *source, io_file *file, const char *section,
                       tl_status (*interpret)(scanner_file *in, tl_error *error), tl_error *error) {
    scanner_file in = {source, file, json_object(), section, 1};
    tl_status status = scanner_load_keys(source->path, in.keys, error);
    if (status == TL_OK)
        status = interpret(&in, error);
    json_decref(in.keys);
    return status;
}

const char *scanner_text(const scanner_file *in, const char *key) {
    char spelled[KEY_TEXT];
    spell(strstr(key, "::") ? "" : in->section, key, spelled);
    return io_text_of(in->keys, spelled);
}

double scanner_number(const scanner_file *in, const char *key, double otherwise) {
    const char *text = scanner_text(in, key);
    double value;
    return !*text ? otherwise : io_scan_number(text, &value) && isfinite(value) ? value : NAN;
}

static const char *own_name(const char *key) {
    const char *colons = strstr(key, "::");
    return colons ? colons + 2 : key;
}

tl_status scanner_read(const scanner_file *in, const scanner_key *keys, int count,
                       tl_error *error) {
    for (const scanner_key *key = keys; key < keys + count; key++) {
        const char *text = scanner_text(in, key->name), *path = in->source->path;
        if (!*text && key->need == MAY_LACK)
            continue;
        const int section = (int)(own_name(key->name) - key->name) - 2;
        if (!*text)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.800s gives no '%s' under [%.*s]; it is cut short, or not a %s", path,
                           own_name(key->name), section > 0 ? section : KEY_TEXT,
                           section > 0 ? key->name : in->section, in->file->format);
        const double value = *key->value = scanner_number(in, key->name, NAN);
        const bool is_count = value >= 1 && value <= TL_CT_MAX_VIEWS && value == floor(value);
        const char *wanted = key->need == NEEDS_COUNT && !is_count ? "a count of up to 1048576"
                             : key->need == NEEDS_POSITIVE && !(value > 0) ? "a number above 0"
                             : isnan(value)                                ? "a number"
                                                                           : NULL;
        if (wanted)
            return TL_FAIL(error, TL_ERROR_DATA, "%.800s: %s is '%.80s', but must be %s", path,
                           own_name(key->name), text, wanted);
    }
    return TL_OK;
}

bool scanner_differs(const scanner_file *in, const char *key, const char *neutral) {
    const char *text = scanner_text(in, key);
    double value;
    return io_scan_number(neutral, &value) ? scanner_number(in, key, value) != value
                                           : *text && strcasecmp(text, neutral) != 0;
}

tl_status scanner_expect(const scanner_file *in, const scanner_limit *limits, int count,
                         tl_error *error) {
    const io_hints *hints = &in->source->hints;
    for (const scanner_limit *limit = limits; limit < limits + count; limit++) {
        if (hints->has_orbit || !scanner_differs(in, limit->key, limit->neutral))
            continue;
        tl_error refusal;
        tl_describe(&refusal, TL_ERROR_DATA,
                    "%.600s has %s=%.40s, %s; place the views with --helix or --vectors, or set "
                    "the key to %s if it does not apply",
                    in->source->path, own_name(limit->key), scanner_text(in, limit->key),
                    limit->reason, limit->neutral);
        if (!hints->takes_no_data)
            return TL_FAIL(error, TL_ERROR_DATA, "%s", refusal.message);
        io_say(in->file->warnings, "`tomolith ct` would stop: %s", refusal.message);
    }
    return TL_OK;
}

tl_status scanner_read_table(const char *path, int header_lines, io_table *table, tl_error *error) {
    tl_status status;
    char *text;
    TL_STEP(io_read_text(path, IO_TABLE_LIMIT, &text, error));
    char *rest = text;
    for (int line = 0; line < header_lines; line++)
        io_next_line(&rest);
    /* Blank lines in place of the header keep the numbers of the others, for messages. */
    const int blanks = (int)tl_min(header_lines, rest - text);
    status = io_parse_table(path, memset(rest - blanks, '\n', (size_t)blanks), false, table, error);
done:
    free(text);
    return status;
}
