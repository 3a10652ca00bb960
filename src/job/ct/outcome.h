/* What the summary of `ct` says of the slabs. */
#ifndef TL_JOB_OUTCOME_H
#define TL_JOB_OUTCOME_H

#include "job/ct/plan/engine.h"
#include "job/ct/reading/pixel_mask.h"

/* Takes what the other ranks' engines did into the totals of this one. All call it together. */
void gather_totals(engine *method);

/* Takes in the iterations and the residuals of other slices. */
void add_residuals(engine_totals *all, const engine_totals *more);

/* The same with the seconds, for a job that came after. */
void add_totals(engine_totals *all, const engine_totals *more);

tl_status expect_no_overflow(const counters *counts, tl_error *error);

/* Refuses a whole volume that means nothing. */
tl_status expect_sound_outcome(const counters *counts, const pixel_mask *mask, tl_error *error);

void warn_of_repairs(const job *work, int64_t repaired, int64_t samples);

/* Fills in the summary, with the `counts` of all ranks and runs, and warns of what looks wrong. */
void report_outcome(const engine *method, const counters *counts, const pixel_mask *mask);

#endif
