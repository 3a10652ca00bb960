/* The numbers in a text file as people and spreadsheets save it, as rows and columns. */
#include "io/table.h"
#include <ctype.h>
#include <math.h>
#include <string.h>

#define SEPARATORS " \t;|[]"
#define DEGREE_SIGN "\xC2\xB0"

enum { MOST_LINES = 1 << 22 };

typedef struct text_line {
    const char *text;       /* with its comment */
    int64_t first, numbers; /* its part of the table's values */
    int64_t cells;
    uint64_t text_cells;
    char first_text[32], doubtful[32]; /* the first cell of text, and the first like 1,500 */
    bool has_whole_cells;              /* they are not to be split at commas */
    bool has_stray_comma, has_decimal_comma, is_pair, has_missing_value;
} text_line;

/* Copies the cell at `text` without quotes and typography, and returns what follows it. */
static const char *copy_cell(const char *text, bool commas_separate, char *cell, size_t size) {
    static const char *const plain[][2] = {{DEGREE_SIGN, ""},     {"\xC2\xBA", ""},
                                           {"\xC2\xA0", ""},      {"\xE2\x80\xAF", ""},
                                           {"\xE2\x88\x92", "-"}, {"\xE2\x80\x93", "-"}};
    const char *ends = commas_separate ? SEPARATORS "#," : SEPARATORS "#";
    *cell = 0;
    for (bool quoted = false; *text && (quoted || !strchr(ends, *text));) {
        int i = 0;
        while (i < TL_COUNT(plain) && strncmp(text, plain[i][0], strlen(plain[i][0])) != 0)
            i++;
        if (i < TL_COUNT(plain)) {
            io_append(cell, size, "%s", plain[i][1]);
            text += strlen(plain[i][0]);
        } else if (*text++ == '"') {
            quoted = !quoted;
        } else {
            io_append(cell, size, "%c", text[-1]);
        }
    }
    return text;
}

/* Cuts a unit, or the colon after an index, from the end of a cell. */
static void cut_suffix(char *cell) {
    char *end = cell + strlen(cell), *unit = end;
    while (unit > cell && isalpha((unsigned char)unit[-1]))
        unit--;
    if (io_has_word(unit, IO_DEGREE_WORDS " " IO_RADIAN_WORDS))
        *unit = 0;
    else if (end > cell && end[-1] == ':')
        end[-1] = 0;
}

/* Such as 2.237,62 or 2,237.62 between semicolons or quotes, which must not pass for a label. */
static bool has_thousands_mark(const text_line *line, const char *cell) {
    int end = 0;
    sscanf(cell, "%*[-0-9].%*1[0-9]%*1[0-9]%*1[0-9],%*[0-9]%n", &end);
    sscanf(cell, "%*[-0-9],%*1[0-9]%*1[0-9]%*1[0-9].%*[0-9]%n", &end);
    return end && !cell[end] && line->has_whole_cells;
}

static void add_cell(text_line *line, const char *cell, bool quoted, double *values) {
    const char *comma = strchr(cell, ',');
    double *value = values + line->first + line->numbers;
    const bool is_blank = !strcasecmp(cell, "n/a") || !strcmp(cell, "NA") || !strcmp(cell, "null");
    if (io_scan_number(is_blank || has_thousands_mark(line, cell) ? "NaN" : cell, value)) {
        line->numbers++;
        line->has_missing_value |= !isfinite(*value);
        if (comma && !io_comma_is_ambiguous(cell))
            line->has_decimal_comma = true;
        else if (comma && !*line->doubtful)
            io_append(line->doubtful, sizeof line->doubtful, "%s", cell);
        /* A whole number would not be written with a leading zero. */
        line->is_pair = comma && !quoted && !(comma[1] == '0' && comma[2]);
    } else {
        line->has_stray_comma |= comma && !quoted;
        if (!line->text_cells)
            io_append(line->first_text, sizeof line->first_text, "%s", cell);
        line->text_cells |= io_cell_bit(line->cells);
    }
    line->cells++;
}

static void split_line(text_line *line, bool commas_separate, double *values) {
    const char *text = line->text;
    if (*text == '%' || strncmp(text, "//", 2) == 0)
        return;
    line->has_whole_cells = commas_separate || strpbrk(text, ";\t");
    const char *quote_and_comma = strstr(text, "\",");
    while (*(text += strspn(text, commas_separate ? SEPARATORS "," : SEPARATORS)) && *text != '#') {
        char cell[256];
        if (quote_and_comma && quote_and_comma < text)
            quote_and_comma = strstr(text, "\",");
        const bool quoted = *text == '"' && !quote_and_comma;
        text = copy_cell(text, commas_separate, cell, sizeof cell);
        cut_suffix(cell);
        if (*io_trim(cell))
            add_cell(line, cell, quoted, values);
    }
    /* Spreadsheets write #N/A and the like where a formula failed. */
    line->has_missing_value |= strncmp(text, "#N/A", 4) == 0 || strncmp(text, "#VALUE!", 7) == 0 ||
                               strncmp(text, "#DIV/0!", 7) == 0 || strncmp(text, "#REF!", 5) == 0;
}

/* A remark may follow the numbers of a row, but "180 views" is no row of one number. */
static bool has_layout_of(const text_line *line, const text_line *model) {
    const uint64_t cells = io_cell_bit(model->cells) - 1;
    return line->numbers == model->numbers &&
           (line->text_cells & cells) == (model->text_cells & cells) &&
           (model->cells > 1 || line->cells == 1);
}

/* A first row with a mistyped value is no title. pandas heads unnamed columns with ",0,1". */
static bool is_title(const text_line *line, const text_line *model) {
    const bool is_mistyped = model->cells == 1
                                 ? line->cells == 1 && isdigit((unsigned char)*line->first_text)
                                 : line->cells >= model->cells && !(line->text_cells & 1);
    return (line->text_cells && !has_layout_of(line, model) && !is_mistyped) ||
           strcmp(line->text, ",0") == 0 ||
           (strncmp(line->text, ",0,1", 4) == 0 && line->numbers == model->numbers - 1);
}

static tl_status check_row(const char *path, int number, const text_line *line,
                           const text_line *model, bool has_decimal_comma, tl_error *error) {
    if (line->has_missing_value)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s, line %d: '%.40s' holds NaN or another value that is not a finite "
                       "number without thousands separators; correct it",
                       path, number, line->text);
    if (line->text_cells && !has_layout_of(line, model))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s, line %d: '%s' is not a number; correct it, start a comment with #, or "
                       "save the file as UTF-8",
                       path, number, line->first_text);
    if (!has_layout_of(line, model))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s, line %d: '%.40s' is not laid out like '%.40s'; give every line the "
                       "same columns",
                       path, number, line->text, model->text);
    if (!*line->doubtful || has_decimal_comma)
        return TL_OK;
    char place[IO_TABLE_TEXT];
    double value;
    snprintf(place, sizeof place, "%s, line %d", path, number);
    return io_parse_number(line->doubtful, place, &value, error);
}

/* The row that the others must resemble is the middle one, away from titles and footers; but the
 * one before it, if the middle one is the odd one out. */
static const text_line *find_model(const text_line *lines, int count) {
    int rows = 0;
    for (int i = 0; i < count; i++)
        rows += lines[i].numbers > 0;
    for (int i = 0, seen = 0; i < count; i++)
        if (lines[i].numbers > 0 && seen++ == rows / 2) {
            const bool is_odd = i > 0 && i + 1 < count && lines[i - 1].numbers > 0 &&
                                !lines[i - 1].text_cells &&
                                has_layout_of(&lines[i + 1], &lines[i - 1]) &&
                                !has_layout_of(&lines[i], &lines[i - 1]);
            return &lines[i - is_odd];
        }
    return NULL;
}

static tl_status holds_no_numbers(const char *path, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s holds no numbers; write one value a line, and save it as UTF-8", path);
}

static tl_status gather_rows(const char *path, const text_line *lines, int count, io_table *table,
                             tl_error *error) {
    const text_line *model = find_model(lines, count);
    if (!model)
        return holds_no_numbers(path, error);
    bool has_decimal_comma = false;
    for (int i = 0; i < count; i++)
        has_decimal_comma |= lines[i].has_decimal_comma;
    table->columns = model->numbers;
    table->text_cells = model->text_cells;
    table->may_be_pairs = model->cells == 1;
    for (int i = 0; i < count; i++) {
        const text_line *line = &lines[i];
        table->says_radians |= io_has_word(line->text, IO_RADIAN_WORDS);
        table->says_degrees |=
            io_has_word(line->text, IO_DEGREE_WORDS) || strstr(line->text, DEGREE_SIGN);
        const bool is_row =
            line->cells ? table->rows || !is_title(line, model) : line->has_missing_value;
        if (!is_row) {
            if (!table->rows && line->text[strspn(line->text, SEPARATORS ",")])
                snprintf(table->header, sizeof table->header, "%s", line->text);
            continue;
        }
        TL_TRY(check_row(path, i + 1, line, model, has_decimal_comma, error));
        memmove(table->values + table->rows * table->columns, table->values + line->first,
                table->columns * sizeof(double));
        table->may_be_pairs &= line->is_pair;
        if (table->rows++ == 0)
            table->first_line = i + 1;
    }
    return table->rows ? TL_OK : holds_no_numbers(path, error);
}

/* Splits every line, and says whether a row has a comma that cannot be a decimal one. */
static bool split_lines(text_line *lines, int count, bool commas_separate, double *values) {
    bool last_is_stray = false, any_is_stray = false;
    int64_t first = 0;
    for (text_line *line = lines; line < lines + count; line++) {
        *line = (text_line){.text = line->text, .first = first};
        split_line(line, commas_separate, values);
        first += line->numbers;
        if (!line->cells)
            continue;
        const bool is_numeric =
            !strpbrk(line->first_text, "abcdfghijklmnopqrstuvwxyzABCDFGHIJKLMNOPQRSTUVWXYZ");
        last_is_stray = line->has_stray_comma;
        any_is_stray |= is_numeric && last_is_stray;
    }
    return any_is_stray || last_is_stray;
}

tl_status io_parse_table(const char *path, const char *text, bool commas_separate, io_table *table,
                         tl_error *error) {
    tl_status status;
    char *copy = NULL;
    text_line *lines = NULL;
    *table = (io_table){0};
    const int64_t length = (int64_t)strlen(text);
    int64_t most_lines = 1;
    for (const char *at = text; *at; at++)
        most_lines += at[1] && (*at == '\n' || (*at == '\r' && at[1] != '\n'));
    if (most_lines > MOST_LINES)
        return TL_FAIL(error, TL_ERROR_DATA, "%.800s is over the limit of %d lines; %s", path,
                       MOST_LINES, IO_TABLE_LIMIT.remedy);
    TL_STEP(TL_NEW(copy, length + 1, path, error));
    TL_STEP(TL_NEW(lines, most_lines, path, error));
    TL_STEP(TL_NEW(table->values, length / 2 + 2, path, error));
    int count = 0;
    for (char *rest = memcpy(copy, text, length + 1), *line; (line = io_next_line(&rest));)
        lines[count++].text = io_trim(line);
    if (commas_separate || split_lines(lines, count, false, table->values))
        split_lines(lines, count, true, table->values);
    TL_STEP(gather_rows(path, lines, count, table, error));
done:
    free(lines);
    free(copy);
    return status;
}
