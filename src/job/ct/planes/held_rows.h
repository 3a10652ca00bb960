/* Which rows of a long stack a buffer holds. The buffer covers one stretch of the stack, and is
 * filled as its rows are needed. */
#ifndef TL_JOB_HELD_ROWS_H
#define TL_JOB_HELD_ROWS_H

#include "io/stack.h"

typedef struct held_rows {
    int64_t total;  /* in the stack */
    io_range cover; /* the stretch that the buffer has room for */
    bool *is_held;  /* [total] */
} held_rows;

/* With room for so many of the rows, and none held. The caller frees `is_held`. */
tl_status held_rows_open(held_rows *rows, int64_t total, int64_t capacity, tl_error *error);

void held_rows_forget(held_rows *rows);

typedef tl_status rows_filler(void *user, io_range rows, tl_error *error);

/* Has the rows that are `wanted` and missing filled, at most `piece` at a time. There must be room
 * for them. If the cover has to move, all others are lost. */
tl_status held_rows_need(held_rows *rows, io_range wanted, int64_t piece, rows_filler *fill,
                         void *user, tl_error *error);

/* Whether none of them is missing. */
bool held_rows_have(const held_rows *rows, io_range wanted);

#endif
