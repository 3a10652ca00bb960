/* A scan's numbers as strings keyed by flag name. Tomolith's metadata stores this form, and
 * `tomolith info` shows it. */
#ifndef TL_IO_SCAN_TEXT_H
#define TL_IO_SCAN_TEXT_H

#include "io/scan.h"
#include <jansson.h>
#include <tomolith/status.h>

/* Significant digits: enough for people, and enough to read the same number back. */
enum { IO_SHOWN_DIGITS = 15, IO_EXACT_DIGITS = 17 };

/* A new object of what is stated, without the lists and without what only scanners state. */
json_t *io_scan_text(const io_scan *scan, int digits);

/* Sets what the strings in `stored` state. The error names `path` and the damaged key. */
tl_status io_scan_parse(const char *path, const json_t *stored, io_scan *scan, tl_error *error);

/* A cycle of a focal spot's shifts is written as "0,0,0.3/0,0,-0.3". Text that has only such
 * characters is meant as one. The caller frees `*shifts_mm`, also after a failure. */
bool io_is_spot_cycle(const char *text);
tl_status io_parse_spot_cycle(const char *name, const char *text, double **shifts_mm,
                              int64_t *count, tl_error *error);

#endif
