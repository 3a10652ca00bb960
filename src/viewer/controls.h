/* The flags that the page may change, from the table of options. */
#ifndef TL_VIEWER_CONTROLS_H
#define TL_VIEWER_CONTROLS_H

#include "viewer/subject.h"

/* How the page shows and writes a value: "switch", "choice", "numbers" or "text". */
const char *controls_kind(const option_row *row);

/* A new array with an object for each such flag, in the order of the help. */
json_t *controls_describe(const subject *shown);

/* A new object: the subject's flags, with the page's `changes`, in which null takes a flag back. It
 * fails for a flag that the page may not change, and for a value that could name a file. */
tl_status controls_merge(const subject *shown, json_t *changes, json_t **flags, tl_error *error);

#endif
