/* The bins, the method and the grid with which a plane is back-projected. */
#ifndef TL_JOB_PLANE_LAYOUT_H
#define TL_JOB_PLANE_LAYOUT_H

#include "job/ct/geometry/setup.h"
#include "job/ct/planes/binned.h"
#include "job/ct/planes/box.h"

typedef struct plane_layout {
    detector_bins bins;
    tl_fbp_method method;
    tl_ct_grid grid;  /* of binned voxels, with all slices */
    int64_t first[3]; /* where the box starts in that */
} plane_layout;

plane_layout plane_lay_out(const setup *made, const job *work, const plane_box *box);

#endif
