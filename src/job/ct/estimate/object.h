/* The last of the estimates: the level of the air, the object's width, and its sign. */
#ifndef TL_JOB_OBJECT_H
#define TL_JOB_OBJECT_H

#include "job/ct/geometry/setup.h"

/* `sample` holds the line integrals of the sample rows, and the set-up has its axis. Changes
 * of the beam that are found are taken out of it. */
tl_status estimate_object(const tl_array *sample, scan *input, const setup *made, job *work,
                          tl_error *error);

/* Makes the scan's line integrals leave out the air's level, ahead of --beam-hardening. */
void take_air_level(scan *input, const settings *set);

/* Makes the scan leave out the changes of the beam that were found. */
tl_status take_beam_changes(scan *input, const settings *set, tl_error *error);

#endif
