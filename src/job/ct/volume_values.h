/* From 1/mm to the values that are stored: the mask, the units, and for integers one range for the
 * whole job. */
#ifndef TL_JOB_VOLUME_VALUES_H
#define TL_JOB_VOLUME_VALUES_H

#include "ct/geometry/grid.h"
#include "job/executor/counters.h"
#include "job/job.h"

enum { STORED_F32, STORED_U16, STORED_U8, STORED_I16 };

/* What --output-type asks for. */
tl_type volume_type(const settings *set);

/* Checks --mask, --output-type and --range against each other. */
tl_status volume_check_values(settings *set, bool is_picture, tl_error *error);

typedef struct value_span {
    double low, high;
} value_span;

/* The extremes that the counts hold, or zeros. */
value_span counted_span(const counters *counts);

/* Masks a slice in 1/mm, and counts the extremes that it has in the volume's units. */
void volume_measure(const settings *set, float *slice, const tl_ct_grid *grid, counters *counts);

/* Puts the slope and intercept that turn integers back into values in the metadata and the summary.
 */
void volume_record_range(const job *work, json_t *metadata);

/* The value that is stored for no attenuation. */
double volume_air(const settings *set);

/* How many columns --mask blanks at each end of a line. */
int64_t volume_masked_columns(const settings *set, const tl_ct_grid *grid, double line);

/* From 1/mm to the volume's units. */
void volume_convert_units(const settings *set, float *values, int64_t count);

/* Whether volume_finish() changes anything. */
bool volume_needs_finishing(const settings *set);

/* Turns contiguous slices in 1/mm, in place, into the values and the type that are asked. For
 * integers it counts the extremes, and the values that lay outside the range. */
void volume_finish(const settings *set, float *values, int64_t slices, const tl_ct_grid *grid,
                   counters *counts);

#endif
