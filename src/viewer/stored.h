/* Planes of an array that is stored already, in a file of any size or on the host. A pixel of a
 * binned window is the sample in its middle. */
#ifndef TL_VIEWER_STORED_H
#define TL_VIEWER_STORED_H

#include "viewer/window.h"
#include <tomolith/file.h>

typedef struct stored_array {
    tl_file *file; /* it is owned; NULL for `values` */
    tl_array values;
    int64_t shape[3];
    double spacing_mm[3];
    bool is_complex; /* the planes then show magnitudes */

    /* A plane across the rows takes a pass over the file, so its neighbors are kept too. */
    window kept;
    int64_t first_kept, kept_count;
    float *kept_planes;
} stored_array;

stored_array stored_from_file(tl_file *file);
stored_array stored_from_memory(const tl_array *values, const double spacing_mm[3]);
void stored_close(stored_array *array);

/* A window with the shape and the spacing of the planes across an axis of any volume. */
window planes_across(int axis, const int64_t shape[3], const double spacing_mm[3]);

tl_status stored_read(stored_array *array, int axis, const window *part, float *pixels,
                      const tl_call *call, tl_error *error);

#endif
