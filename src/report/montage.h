/* A montage: labeled images side by side in one gray picture. */
#ifndef TL_REPORT_MONTAGE_H
#define TL_REPORT_MONTAGE_H

#include "io/sink.h"

enum { LARGEST_PANEL = 1024 }; /* of trials, which show the middle of a larger image */

typedef struct montage_panel {
    float *values; /* [rows][columns] */
    int64_t rows, columns;
    double stretch; /* a row's height over a column's width; 0 is 1 */
    char label[64]; /* letters, digits, and . , : = + - */
    bool is_marked; /* by an inverted label */
} montage_panel;

typedef struct montage {
    int64_t panels, across, size, lines;
    int64_t dot, cell_width, cell_height, width, height; /* in pixels */
    double window[2];                                    /* black and white */
    unsigned char *picture;                              /* [height][width], the caller's to free */
} montage;

/* For so many panels of up to these columns and lines, with labels of up to so many letters. With
 * `across` at 0, they fill a square. The caller then gives it a zeroed picture. */
montage montage_lay_out(int64_t panels, int64_t across, int64_t size, int64_t lines,
                        int64_t letters);

/* The same for panels that are all at hand, with the picture. */
tl_status montage_open(montage *page, const montage_panel *panels, int64_t count, int64_t across,
                       tl_error *error);

/* One window for these panels, as a picture of `spec` would choose it. */
tl_status montage_choose_window(montage *page, const montage_panel *panels, int64_t count,
                                const io_output_spec *spec, tl_error *error);

void montage_draw(const montage *page, int64_t place, const montage_panel *panel);

/* Writes the picture with the metadata and the file's options of `spec`. The caller then commits
 * `*output`, and closes it also after a failure. */
tl_status montage_write(const montage *page, const char *path, const io_output_spec *spec,
                        io_output **output, tl_error *error);

#endif
