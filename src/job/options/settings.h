/* The typed value of every option, and where each came from. */
#ifndef TL_JOB_SETTINGS_H
#define TL_JOB_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Unset is NaN for a double, UNSET for an integer or a choice, NULL for text, and a count of 0. */
enum { UNSET = -1 };

typedef enum setting_origin {
    ORIGIN_NONE,
    ORIGIN_DEFAULT,
    ORIGIN_STATED, /* by the source */
    ORIGIN_GIVEN,  /* by a flag or a config file */
    ORIGIN_FOUND   /* from the data or by timing, once for all ranks and resumed runs */
} setting_origin;

typedef struct number_list {
    int count;
    double values[6];
} number_list;

enum { MOST_TEXTS = 64 };

typedef struct text_list {
    int count;
    const char *texts[MOST_TEXTS];
} text_list;

/* From `first` to before `end`; an unset end is the end of the data. */
typedef struct index_range {
    int64_t first, end, step;
} index_range;

/* Numbers, or else a word or a file's name. */
typedef struct numbers_or_text {
    number_list numbers;
    const char *text;
} numbers_or_text;

typedef struct device_setting {
    int choice; /* tl_device_choice */
    int index;
    bool has_index; /* without one, each rank takes a GPU of its own */
} device_setting;

/* The type of a field, for each option_kind. */
typedef bool SWITCH_field;
typedef const char *TEXT_field;
typedef text_list TEXTS_field;
typedef int CHOICE_field;
typedef int64_t COUNT_field, BYTES_field;
typedef double NUMBER_field, NUMBER_OR_AUTO_field, POSITIVE_field;
typedef number_list NUMBERS_field, TERMS_OR_AUTO_field, LENGTHS_field, EXTENTS_field, SIDES_field;
typedef index_range RANGE_field;
typedef device_setting DEVICE_field;
typedef numbers_or_text LEVEL_field, LEVEL_OR_AUTO_field, LEVEL_OR_FILE_field, SPAN_field,
    SPAN_OR_FILE_field, TERMS_OR_FILE_field;

typedef struct settings {
#define OPTION(commands, name, kind, field, ...) kind##_field field;
#define ALSO(...)
#define SECTION(...)
#include "job/options/table.h"

    struct {
#define OPTION(commands, name, kind, field, ...) setting_origin field;
#define ALSO(...)
#define SECTION(...)
#include "job/options/table.h"
    } origin;
} settings;

#define IS_SET(set, field) ((set)->origin.field != ORIGIN_NONE)
#define IS_GIVEN(set, field) ((set)->origin.field == ORIGIN_GIVEN)
#define IS_AUTO(set, field)                                              \
    (IS_GIVEN(set, field) && isnan((set)->field)) /* of a NUMBER_OR_AUTO \
                                                   */

/* Sets a field and its origin. */
#define SETTLE(set, field, from, ...) \
    ((void)((set)->field = (__VA_ARGS__), (set)->origin.field = (from)))

/* Sets a field that has no value yet. */
#define DEFAULT_TO(set, field, ...) \
    (IS_SET(set, field) ? (void)0 : SETTLE(set, field, ORIGIN_DEFAULT, __VA_ARGS__))

/* Sets a field to what the source states, unless the user has given it. */
#define STATE(set, field, ...) \
    (IS_GIVEN(set, field) ? (void)0 : SETTLE(set, field, ORIGIN_STATED, __VA_ARGS__))

/* Replaces a value by what it comes to, such as "auto" by a device, and keeps its origin. */
#define REFINE(set, field, ...) \
    SETTLE(set, field, IS_SET(set, field) ? (set)->origin.field : ORIGIN_DEFAULT, __VA_ARGS__)

enum { VALUES_COUNTS, VALUES_TRANSMISSION, VALUES_ATTENUATION };
enum { ORDER_LITTLE, ORDER_BIG };
enum {
    METHOD_FBP,
    METHOD_SIRT,
    METHOD_SART,
    METHOD_CGLS,
    METHOD_MLEM,
    METHOD_TV,
    METHOD_FOURIER,
    METHOD_MBIR,
    METHOD_HIERARCHICAL
};
enum { PREVIEW_ONE, PREVIEW_THREE };
enum { WEIGHTING_EQUAL, WEIGHTING_COUNTS };
enum { FLATS_MEAN, FLATS_INTERPOLATE };
enum { CONVENTIONS_AUTO, CONVENTIONS_STATED };
enum { START_ZERO, START_FBP };
enum { SUPPORT_FIELD, SUPPORT_VOLUME };
enum { PHANTOM_SHEPP_LOGAN, PHANTOM_DISC, PHANTOM_BALLS };

enum { SAMPLE_LAYERS, SAMPLE_MIRRORS, SAMPLE_FLOW };
enum { SIGN_AUTO, SIGN_PLUS, SIGN_MINUS };
enum { OUTPUT_DB, OUTPUT_LINEAR, OUTPUT_COMPLEX, OUTPUT_RAW, OUTPUT_GRAY, OUTPUT_RGBA };
enum { EN_FACE_MEAN, EN_FACE_MAX, EN_FACE_SURFACE };
enum { TYPE_PACKED_12 = 10 }; /* follows the tl_type values */

static inline bool terms_are_auto(const number_list *terms) {
    return terms->count == 1;
}

static inline number_list sides_of(int64_t columns, int64_t lines) {
    return (number_list){2, {(double)columns, (double)lines}};
}

static inline numbers_or_text one_number(double value) {
    return (numbers_or_text){.numbers = {1, {value}}};
}

static inline numbers_or_text two_numbers(double first, double second) {
    return (numbers_or_text){.numbers = {2, {first, second}}};
}

#endif
