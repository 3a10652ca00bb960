/* Reading the tables that place a cone beam's source and detector in each view. */
#include "io/text/lists.h"
#include "io/text/table.h"
#include <string.h>
#include <tomolith/ct.h>

static const io_text_limit TEXT_LIMIT = {64, "save so many vectors as .npy"};

typedef tl_status shape_check(const char *path, int64_t rows, int64_t columns, tl_error *error);

/* So many values a view, perhaps after the view's number. */
static tl_status read_rows(const char *path, int values, shape_check *expect, double **vectors,
                           int64_t *views, tl_error *error) {
    tl_status status;
    io_table table = {0};
    char *text = NULL;
    TL_STEP(io_read_text(path, TEXT_LIMIT, &text, error));
    TL_STEP(io_parse_table(path, text, false, &table, error));
    if (table.columns == values + 1 && io_counts_rows(&table, 0, false))
        io_drop_column(&table, 0);
    TL_STEP(expect(path, table.rows, table.columns, error));
    *vectors = table.values;
    *views = table.rows;
    table.values = NULL;
done:
    free(table.values);
    free(text);
    return status;
}

tl_status io_read_text_vectors(const char *path, double **vectors, int64_t *views,
                               tl_error *error) {
    return read_rows(path, TL_CT_VECTOR_VALUES, io_expect_vectors, vectors, views, error);
}

tl_status io_read_text_spot_shifts(const char *path, double **shifts_mm, int64_t *views,
                                   tl_error *error) {
    return read_rows(path, TL_CT_SPOT_VALUES, io_expect_spot_shifts, shifts_mm, views, error);
}

tl_status io_read_text_heights(const char *path, double **heights_mm, int64_t *views,
                               tl_error *error) {
    return io_read_text_curve(path, false, heights_mm, views, error);
}
