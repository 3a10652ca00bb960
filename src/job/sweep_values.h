/* The flag and the values that --sweep names. */
#ifndef TL_JOB_SWEEP_VALUES_H
#define TL_JOB_SWEEP_VALUES_H

#include "job/options/request.h"

enum { MOST_SWEPT = 100 };

/* Reads FLAG=A,B,C, or FLAG=A/B/C for values that have commas, or FLAG=START:STOP:STEP. `*values`
 * becomes an array of texts, each of which the flag takes. The caller frees it, also after a
 * failure. */
tl_status sweep_values(const request *asked, const option_row **row, json_t **values,
                       tl_error *error);

#endif
