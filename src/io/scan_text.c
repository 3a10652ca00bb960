/* A scan's numbers as strings keyed by flag name. */
#include "io/scan_text.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "io/text/words.h"
#include <stddef.h>
#include <string.h>
#include <strings.h>
#include <tomolith/ct.h>

#define SPOT_KEY "spot-shifts"

typedef enum key_kind { CHOICE, NUMBER, POSITIVE, PITCHES, SPAN } key_kind;

typedef struct scan_key {
    const char *name;
    key_kind kind;
    size_t offset, second; /* in io_scan; PITCHES and SPAN have two numbers */
    const char *choices;   /* in the order of their enum, between bars */
} scan_key;

#define AT(member) .offset = offsetof(io_scan, member)
#define AND(member) .second = offsetof(io_scan, member)
static const scan_key keys[] = {
    {"geometry", CHOICE, AT(trajectory.beam), .choices = "parallel|fan|cone"},
    {"pixel", PITCHES, AT(detector.pitch_mm), AND(detector.row_pitch_mm)},
    {"detector", CHOICE, AT(detector.shape), .choices = "flat|curved"},
    {"source-axis", POSITIVE, AT(trajectory.source_axis_mm)},
    {"source-detector", POSITIVE, AT(trajectory.source_detector_mm)},
    {"center-row", NUMBER, AT(detector.center_row)},
    {"detector-tilt", NUMBER, AT(detector.tilt_deg)},
    {"detector-yaw", NUMBER, AT(detector.yaw_deg)},
    {"helix", NUMBER, AT(trajectory.helix_mm)},
    {"laminography", NUMBER, AT(trajectory.laminography_deg)},
    {"center", NUMBER, AT(detector.center_column)},
    {"lean", NUMBER, AT(detector.lean_deg)},
    {"angles", SPAN, AT(trajectory.start_deg), AND(trajectory.stop_deg)},
    {"layout", CHOICE, AT(layout), .choices = "projections|sinograms"},
    {"energy", POSITIVE, AT(energy_kev)},
    {"distance", POSITIVE, AT(distance_mm)}};

/* The word of that index and its length; a length of 0 past the last. */
static const char *choice_at(const char *choices, int index, size_t *length) {
    for (; index > 0 && *choices; index--) {
        choices += strcspn(choices, "|");
        choices += *choices != 0;
    }
    *length = strcspn(choices, "|");
    return choices;
}

static json_t *text_of(const scan_key *key, const char *scan, int digits) {
    if (key->kind == CHOICE) {
        size_t length;
        const int choice = *(const int *)(scan + key->offset);
        const char *word = choice_at(key->choices, choice, &length);
        return choice == IO_UNSTATED ? NULL : json_stringn(word, length);
    }
    const double first = *(const double *)(scan + key->offset);
    const double second = key->second ? *(const double *)(scan + key->second) : NAN;
    if (isnan(first) || isnan(second))
        return isnan(first) ? NULL : json_sprintf("%.*g", digits, first);
    /* A stored pair has decimal points, so that its comma cannot be taken for one. */
    return json_sprintf(key->kind == SPAN           ? "%.*g:%.*g"
                        : digits == IO_EXACT_DIGITS ? "%#.*g,%#.*g"
                                                    : "%.*g,%.*g",
                        digits, first, digits, second);
}

static json_t *text_of_cycle(const io_trajectory *views, int digits) {
    char text[IO_LONGEST_SPOT_CYCLE * TL_CT_SPOT_VALUES * 32] = "";
    for (int64_t i = 0; i < TL_CT_SPOT_VALUES * views->spot_count; i++)
        io_append(text, sizeof text, "%s%.*g",
                  !i                      ? ""
                  : i % TL_CT_SPOT_VALUES ? ","
                                          : "/",
                  digits, views->spot_shifts_mm[i]);
    return json_string(text);
}

json_t *io_scan_text(const io_scan *scan, int digits) {
    json_t *stated = json_object();
    for (int i = 0; i < TL_COUNT(keys); i++) {
        json_t *text = text_of(&keys[i], (const char *)scan, digits);
        if (text)
            json_object_set_new(stated, keys[i].name, text);
    }
    if (scan->trajectory.spot_shifts_mm && scan->trajectory.spot_count <= IO_LONGEST_SPOT_CYCLE)
        json_object_set_new(stated, SPOT_KEY, text_of_cycle(&scan->trajectory, digits));
    return stated;
}

bool io_is_spot_cycle(const char *text) {
    return !text[strspn(text, "0123456789+-.eE,;/ ")] && text[strcspn(text, "0123456789")];
}

tl_status io_parse_spot_cycle(const char *name, const char *text, double **shifts_mm,
                              int64_t *count, tl_error *error) {
    const int most = IO_LONGEST_SPOT_CYCLE * TL_CT_SPOT_VALUES;
    TL_TRY(TL_NEW(*shifts_mm, most, "the focal spot's shifts", error));
    const char *next = text;
    for (int i = 0; i < most; i++) {
        char *end;
        const bool is_last = (i + 1) % TL_CT_SPOT_VALUES == 0;
        (*shifts_mm)[i] = strtod(next, &end);
        if (end == next || !isfinite((*shifts_mm)[i]))
            break;
        end += strspn(end, " ");
        *count = (i + 1) / TL_CT_SPOT_VALUES;
        if (!*end && is_last)
            return TL_OK;
        if (!*end || !strchr(is_last ? "/;," : ",", *end))
            break;
        next = end + 1;
    }
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%.500s: '%.200s' is no cycle of up to %d shifts of the focal spot; each has "
                   "three numbers, as in 0,0,0.3/0,0,-0.3",
                   name, text, IO_LONGEST_SPOT_CYCLE);
}

static bool parse_choice(const scan_key *key, const char *text, int *choice) {
    for (int index = 0;; index++) {
        size_t length;
        const char *word = choice_at(key->choices, index, &length);
        if (!length)
            return false;
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) {
            *choice = index;
            return true;
        }
    }
}

static bool parse_number(const scan_key *key, const char *text, size_t length, double *value) {
    char part[64];
    return snprintf(part, sizeof part, "%.*s", (int)length, text) < (int)sizeof part &&
           io_parse_number(part, key->name, value, NULL) == TL_OK &&
           (*value > 0 || key->kind == NUMBER || key->kind == SPAN);
}

static bool parse_key(const scan_key *key, const char *text, char *scan) {
    if (key->kind == CHOICE)
        return parse_choice(key, text, (int *)(scan + key->offset));
    const size_t length = strcspn(text, key->kind == SPAN ? ":" : key->kind == PITCHES ? "," : "");
    const char *rest = text + length;
    double first, second = NAN;
    if (!parse_number(key, text, length, &first) ||
        (*rest ? !parse_number(key, rest + 1, strlen(rest + 1), &second) : key->kind == SPAN))
        return false;
    *(double *)(scan + key->offset) = first;
    if (key->second)
        *(double *)(scan + key->second) = second;
    return true;
}

tl_status io_scan_parse(const char *path, const json_t *stored, io_scan *scan, tl_error *error) {
    static const char *const forms[] = {[NUMBER] = "a number",
                                        [POSITIVE] = "a number above 0",
                                        [PITCHES] = "one or two numbers above 0",
                                        [SPAN] = "START:STOP"};
    for (const scan_key *key = keys; key < keys + TL_COUNT(keys); key++) {
        const char *text = json_string_value(json_object_get(stored, key->name));
        if (text && !parse_key(key, text, (char *)scan))
            return TL_FAIL(error, TL_ERROR_DATA, "in %.700s, %s is '%.200s', but must be %s", path,
                           key->name, text, key->kind == CHOICE ? key->choices : forms[key->kind]);
    }
    io_trajectory *views = &scan->trajectory;
    const char *cycle = json_string_value(json_object_get(stored, SPOT_KEY));
    return cycle && !views->spot_shifts_mm
               ? io_parse_spot_cycle(path, cycle, &views->spot_shifts_mm, &views->spot_count, error)
               : TL_OK;
}
