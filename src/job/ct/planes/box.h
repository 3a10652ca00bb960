/* The pixels of a plane, as a box in a binned array of three axes. */
#ifndef TL_JOB_PLANE_BOX_H
#define TL_JOB_PLANE_BOX_H

#include <tomolith/job.h>

typedef struct plane_box {
    int cut;     /* the axis along which the box is one pixel thick */
    int64_t bin; /* as it was asked for */
    /* By axis: the elements in a pixel, and the box in pixels. */
    int64_t bins[3], first[3], count[3];
    tl_array image;  /* the caller's */
    tl_array pixels; /* the same, with three axes */
} plane_box;

/* For an array with these extents. Fails unless the plane and its window lie within that. */
tl_status plane_box_make(plane_box *box, const tl_plane *plane, const int64_t extents[3],
                         const tl_array *pixels, tl_error *error);

/* Where the middle of a pixel of the box lies along an axis, in elements. */
static inline double plane_box_place(const plane_box *box, int axis, double pixel) {
    return ((double)box->first[axis] + pixel + 0.5) * (double)box->bins[axis] - 0.5;
}

/* Fills one layer of the box along its first axis with the means of host `values`, which begin at
 * that layer's first element. */
void plane_box_average(const plane_box *box, int64_t layer, const tl_array *values);

#endif
