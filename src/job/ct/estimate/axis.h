/* Settling the axis, its lean and the sense of rotation from opposite rays. */
#ifndef TL_JOB_AXIS_H
#define TL_JOB_AXIS_H

#include "ct/estimate/axis/rules.h"
#include "job/ct/estimate/use.h"
#include "job/ct/geometry/setup.h"

/* A parallel or fan scan is judged by `integrals`, and a cone scan by its `showing` rows, which are
 * read within --memory less `held_bytes`. What is found goes into the settings. */
tl_status estimate_axis(const scan *input, const tl_array *integrals, const tl_axis_rows *showing,
                        const setup *made, job *work, estimate_use use, int64_t held_bytes,
                        tl_error *error);

/* The same for a helix or a flying focal spot, with the sense of the table. `integrals` may be of
 * only some views. */
tl_status estimate_helix_axis(const scan *input, const tl_array *integrals, const setup *made,
                              job *work, estimate_use use, tl_error *error);

/* Whether the pixels' gains are divided out, by flat frames or by whoever made the values. */
static inline bool scan_beam_is_even(const scan *input, const settings *set) {
    return input->flat.frames.stack || set->values != VALUES_COUNTS;
}

#endif
