/* From settings to the library's geometry and grid. */
#ifndef TL_PIPELINE_SETUP_H
#define TL_PIPELINE_SETUP_H

#include "pipeline/ct/scan.h"

typedef struct setup {
    tl_ct_geometry geometry; /* its axis is the detector's middle unless --center gave a column */
    tl_ct_grid grid;
    tl_ct_coverage coverage;
    double *angles_rad;
    bool has_pitch;
} setup;

/* `input->file` may be NULL, for a scan that is yet to be made. The caller frees `angles_rad`, also
 * after a failure. */
tl_status setup_make(setup *made, const scan *input, job *work, tl_error *error);

/* The angles of the views that are used. The caller frees them, also after a failure. */
tl_status setup_angles(const scan *input, job *work, double **angles_rad, tl_error *error);

/* Between slices, lines and columns of the volume; 0 without a pitch. */
void setup_spacing(const setup *made, double spacing_mm[3]);

#endif
