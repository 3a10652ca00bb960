/* What the readers of scanners' own parameter files share: their keys, and finding the projections
 * that belong to them. */
#ifndef TL_IO_COMMON_SCANNER_H
#define TL_IO_COMMON_SCANNER_H

#include "io/format.h"
#include "io/text/table.h"
#include <limits.h>

typedef struct scanner_file {
    const io_source *source;
    io_file *file;
    json_t *keys;        /* strings by "section::key", in lower case and without blanks */
    const char *section; /* of the keys that are asked for */
    int64_t binning;     /* of the projections, once they have been matched */
} scanner_file;

/* Whether the first lines of a file hold the text, in any letter case. */
bool scanner_has_signature(const char *path, const char *signature);

/* Adds one key to an object. It has the form that inih calls. */
int scanner_add_key(void *keys, const char *section, const char *key, const char *value);

/* Adds the keys of another file to an object. */
tl_status scanner_load_keys(const char *path, json_t *keys, tl_error *error);

/* Reads the keys, and calls `interpret`. */
tl_status scanner_open(const io_source *source, io_file *file, const char *section,
                       tl_status (*interpret)(scanner_file *in, tl_error *error), tl_error *error);

/* A key is named as the vendor spells it, as "Section::Key" if it is in another section. These give
 * "" and `otherwise` where it is absent or empty, and NaN for what is no number. */
const char *scanner_text(const scanner_file *in, const char *key);
double scanner_number(const scanner_file *in, const char *key, double otherwise);

typedef enum scanner_need { NEEDS_NUMBER, NEEDS_POSITIVE, NEEDS_COUNT, MAY_LACK } scanner_need;

typedef struct scanner_key {
    const char *name;
    scanner_need need;
    double *value; /* unchanged if an optional key is absent */
} scanner_key;

tl_status scanner_read(const scanner_file *in, const scanner_key *keys, int count, tl_error *error);

/* Whether the key has a value other than `neutral`, which is a number or a word. */
bool scanner_differs(const scanner_file *in, const char *key, const char *neutral);

/* A key that bears on the geometry in a way that cannot be followed, unless it is `neutral`. */
typedef struct scanner_limit {
    const char *key, *neutral, *reason;
} scanner_limit;

/* Refuses the scan, unless the user has placed its views. One who only looks gets a warning. */
tl_status scanner_expect(const scanner_file *in, const scanner_limit *limits, int count,
                         tl_error *error);

/* The numbers of a table below so many lines of header. The caller frees its values, also after a
 * failure. */
tl_status scanner_read_table(const char *path, int header_lines, io_table *table, tl_error *error);

/* The file's name without its folder and extension. */
void scanner_stem(const scanner_file *in, char stem[NAME_MAX + 1]);

/* The path of `name`, which may be a relative Windows path, from the file's folder and in any
 * letter case. False if there is none. */
bool scanner_locate(const scanner_file *in, const char *name, char path[PATH_MAX]);

/* Of a folder's path on the scanner's computer, finds the longest tail that exists here. */
bool scanner_locate_folder(const scanner_file *in, const char *name, char path[PATH_MAX]);

enum { SCANNER_NAMES = 6 };

/* A scan as its file states it. */
typedef struct scanner_scan {
    double views, rows, columns;
    double joined_columns; /* the images may be this wide instead; 0 if not */
    double source_axis_mm, source_detector_mm, pitch_mm, row_pitch_mm;
    double center_row;     /* NaN for the middle */
    bool may_count_down;   /* that row was counted from the bottom, which the data may refute */
    double axis_offset_mm; /* at the detector */
    double start_deg, step_deg;
    double lean_deg, white_level; /* 0 if not stated */

    /* A projection's name is a prefix and a number of `digits` digits. If there are none, numbers
     * of any length are tried. The first folder and prefix that match are used. */
    const char *folders[SCANNER_NAMES];
    char prefixes[SCANNER_NAMES][NAME_MAX + 1];
    double digits;
} scanner_scan;

/* Opens the projections, and fills in the file's scan for their binning and spacing of views. If
 * the file has angles already, there must be one for each stated view, or one more. */
tl_status scanner_take_scan(scanner_file *in, const scanner_scan *stated, tl_error *error);

/* Its two steps. The first leaves `*stack` NULL if there are no projections, and the second takes
 * those that the file has. */
tl_status scanner_open_projections(const scanner_file *in, const scanner_scan *stated,
                                   json_t *numbers, io_stack **stack, tl_error *error);
tl_status scanner_match(scanner_file *in, const scanner_scan *stated, const json_t *numbers,
                        tl_error *error);

/* The whole factor by which the images are smaller than stated, or 0. */
int64_t scanner_binning(const io_stack *data, double rows, double columns);

/* Gives the file a stack that has only a shape. The second does so if the hints allow it. */
tl_status scanner_state_shape(const char *path, const int64_t shape[3], io_file *file,
                              tl_error *error);
tl_status scanner_lack_data(const scanner_file *in, const scanner_scan *stated, tl_error *error);

/* Fixes the axis where the scan's offset and lean put it, as no search will follow. */
void scanner_fix_axis(io_file *file);

/* The names in `folder` and their numbers, in order; both arrays stay empty if there are none. */
tl_status scanner_find_projections(const scanner_file *in, const scanner_scan *stated,
                                   char folder[PATH_MAX], json_t *names, json_t *numbers,
                                   tl_error *error);

/* As io_format.list_files, for projections whose names begin as that of the file. */
void scanner_list_files(const io_source *source, bool for_reading, json_t *paths);

#endif
