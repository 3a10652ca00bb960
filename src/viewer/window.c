/* Choosing the bins and the pixels of a window. */
#include "viewer/window.h"
#include "core/sizes.h"
#include <math.h>

static const int64_t MOST_PIXELS = (int64_t)4096 * 4096;

/* A pixel of the image may cover this many of the screen's before a finer image is made. */
static const double COARSEST = 1.5;

/* `absent` stands in for what is no number. */
static double clamped(const json_t *number, double absent, double low, double high) {
    return fmin(fmax(json_is_number(number) ? json_number_value(number) : absent, low), high);
}

static int64_t pixels_along(const window *part, int axis) {
    return tl_max(part->shape[1 + axis] / part->bin[axis], 1);
}

/* Where the plane's first pixel begins, in samples. */
static double margin(const window *part, int axis) {
    return (double)(part->shape[1 + axis] - pixels_along(part, axis) * part->bin[axis]) / 2;
}

tl_status window_place(window *part, const json_t *asked, bool has_one_bin, tl_error *error) {
    const json_t *box = json_object_get(asked, "box"), *screen = json_object_get(asked, "screen");
    const double planes = (double)part->shape[0];
    double low[2], high[2];
    part->index = (int64_t)clamped(json_object_get(asked, "index"), planes / 2, 0, planes - 1);
    for (int axis = 0; axis < 2; axis++) {
        const double samples = (double)part->shape[1 + axis];
        low[axis] = clamped(json_array_get(box, axis), 0, 0, samples - 1);
        high[axis] = clamped(json_array_get(box, 2 + axis), samples, low[axis] + 1, samples);
        const double span = high[axis] - low[axis],
                     shown = clamped(json_array_get(screen, axis), span, 1, span);
        part->bin[axis] = (int64_t)exp2(floor(log2(fmin(COARSEST * span / shown, span))));
    }
    if (has_one_bin)
        part->bin[0] = part->bin[1] = tl_min(part->bin[0], part->bin[1]);
    for (int axis = 0; axis < 2; axis++) {
        const double bin = (double)part->bin[axis], start = margin(part, axis);
        const int64_t pixels = pixels_along(part, axis);
        part->first[axis] = tl_min((int64_t)((low[axis] - start) / bin), pixels - 1);
        part->count[axis] = tl_max(
            tl_min((int64_t)ceil((high[axis] - start) / bin), pixels) - part->first[axis], 1);
    }
    return tl_times(part->count[0], part->count[1]) <= MOST_PIXELS
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_ARGUMENT, "a picture may have up to 4096 x 4096 pixels");
}

static double edge(const window *part, int axis) {
    return margin(part, axis) + (double)(part->first[axis] * part->bin[axis]);
}

int64_t window_first_sample(const window *part, int axis) {
    return (int64_t)(edge(part, axis) + (double)part->bin[axis] / 2);
}

json_t *window_describe(const window *part) {
    return json_pack("{s[III] sI s[II] s[II] s[ff] s[ff]}", "shape", (json_int_t)part->shape[0],
                     (json_int_t)part->shape[1], (json_int_t)part->shape[2], "index",
                     (json_int_t)part->index, "bin", (json_int_t)part->bin[0],
                     (json_int_t)part->bin[1], "count", (json_int_t)part->count[0],
                     (json_int_t)part->count[1], "corner", edge(part, 0), edge(part, 1), "spacing",
                     part->spacing_mm[0], part->spacing_mm[1]);
}
