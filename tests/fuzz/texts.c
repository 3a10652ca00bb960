/* Targets for the text that people and scanners write. */
#include "io/lists.h"
#include "io/stack.h"
#include "io/text/matrix_market.h"
#include "job/options/parse.h"
#include "job/options/value.h"
#include "targets.h"
#include <unistd.h>

typedef tl_status list_reader(const char *path, double **values, int64_t *count, tl_error *error);

static bool read_list(bytes input, list_reader *read_values, int64_t width) {
    double *values = NULL;
    int64_t count = 0;
    const bool is_read = !is_foreign(input) && succeeds(read_values(saved_as("list.txt", input),
                                                                    &values, &count, &fuzz_error));
    REQUIRE(!is_read || (count && !io_expect_finite("", "", values, count * width, NULL)));
    free(values);
    return is_read;
}

bool fuzz_angles(bytes input) {
    return read_list(input, io_read_angles, 1);
}

bool fuzz_vectors(bytes input) {
    return read_list(input, io_read_vectors, TL_CT_VECTOR_VALUES);
}

bool fuzz_shifts(bytes input) {
    return read_list(input, io_read_shifts, 2);
}

bool fuzz_curve(bytes input) {
    read_list(input, io_read_phase, 1);
    const bool is_curve = read_list(input, io_read_curve, 1);
    return (!is_foreign(input) && read_recording("list.txt", NULL)) || is_curve;
}

bool fuzz_indices(bytes input) {
    tl_array indices = {0};
    json_t *notes = json_array();
    const bool is_read =
        !is_foreign(input) &&
        succeeds(io_read_indices(saved_as("list.txt", input), NULL, &indices, notes, &fuzz_error));
    if (is_read) {
        const int64_t rows = indices.shape[0], columns = indices.shape[1];
        const tl_array copy =
            tl_array_2d(calloc(rows * columns, sizeof(double)), TL_F64, rows, columns);
        REQUIRE(tl_array_copy(&copy, &indices, NULL) == TL_OK);
        free(copy.data);
    }
    free(indices.data);
    json_decref(notes);
    return is_read;
}

bool fuzz_matrix(bytes input) {
    tl_sparse_matrix matrix;
    const bool is_read =
        succeeds(io_read_matrix(saved_as("input.mtx", input), TL_MIB, &matrix, &fuzz_error));
    const int32_t *starts = matrix.row_starts, *columns = matrix.column_indices;
    REQUIRE(!is_read || (starts[0] == 0 && starts[matrix.rows] == matrix.entries));
    for (int64_t row = 0; is_read && row < matrix.rows; row++)
        for (int32_t i = starts[row]; i < starts[row + 1]; i++)
            REQUIRE(columns[i] >= 0 && columns[i] < matrix.columns);
    io_matrix_free(&matrix);
    return is_read;
}

/* The text as the value of every option. */
bool fuzz_options(bytes input) {
    static settings set;
    int taken = 0;
    set = settings_unset();
    EACH_OPTION (row, ~0U) {
        taken +=
            succeeds(option_parse(row, input.data, ORIGIN_GIVEN, row->name, &set, &fuzz_error));
        json_decref(option_value(row, &set));
        json_decref(option_text(row, &set));
    }
    return taken;
}

/* Settings name files, so only those without a slash are acted on. */
bool fuzz_config(bytes input) {
    saved_as("input.ini", input);
    return run_with_flags(&info_command, strchr(input.data, '/') ? NULL : info_command.run,
                          (char *[]){"info", "scan.npy", "--config", "input.ini", NULL});
}

bool fuzz_octproz(bytes input) {
    saved_as("input.ini", input);
    return run_with_flags(&oct_command, NULL, (char *[]){"oct", "--config", "input.ini", NULL});
}

/* The parts after the first are the files that lie beside it, up to a NULL among their names. */
static bool read_scanner_file(char *name, const char *const *others, bytes input) {
    const bytes keys = cut_at(&input, '\f');
    for (; *others; others++) {
        const bytes other = cut_at(&input, '\f');
        unlink(*others);
        if (other.size && !is_foreign(other))
            saved_as(*others, other);
    }
    if (is_foreign(keys))
        return false;
    saved_as(name, keys);
    run_with_flags(&info_command, info_command.run, (char *[]){"info", name, NULL});
    return read_array_file(name, NULL);
}

bool fuzz_xtekct(bytes input) {
    return read_scanner_file("s.xtekct", (const char *[]){"s.ang", "s_ctdata.txt", NULL}, input);
}

bool fuzz_log(bytes input) {
    return read_scanner_file("s.log", (const char *[]){"s_TS.csv", "q~00.log", "q~01.log", NULL},
                             input);
}

bool fuzz_pca(bytes input) {
    return read_scanner_file("p.pca", (const char *[]){NULL}, input);
}

bool fuzz_rx(bytes input) {
    return read_scanner_file("geom.csv", (const char *[]){"unireconstruction.xml", NULL}, input);
}
