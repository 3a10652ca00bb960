/* Finding the runs of rows that a buffer lacks. */
#include "job/ct/planes/held_rows.h"
#include "core/sizes.h"
#include <string.h>

tl_status held_rows_open(held_rows *rows, int64_t total, int64_t capacity, tl_error *error) {
    *rows = (held_rows){total, .cover = io_span(0, tl_min(capacity, total))};
    return TL_NEW(rows->is_held, total, "a list of rows", error);
}

void held_rows_forget(held_rows *rows) {
    memset(rows->is_held, 0, (size_t)rows->total);
}

bool held_rows_have(const held_rows *rows, io_range wanted) {
    return !memchr(rows->is_held + wanted.first, false, (size_t)wanted.count);
}

/* A cover that moves is centered on the rows, as the next ones are likely to lie beside them. */
tl_status held_rows_need(held_rows *rows, io_range wanted, int64_t piece, rows_filler *fill,
                         void *user, tl_error *error) {
    io_range *cover = &rows->cover;
    const int64_t end = wanted.first + wanted.count;
    if (wanted.first < cover->first || end > cover->first + cover->count) {
        cover->first = tl_min(tl_max(wanted.first - (cover->count - wanted.count) / 2, 0),
                              rows->total - cover->count);
        held_rows_forget(rows);
    }
    for (int64_t first = wanted.first, count; first < end; first += tl_max(count, 1)) {
        for (count = 0; count < tl_min(piece, end - first) && !rows->is_held[first + count];)
            count++;
        if (count)
            TL_TRY(fill(user, io_span(first, count), error));
        memset(rows->is_held + first, true, (size_t)count);
    }
    return TL_OK;
}
