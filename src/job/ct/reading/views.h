/* Which of a source's views a job uses: by --views, by what has come of a scan that is followed,
 * and by the time point of a series. */
#ifndef TL_JOB_READING_VIEWS_H
#define TL_JOB_READING_VIEWS_H

#include "job/ct/reading/scan_state.h"

/* Of a source with four axes, makes the time point's entry the scan's data. */
tl_status scan_choose_entry(scan *input, settings *set, tl_error *error);

/* Sets the scan's `views`, and for a series its `volumes`. The geometry is for so many views. */
tl_status scan_choose_views(scan *input, int64_t described, job *work, tl_error *error);

/* Fills in the defaults of a range over `total` things, and fails if it lies outside them. */
tl_status resolve_range(index_range *range, int64_t total, const char *flag, const char *things,
                        tl_error *error);

#endif
