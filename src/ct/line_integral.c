/* Line integrals on the host. */
#include "ct/line_integral.h"
#include "core/array.h"
#include "core/options.h"
#include "core/sizes.h"

int tl_row_of_integrals(const tl_ct_samples *samples, int64_t view, int64_t row, float *out,
                        int64_t step) {
    const tl_ct_samples local = *samples; /* so that stores to `out` force no reloads */
    const int columns = (int)local.projections.shape[2];
    int repaired = 0;
    for (int column = 0; column < columns;) {
        const float integral = tl_line_integral(&local, view, row, column);
        if (tl_is_good(integral)) {
            out[step * column++] = integral;
            continue;
        }
        const tl_gap gap = tl_find_gap(&local, view, row, column);
        for (; column < gap.end; column++, repaired++)
            out[step * column] = tl_gap_value(&gap, column);
    }
    return repaired;
}

static tl_status expect_field(const tl_array *field, const char *name, const tl_array *projections,
                              tl_error *error) {
    if (!field->data)
        return TL_OK;
    TL_TRY(tl_array_expect(field, name, 2, projections->shape + 1, error));
    if (field->type != TL_F32)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the %s array must be f32", name);
    return TL_OK;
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
    if (size == 0)
        mine->hardening[1] = 1;
    if (mine->dark.data && !mine->flat.data)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a dark was given without a flat");
    TL_TRY(expect_field(&mine->flat, "flat", &mine->projections, error));
    return expect_field(&mine->dark, "dark", &mine->projections, error);
}

tl_status tl_ct_line_integrals(const tl_ct_samples *samples, const tl_array *integrals,
                               int64_t *repaired, tl_error *error) {
    tl_ct_samples given;
    TL_TRY(tl_samples_adopt(&given, samples, -1, -1, error));
    TL_TRY(tl_array_expect(integrals, "output", 3, given.projections.shape, error));
    TL_TRY(tl_array_expect_output(integrals, "output", error));
    if (given.projections.place != TL_PLACE_HOST || given.flat.place != TL_PLACE_HOST ||
        given.dark.place != TL_PLACE_HOST || integrals->place != TL_PLACE_HOST)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "tl_ct_line_integrals takes host arrays only");
    int64_t count = 0;
    const int64_t *strides = integrals->strides;
    for (int64_t view = 0; view < integrals->shape[0]; view++)
        for (int64_t row = 0; row < integrals->shape[1]; row++)
            count += tl_row_of_integrals(
                &given, view, row, (float *)integrals->data + view * strides[0] + row * strides[1],
                strides[2]);
    if (repaired)
        *repaired = count;
    return TL_OK;
}
