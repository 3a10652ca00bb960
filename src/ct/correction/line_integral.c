/* Line integrals on the host. */
#include "ct/correction/line_integral.h"
#include "core/array.h"
#include "core/options.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include <stdatomic.h>
#include <string.h>

/* A row is processed in runs of this many samples, which stay in the cache, by loops that compilers
 * vectorize. */
enum { RUN = 512 };
enum { SAMPLES_A_THREAD = 1 << 16 };

static void load_run(const tl_array *array, int64_t start, int64_t step, int count,
                     float *restrict run) {
    if (step == 1 && array->type == TL_U16) {
        for (int i = 0; i < count; i++)
            run[i] = ((const uint16_t *)array->data)[start + i];
    } else if (step == 1 && array->type == TL_F32) {
        memcpy(run, (const float *)array->data + start, count * sizeof *run);
    } else {
        for (int i = 0; i < count; i++)
            run[i] = tl_element(array->data, array->type, start + i * step);
    }
}

/* Returns part of a row of a flat or dark field: in place if its columns are adjacent, or else
 * copied into `run`. */
static const float *field_run(const tl_array *field, int64_t row, int first, int count,
                              float *restrict run) {
    if (field->data && field->strides[1] == 1)
        return (const float *)field->data + row * field->strides[0] + first;
    if (field->data && field->strides[1]) {
        load_run(field, row * field->strides[0] + first * field->strides[1], field->strides[1],
                 count, run);
        return run;
    }
    const float level = field->data ? tl_level(field, row, 0) : 0;
    for (int i = 0; i < count; i++)
        run[i] = level;
    return run;
}

typedef union word {
    float real;
    uint32_t bits;
} word;

/* Returns the logarithm to about two units in the last place, or NaN unless `value` is a positive,
 * normal number. With the value written as m 2^e and m near 1, log m = 2 atanh((m - 1) / (m +
 * 1)). */
TL_KERNEL_INLINE float logarithm(float value) {
    const uint32_t root_half = 0x3F3504F3, one = 0x3F800000, fraction = 0x7FFFFF;
    const uint32_t bits = (word){value}.bits, raised = bits + (one - root_half);
    const float m = (word){.bits = (raised & fraction) + root_half}.real;
    const float s = (m - 1) / (m + 1), z = s * s;
    const float rest = (2.0F / 3 + z * (2.0F / 5)) + z * z * (2.0F / 7 + z * (2.0F / 9));
    word result = {(float)((int32_t)(raised >> 23) - 127) * (float)M_LN2 + (2 * s + s * z * rest)};
    result.bits |= -(uint32_t)(bits - (fraction + 1) >= 0x7F000000);
    return result.real;
}

/* Returns false if any result is not finite. tl_line_integral() then decides whether those samples
 * are bad. */
static bool fill_run(const tl_ct_samples *samples, int64_t view, int64_t row, int first, int count,
                     float *restrict run) {
    const int64_t *strides = samples->projections.strides;
    load_run(&samples->projections, view * strides[0] + row * strides[1] + first * strides[2],
             strides[2], count, run);
    if (samples->flat.data) {
        float levels[2][RUN];
        const float *flat = field_run(&samples->flat, row, first, count, levels[0]);
        const float *dark = field_run(&samples->dark, row, first, count, levels[1]);
        /* A flat at or below the dark makes a ratio of 0, or NaN. */
        for (int i = 0; i < count; i++) {
            word open = {flat[i] - dark[i]};
            open.bits &= (open.bits >> 31) - 1;
            run[i] = open.real / (run[i] - dark[i]);
        }
        for (int i = 0; i < count; i++)
            run[i] = logarithm(run[i]);
    }
    bool hardens = false;
    for (int power = 0; power < TL_COUNT(samples->hardening); power++)
        hardens |= samples->hardening[power] != (float)(power == 1);
    for (int i = 0; hardens && i < count; i++)
        run[i] = tl_hardened(samples, run[i]);
    int good = 0;
    for (int i = 0; i < count; i++)
        good += tl_is_good(run[i]);
    return good == count;
}

#ifdef __x86_64__
/* The same operations in wider vectors, and so the same bits. */
__attribute__((target("avx2"), flatten)) static bool fill_wide_run(const tl_ct_samples *samples,
                                                                   int64_t view, int64_t row,
                                                                   int first, int count,
                                                                   float *restrict run) {
    return fill_run(samples, view, row, first, count, run);
}
#define FILL_RUN (__builtin_cpu_supports("avx2") ? fill_wide_run : fill_run)
#else
#define FILL_RUN fill_run
#endif

int tl_row_of_integrals(const tl_ct_samples *samples, int64_t view, int64_t row, float *out,
                        int64_t step) {
    const int columns = (int)samples->projections.shape[2];
    int repaired = 0;
    tl_gap gap = {0};
    for (int first = 0; first < columns; first += RUN) {
        const int count = (int)tl_min(RUN, columns - first);
        float run[RUN];
        const bool is_good = FILL_RUN(samples, view, row, first, count, run);
        for (int i = 0, column = first; !is_good && i < count; i++, column++) {
            if (tl_is_good(run[i]))
                continue;
            if (column >= gap.end) {
                run[i] = tl_line_integral(samples, view, row, column);
                if (tl_is_good(run[i]))
                    continue;
                gap = tl_find_gap(samples, view, row, column);
            }
            run[i] = tl_gap_value(&gap, column);
            repaired++;
        }
        for (int i = 0; i < count; i++)
            out[step * (first + i)] = run[i];
    }
    return repaired;
}

static tl_status expect_field(const tl_array *field, const char *name, const tl_array *projections,
                              tl_error *error) {
    if (!field->data)
        return TL_OK;
    TL_TRY(tl_array_expect(field, name, 2, projections->shape + 1, error));
    return tl_array_expect_type(field, name, TL_F32, error);
}

tl_status tl_samples_adopt(tl_ct_samples *mine, const tl_ct_samples *callers, int64_t views,
                           int64_t columns, tl_error *error) {
    TL_TRY(TL_ADOPT(tl_ct_samples, mine, callers, error));
    TL_TRY(tl_array_expect(&mine->projections, "projection", 3, (int64_t[]){views, -1, columns},
                           error));
    if (mine->projections.shape[2] > TL_CT_MAX_COLUMNS)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the projections have more than %d columns",
                       TL_CT_MAX_COLUMNS);
    float size = 0;
    for (int power = 0; power < TL_COUNT(mine->hardening); power++)
        size += fabsf(mine->hardening[power]);
    if (!isfinite(size))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the beam-hardening terms are not all finite");
    if (!(mine->least_signal >= 0 && isfinite(mine->least_signal)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the least signal must be finite, and 0 or more");
    if (size == 0)
        mine->hardening[1] = 1;
    if (mine->dark.data && !mine->flat.data)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a dark was given without a flat");
    TL_TRY(expect_field(&mine->flat, "flat", &mine->projections, error));
    return expect_field(&mine->dark, "dark", &mine->projections, error);
}

bool tl_samples_are_on_host(const tl_ct_samples *samples) {
    return samples->projections.place == TL_PLACE_HOST && samples->flat.place == TL_PLACE_HOST &&
           samples->dark.place == TL_PLACE_HOST;
}

tl_ct_samples tl_samples_rows(const tl_ct_samples *samples, int64_t first, int64_t count) {
    tl_ct_samples band = *samples;
    tl_array *const arrays[] = {&band.projections, &band.flat, &band.dark};
    for (int i = 0; i < TL_COUNT(arrays); i++)
        if (arrays[i]->data)
            *arrays[i] = tl_array_range(arrays[i], arrays[i]->ndim - 2, first, count);
    return band;
}

typedef struct integration {
    const tl_ct_samples *samples;
    const tl_array *integrals;
    _Atomic int64_t repaired;
} integration;

static void integrate_view(void *context, int64_t view, int thread) {
    (void)thread;
    integration *work = context;
    const int64_t *strides = work->integrals->strides;
    float *out = (float *)work->integrals->data + view * strides[0];
    for (int64_t row = 0; row < work->integrals->shape[1]; row++) {
        const int repaired =
            tl_row_of_integrals(work->samples, view, row, out + row * strides[1], strides[2]);
        if (repaired)
            work->repaired += repaired;
    }
}

tl_status tl_ct_line_integrals(const tl_ct_samples *samples, const tl_array *integrals,
                               int64_t *repaired, tl_error *error) {
    tl_ct_samples given;
    TL_TRY(tl_samples_adopt(&given, samples, -1, -1, error));
    TL_TRY(tl_array_expect(integrals, "output", 3, given.projections.shape, error));
    TL_TRY(tl_array_expect_output(integrals, "output", error));
    if (!tl_samples_are_on_host(&given) || integrals->place != TL_PLACE_HOST)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "tl_ct_line_integrals takes host arrays only");
    const int64_t *shape = integrals->shape;
    const int64_t threads = tl_ceil_div(shape[0] * shape[1] * shape[2], SAMPLES_A_THREAD);
    integration work = {&given, integrals, 0};
    tl_parallel_for((int)tl_min(threads, tl_default_threads()), shape[0], integrate_view, &work);
    if (repaired)
        *repaired = work.repaired;
    return TL_OK;
}
