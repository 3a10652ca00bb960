/* A montage: slices side by side in one gray picture, each labeled with a number. */
#ifndef TL_REPORT_MONTAGE_H
#define TL_REPORT_MONTAGE_H

#include "core/error.h"
#include <stdint.h>

typedef struct montage {
    int64_t panels, across, size, lines;
    int64_t dot, cell_width, cell_height, width, height; /* in pixels */
    float black, span;                                   /* the gray window of all panels */
    unsigned char *picture;                              /* [height][width], the caller's */
} montage;

/* For so many slices of these columns and lines. The caller then gives it a zeroed picture. */
montage montage_lay_out(int64_t panels, int64_t size, int64_t lines);

/* Leaves out the darkest and the brightest 0.2% of a slice. */
tl_status montage_choose_window(montage *page, const float *slice, tl_error *error);

/* The label of the middle panel is drawn inverted. */
void montage_draw(const montage *page, int64_t panel, const float *slice, double label);

#endif
