/* The part of a plane that a request asks for, at the resolution of the screen. Each pair is for
 * rows, and then for columns. */
#ifndef TL_VIEWER_WINDOW_H
#define TL_VIEWER_WINDOW_H

#include <jansson.h>
#include <stdbool.h>
#include <tomolith/array.h>

typedef struct window {
    int64_t shape[3]; /* the number of planes of this kind, and the size of each */
    int64_t index;    /* of the plane */
    /* An axis of n samples has n / bin pixels, rounded down, which lie about its middle. */
    int64_t bin[2], first[2], count[2];
    double spacing_mm[2]; /* of the samples; 0 where unknown */
} window;

/* Fills in a window that has its shape, from the members of a request: "index" (default: the
 * middle), "box" as top, left, bottom and right in samples (default: all), and "screen", the pixels
 * that the box is shown on (default: one for each sample). All are clamped to the plane. */
tl_status window_place(window *part, const json_t *asked, bool has_one_bin, tl_error *error);

/* The sample in the middle of the window's first pixel. */
int64_t window_first_sample(const window *part, int axis);

/* A new object that tells the page where the pixels lie. */
json_t *window_describe(const window *part);

#endif
