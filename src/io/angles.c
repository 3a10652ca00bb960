/* Reading a list of angles: which column of a table holds them, and in which unit. */
#include "io/format.h"
#include "io/table.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The one column of numbers whose heading holds one of `words`, and that heading; or -1. */
static int64_t named_column(const io_table *table, const char *words, char *heading) {
    char header[IO_TABLE_TEXT], *rest;
    snprintf(header, sizeof header, "%s", table->header + strspn(table->header, "#%/ "));
    const char *separators = strpbrk(header, ";\t|") ? ";\t|" : strchr(header, ',') ? "," : " ";
    int64_t found = -1, column = 0, cell = 0;
    for (char *name = strtok_r(header, separators, &rest); name;
         name = strtok_r(NULL, separators, &rest)) {
        /* A unit in brackets belongs to the heading before it. */
        const bool is_unit = *separators == ' ' && (*name == '(' || *name == '[');
        if (is_unit && found == column - 1)
            io_append(heading, IO_TABLE_TEXT, "%s", name);
        if (is_unit || table->text_cells & io_cell_bit(cell++))
            continue;
        if (io_has_word(name, words)) {
            if (found >= 0)
                return -1;
            found = column;
            snprintf(heading, IO_TABLE_TEXT, "%s", name);
        }
        column++;
    }
    /* pandas and R give their index no heading. */
    if (found >= 0 && column == table->columns - 1 && io_counts_rows(table, 0, false))
        return found + 1;
    return column == table->columns ? found : -1;
}

static tl_status choose_column(const char *path, const io_table *table, int64_t *column,
                               char *heading, tl_error *error) {
    static const char *const clues[] = {IO_ANGLE_WORDS, IO_DEGREE_WORDS, IO_RADIAN_WORDS};
    for (int i = 0; i < TL_COUNT(clues); i++) {
        *column = named_column(table, clues[i], heading);
        if (*column >= 0)
            return TL_OK;
    }
    *heading = 0;
    for (*column = 1; table->columns == 2 && *column >= 0; --*column)
        if (io_counts_rows(table, 1 - *column, false))
            return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s, line %d: it is not clear which of the %" PRId64
                   " columns holds the angles; head one of them 'angle', or keep only that one",
                   path, table->first_line, table->columns);
}

static tl_status take_angles(const char *path, io_table *table, int64_t *count, tl_error *error) {
    char heading[IO_TABLE_TEXT] = "";
    int64_t column = 0, stride = 1;
    *count = table->rows * table->columns;
    if (table->rows > 1 && table->columns > 1) {
        TL_TRY(choose_column(path, table, &column, heading, error));
        stride = table->columns;
        *count = table->rows;
    } else if (table->columns == 1 && io_has_word(table->header, "index") &&
               io_counts_rows(table, 0, false)) {
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s, line %d: there is an index but no angle beside it; add the angles",
                       path, table->first_line);
    }
    bool in_radians = io_has_word(heading, IO_RADIAN_WORDS);
    if (!in_radians && !io_has_word(heading, IO_DEGREE_WORDS)) {
        if (table->says_radians && table->says_degrees)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s names both degrees and radians; leave only the unit of the angles",
                           path);
        in_radians = table->says_radians;
    }
    for (int64_t view = 0; view < *count; view++)
        table->values[view] = table->values[view * stride + column] * (in_radians ? 1 : M_PI / 180);
    return TL_OK;
}

static tl_status read_text_angles(const char *path, double **angles_rad, int64_t *count,
                                  tl_error *error) {
    tl_status status;
    io_table table;
    const io_table_words words = {IO_ANGLE_WORDS, IO_DEGREE_WORDS " " IO_RADIAN_WORDS,
                                  "index,angle"};
    TL_STEP(io_read_table(path, &words, &table, error));
    TL_STEP(take_angles(path, &table, count, error));
    *angles_rad = table.values;
    table.values = NULL;
done:
    free(table.values);
    return status;
}

tl_status io_read_angles(const char *path, double **angles_rad, int64_t *count, tl_error *error) {
    tl_status status = TL_OK;
    io_file *file;
    *angles_rad = NULL;
    TL_TRY(io_open_angles(path, &file, error));
    if (!file)
        return read_text_angles(path, angles_rad, count, error);
    if (!file->angles_rad)
        TL_STEP(io_load_angles(file->data, false, file, error));
    TL_STEP(io_expect_finite(path, "angle", file->angles_rad, file->angle_count, error));
    *angles_rad = file->angles_rad;
    *count = file->angle_count;
    file->angles_rad = NULL;
done:
    io_close(file);
    return status;
}
