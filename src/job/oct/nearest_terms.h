/* The --dispersion that comes nearest to a table of phases, from which it can be tuned by eye. */
#ifndef TL_JOB_OCT_NEAREST_TERMS_H
#define TL_JOB_OCT_NEAREST_TERMS_H

#include "job/job.h"

/* Adds "nearest-dispersion" to the summary. The chain has a table of phases. */
void report_nearest_terms(const tl_oct_chain *chain, const job *work);

#endif
