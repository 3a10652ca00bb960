/* The list of how far each view is displaced. As text, it has a title with its version. */
#include "core/sizes.h"
#include "io/lists.h"
#include "io/sink.h"
#include "io/source.h"
#include "io/text/table.h"
#include <inttypes.h>
#include <string.h>
#include <tomolith/ct.h>

enum { VERSION = 1, LINE_BYTES = 64, TITLE_BYTES = 128 };
static const char TITLE[] = "Tomolith shifts, version ";
static const char ACROSS[] = "column columns col cols x dx u du horizontal across";
static const char ALONG[] = "row rows y dy z dz v dv vertical along";
static const io_text_limit TEXT_LIMIT = {64, "save so many shifts as .npy"};

static tl_status expect_pairs(const char *path, int64_t rows, int64_t columns, tl_error *error) {
    if (columns == 2 && rows <= TL_CT_MAX_VIEWS)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.700s has %" PRId64 " rows of %" PRId64 " values; shifts are a row of 2 for "
                   "each view: columns and rows, in pixels",
                   path, rows, columns);
}

/* Unless a header names them the other way round, the columns come first. */
static void put_columns_first(io_table *table, int64_t across, int64_t along) {
    for (int64_t row = 0; along >= 0 && across > along && row < table->rows; row++) {
        double *own = table->values + row * table->columns;
        const double rows = own[along];
        own[along] = own[across];
        own[across] = rows;
    }
}

static tl_status read_text(const char *path, double **shifts, int64_t *views, tl_error *error) {
    tl_status status;
    io_table table = {0};
    char *text = NULL;
    TL_STEP(io_read_text(path, TEXT_LIMIT, &text, error));
    const char *title = strcasestr(text, TITLE);
    if (title && strtol(title + strlen(TITLE), NULL, 10) > VERSION)
        TL_STEP(TL_FAIL(error, TL_ERROR_DATA, "%.800s was written by a newer Tomolith", path));
    TL_STEP(io_parse_table(path, text, false, &table, error));
    if (table.columns == 1 && table.may_be_pairs) {
        free(table.values);
        table = (io_table){0};
        TL_STEP(io_parse_table(path, text, true, &table, error));
    }
    char heading[IO_TABLE_TEXT];
    put_columns_first(&table, io_named_column(&table, ACROSS, heading),
                      io_named_column(&table, ALONG, heading));
    if (table.columns == 3 && io_counts_rows(&table, 0, false))
        io_drop_column(&table, 0);
    *views = table.rows;
    status = expect_pairs(path, table.rows, table.columns, error);
done:
    *shifts = table.values;
    free(text);
    return status;
}

tl_status io_read_shifts(const char *path, double **shifts, int64_t *views, tl_error *error) {
    tl_status status;
    io_file *file;
    *shifts = NULL;
    TL_TRY(io_open_if_known(path, &(io_hints){0}, &file, error));
    if (!file)
        return read_text(path, shifts, views, error);
    *views = file->data->frames * file->data->rows;
    TL_STEP(expect_pairs(path, *views, file->data->columns, error));
    TL_STEP(io_load_values(file->data, shifts, error));
    status = io_expect_finite(path, "value", *shifts, 2 * *views, error);
done:
    io_close(file);
    return status;
}

tl_status io_write_shifts(const char *path, const double *shifts, int64_t views, bool replace,
                          tl_error *error) {
    char *text;
    TL_TRY(TL_NEW(text, TITLE_BYTES + views * LINE_BYTES, "the shifts", error));
    char *end = text + snprintf(text, TITLE_BYTES, "# %s%d\n# view columns rows\n", TITLE, VERSION);
    for (int64_t view = 0; view < views; view++)
        end += snprintf(end, LINE_BYTES, "%" PRId64 " %.4f %.4f\n", view, shifts[2 * view],
                        shifts[2 * view + 1]);
    const tl_status status = io_write_text(path, text, replace, error);
    free(text);
    return status;
}
