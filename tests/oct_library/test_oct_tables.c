/* Positions from wavelength and chirp tables, resampling, and the envelope. */
#include "instrument.h"

enum { N = 2048 };

static const instrument DEVICE = {N, 0.1, {0, 0.3, 0}, 0, 0, 0};
static double table[N], positions[N], spectrum[N], result[N];

static void make_wavelengths(void) {
    for (int n = 0; n < N; n++)
        table[n] = 800 * (1 + DEVICE.spread * (2.0 * n / (N - 1) - 1));
}

static void assert_even(double tolerance) {
    for (int n = 0; n < N; n++)
        NEAR(even_sample(&DEVICE, positions[n]), n, tolerance);
}

static void reverse(double *values) {
    for (int n = 0; n < N / 2; n++) {
        const double first = values[n];
        values[n] = values[N - 1 - n];
        values[N - 1 - n] = first;
    }
}

static void wavelengths_run_either_way(void **state) {
    tl_oct_chain chain = tl_oct_chain_default();
    double bin_mm;
    (void)state;
    chain.samples = N;
    chain.positions = positions;
    make_wavelengths();
    for (int n = 0; n < N; n++)
        spectrum[n] = cos(fringe_phase(&DEVICE, n, 64));
    MUST(tl_oct_positions_from_wavelengths(table, N, positions, &bin_mm, &error));
    assert_even(1e-3);
    NEAR(bin_mm * N / (N - 1), 720e-6 * 880 / (2 * 160), 1e-9);
    MUST(tl_oct_resample(&chain, spectrum, result, &error));
    for (int n = 2; n < N - 2; n++)
        NEAR(result[n], cos(2 * M_PI * 64 * n / N), 1e-3);
    reverse(table);
    reverse(spectrum);
    MUST(tl_oct_positions_from_wavelengths(table, N, positions, NULL, &error));
    MUST(tl_oct_resample(&chain, spectrum, spectrum, &error));
    for (int n = 0; n < N; n++)
        NEAR(spectrum[n], result[n], 1e-9);
}

static void chirps_are_inverted(void **state) {
    (void)state;
    for (int n = 0; n < N; n++)
        table[n] = even_sample(&DEVICE, n);
    MUST(tl_oct_positions_from_chirp(table, N, positions, &error));
    assert_even(1e-3);
}

/* Both tables have ties once they are rounded. */
static void rounding_is_undone(void **state) {
    (void)state;
    make_wavelengths();
    for (int n = 0; n < N; n++)
        table[n] = (float)(round(10 * table[n]) / 10);
    MUST(tl_oct_positions_from_wavelengths(table, N, positions, NULL, &error));
    assert_even(0.1);
    for (int n = 0; n < N; n++)
        table[n] = round(even_sample(&DEVICE, n));
    MUST(tl_oct_positions_from_chirp(table, N, positions, &error));
    assert_even(0.1);
}

static void bad_tables_are_named(void **state) {
    (void)state;
    make_wavelengths();
    REFUSED(tl_oct_positions_from_chirp(table, N, positions, &error), TL_ERROR_DATA, "720 to 880");
    REFUSED(tl_oct_positions_from_chirp(table, 3, positions, &error), TL_ERROR_ARGUMENT,
            "3 samples");
    REFUSED(tl_oct_positions_from_chirp(NULL, N, positions, &error), TL_ERROR_ARGUMENT, "NULL");
    const struct {
        int entry;
        double value;
        const char *words;
    } faults[] = {{700, table[699], "entry 700"},
                  {N - 1, 0, "entry 2047"},
                  {12, NAN, "entry 12"},
                  {0, -1, "positive"}};
    for (int i = 0; i < COUNT(faults); i++) {
        make_wavelengths();
        table[faults[i].entry] = faults[i].value;
        REFUSED(tl_oct_positions_from_wavelengths(table, N, positions, NULL, &error), TL_ERROR_DATA,
                faults[i].words);
    }
}

static void the_envelope_is_the_source(void **state) {
    const double bins[] = {16, 40, 900};
    (void)state;
    for (int i = 0; i < COUNT(bins); i++) {
        for (int n = 0; n < N; n++)
            spectrum[n] = 5 + light_at(&DEVICE, n) * (1 + cos(fringe_phase(&DEVICE, n, bins[i])));
        MUST(tl_oct_envelope(spectrum, N, result, &error));
        for (int n = 0; n < N; n++)
            NEAR(result[n], 5 + light_at(&DEVICE, n), 0.01);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wavelengths_run_either_way), cmocka_unit_test(chirps_are_inverted),
        cmocka_unit_test(rounding_is_undone), cmocka_unit_test(bad_tables_are_named),
        cmocka_unit_test(the_envelope_is_the_source)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
