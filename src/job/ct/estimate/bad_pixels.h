/* Telling which pixels carry no measurement, from how they behave over a few views. */
#ifndef TL_JOB_BAD_PIXELS_H
#define TL_JOB_BAD_PIXELS_H

#include "job/ct/estimate/pixel_record.h"

/* What a row comes to, for telling rows that are dead as a whole. */
typedef struct row_record {
    float low, high; /* as stored */
    float brightest, mean_signal;
    float faintest, faintest_unlit; /* signals above 0: of all pixels, and of those that reach 0 */
    float open_beam;                /* the highest signal of the flats, or else of the views */
    int below_dark;                 /* pixels that measure, but mostly lie far below their dark */
    int saturated;                /* good pixels whose flat is at the top of a converter's range */
    bool has_numbers, has_lapses; /* the latter if a good pixel is no number in some view */
    float rod_column; /* the middle of a bad run that could be an opaque rod on the axis, or 0 */
} row_record;

/* Sets the flags of a row's bad pixels, and leaves the others. `room` has 3 floats a column. */
row_record find_bad_pixels(const pixel_record *pixels, int columns, const pixel_rules *rules,
                           float *room, bool *is_bad);

/* Likewise for whole rows. */
void find_dead_rows(const row_record *rows, int64_t count, const pixel_rules *rules, bool *is_dead);

/* Likewise for the rows at the top and the bottom that are dead, or that a collimator shades. */
void find_dead_ends(const row_record *rows, int64_t count, const pixel_rules *rules, bool *is_dead);

#endif
