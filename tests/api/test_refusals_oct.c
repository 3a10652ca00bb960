/* Any allocation in OCT may fail: that gives a message, and nothing is kept. */
#include "refusals.h"

#include "../oct_library/instrument.h"

enum { ASCANS = 9, SAMPLES = 256, DEPTHS = SAMPLES / 2 };
static const instrument device = {SAMPLES, 0.05, {0, 0.45, 0}, 8, -2, 0};

static float fringes[ASCANS * SAMPLES], values[ASCANS * DEPTHS], field[2 * ASCANS * DEPTHS];
static double positions[SAMPLES], phase_rad[SAMPLES];
static tl_array spectra;
static tl_oct_chain chain;

/* A mirror that sinks from one A-scan to the next. */
static int record(void **state) {
    (void)state;
    for (int i = 0; i < ASCANS * SAMPLES; i++) {
        const int ascan = i / SAMPLES, n = i % SAMPLES;
        fringes[i] = (float)(light_at(&device, n) * cos(fringe_phase(&device, n, 30 + 8 * ascan)));
        positions[n] = 0.99 * n;
    }
    spectra = tl_array_3d(fringes, TL_F32, 1, ASCANS, SAMPLES);
    chain = tl_oct_chain_default();
    chain.samples = SAMPLES;
    chain.positions = positions;
    return 0;
}

static tl_status plan_life(const tl_context *watched, const choice *kernel) {
    tl_oct_options options = tl_oct_options_default();
    options.ascans = ASCANS;
    options.planner = &kernel->planner;
    tl_oct_images images = tl_oct_images_default();
    images.values = tl_array_3d(values, TL_F32, 1, DEPTHS, ASCANS);
    tl_oct *plan;
    tl_status status;
    TL_TRY(tl_oct_create(watched, &chain, &options, &plan, &error));
    TL_STEP(tl_oct_update(plan, &chain, &error));
    plan_is_made();
    TL_STEP(tl_oct_run(plan, &spectra, &images, NULL, &error));
done:
    tl_oct_destroy(plan);
    return status;
}

static void plans(void **state) {
    (void)state;
    refuse_with_each_kernel(plan_life, "oct");
    chain.removes_fixed_pattern = 1;
    chain.background = TL_BACKGROUND_ROLLING, chain.background_reach = 8;
    refuse_on_each_side(plan_life);
}

static tl_status stream_life(const tl_context *watched, const choice *kernel) {
    tl_oct_stream_options options = tl_oct_stream_options_default();
    options.type = TL_F32;
    options.ascans = ASCANS;
    options.images = TL_IMAGE_VALUES | TL_IMAGE_FIELD | TL_IMAGE_GRAY;
    options.planner = &kernel->planner;
    tl_oct_result result = tl_oct_result_default();
    tl_oct_stream *stream;
    tl_status status;
    TL_TRY(tl_oct_stream_create(watched, &chain, &options, &stream, &error));
    plan_is_made();
    TL_STEP(tl_oct_stream_submit(stream, &spectra, &error));
    TL_STEP(tl_oct_stream_update(stream, &chain, &error));
    TL_STEP(tl_oct_stream_submit(stream, &spectra, &error));
    TL_STEP(tl_oct_stream_receive(stream, 0, &result, &error));
done:
    tl_oct_stream_destroy(stream);
    return status;
}

static void streams(void **state) {
    (void)state;
    refuse_on_each_side(stream_life);
}

static tl_status tables_life(const tl_context *watched, const choice *kernel) {
    (void)watched, (void)kernel;
    double rounded[SAMPLES], made[SAMPLES];
    for (int n = 0; n < SAMPLES; n++)
        rounded[n] = round(80000 + 31.7 * n) / 100;
    TL_TRY(tl_oct_positions_from_wavelengths(rounded, SAMPLES, made, NULL, &error));
    for (int n = 0; n < SAMPLES; n++)
        rounded[n] = round(100 * even_sample(&device, n)) / 100;
    TL_TRY(tl_oct_positions_from_chirp(rounded, SAMPLES, made, &error));
    TL_TRY(tl_oct_resample(&chain, rounded, made, &error));
    return tl_oct_envelope(rounded, SAMPLES, made, &error);
}

static tl_status mirrors_life(const tl_context *watched, const choice *kernel) {
    (void)watched, (void)kernel;
    tl_oct_peak peaks[2];
    tl_array mirrors = tl_array_2d(fringes, TL_F32, 2, SAMPLES);
    mirrors.strides[0] *= 5;
    return tl_oct_calibrate(&mirrors, positions, phase_rad, peaks, NULL, &error);
}

static tl_status focus_life(const tl_context *watched, const choice *kernel) {
    (void)watched, (void)kernel;
    const tl_array bscan = tl_array_2d(fringes, TL_F32, 2, SAMPLES);
    double sharpness, d2_rad, d3_rad;
    TL_TRY(tl_oct_sharpness(&chain, &bscan, 1, &sharpness, &error));
    return tl_oct_find_dispersion(&chain, &bscan, &d2_rad, &d3_rad, NULL, &error);
}

static void calibration(void **state) {
    (void)state;
    refuse_each(tables_life, 0);
    refuse_each(mirrors_life, 0);
    refuse_each(focus_life, 0);
}

static tl_status repeats_life(const tl_context *watched, const choice *kernel) {
    (void)kernel;
    const tl_array repeats = tl_oct_channel_array(fringes, TL_F32, 2, DEPTHS / 2, ASCANS, 2);
    const tl_array image = tl_array_2d(values, TL_F32, DEPTHS / 2, ASCANS);
    const tl_array straight = tl_array_2d(field, TL_F32, DEPTHS / 2, ASCANS);
    for (int contrast = 0; contrast <= TL_CONTRAST_DOPPLER; contrast++)
        TL_TRY(tl_oct_combine(watched, &repeats, (tl_oct_contrast)contrast, &image, &error));
    return tl_oct_straighten(&image, &straight, &error);
}

static void repeats(void **state) {
    (void)state;
    refuse_each(repeats_life, 0);
}

int main(int count, char **words) {
    (void)words;
    use_device(count > 1);
    ledger_watch_heap();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(plans, record), cmocka_unit_test_setup(streams, record),
        cmocka_unit_test_setup(calibration, record), cmocka_unit_test_setup(repeats, record)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
