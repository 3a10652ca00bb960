/* Reading the fields of a series' names as numbers, with a column of values for each. */
#ifndef TL_IO_FOLDER_COLUMNS_H
#define TL_IO_FOLDER_COLUMNS_H

#include "io/formats/folder/names.h"

/* How the values of a column lie once they are sorted. */
typedef struct spread {
    int distinct;
    long double low, high;
    long double shortest, usual, longest; /* steps; the first is 0 where values repeat */
} spread;

typedef struct column {
    long double *values; /* one for each file */
    spread spread;
    int field;
    bool is_decimal, is_signed, is_padded;
    bool is_time;  /* a part of a time stamp */
    bool has_unit; /* a word follows it at once, as in 20.5C */
    bool is_angle; /* the words beside it say so */
} column;

/* Only fields that vary have columns, in the order of the name. */
typedef struct columns {
    column list[2 * MOST_FIELDS];
    int count;
} columns;

/* The images share a pattern. The caller calls columns_free(), also after a failure. */
tl_status columns_read(const image *images, int count, columns *table, tl_error *error);
void columns_free(columns *table);

/* The longest step over the shortest, which is infinite where values repeat. */
double unevenness(const spread *values);

#endif
