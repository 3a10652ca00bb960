/* The description of a CT scan. */
#include "io/scan.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

io_scan io_scan_unstated(void) {
    return (io_scan){
        .detector = {0, 0, IO_UNSTATED, NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        .trajectory = {IO_UNSTATED, NAN, NAN, NAN, NAN, .helix_mm = NAN, .laminography_deg = NAN},
        .layout = IO_UNSTATED,
        .energy_kev = NAN,
        .distance_mm = NAN,
        .white_level = NAN,
        .other_center_row = NAN};
}

void io_scan_free(io_scan *scan) {
    io_trajectory *views = &scan->trajectory;
    free(views->angles_rad);
    free(views->vectors);
    free(views->heights_mm);
    free(views->spot_shifts_mm);
    views->angles_rad = views->vectors = views->heights_mm = views->spot_shifts_mm = NULL;
    views->angle_count = views->vector_views = views->height_count = views->spot_count = 0;
}

double io_rounded(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}
