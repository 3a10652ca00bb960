/* Estimating the stripes of the rows in which the axis is sought. */
#include "ct/estimate/axis/clean_samples.h"
#include "core/parallel.h"

enum { STRIPE_COLUMNS = 512, SAMPLES_A_THREAD = 1 << 14 };

int tl_opposites_threads(const tl_opposites *work, int64_t views) {
    const int64_t samples = views * work->pairs.rows * work->pairs.columns;
    return (int)tl_min(tl_default_threads(), tl_ceil_div(samples, SAMPLES_A_THREAD));
}

static float middle_of_five(const float v[5]) {
    return tl_middle_of(v[2], fmaxf(fminf(v[0], v[1]), fminf(v[3], v[4])),
                        fminf(fmaxf(v[0], v[1]), fmaxf(v[3], v[4])));
}

/* A stripe is its own mirror image, so it would attract the axis. Stripes are estimated as the mean
 * over the views minus its running median. The edges of a centered cylinder are steps, which the
 * median keeps. A piece is a stretch of a row. */
static void find_stripes(void *context, int64_t piece, int thread) {
    (void)thread;
    const tl_opposites *work = context;
    const int64_t columns = work->pairs.columns, in_row = tl_ceil_div(columns, STRIPE_COLUMNS);
    const int64_t row = piece / in_row, first = piece % in_row * STRIPE_COLUMNS;
    const int64_t end = tl_min(first + STRIPE_COLUMNS, columns);
    const int64_t from = tl_max(first - 2, 0), count = tl_min(end + 2, columns) - from;
    const int64_t views = work->integrals->shape[0], *strides = work->integrals->strides;
    float room[STRIPE_COLUMNS + 8] = {0}, *means = room + 2;
    for (int64_t view = 0; view < views; view++) {
        const float *line = (const float *)work->integrals->data + view * strides[0] +
                            row * strides[1] + from * strides[2];
        for (int64_t i = 0; i < count; i++)
            means[i] += line[i * strides[2]] / (float)views;
    }
    means[-2] = means[-1] = means[0];
    means[count + 1] = means[count] = means[count - 1];
    for (int64_t column = first; column < end; column++)
        work->stripes[row * columns + column] =
            means[column - from] - middle_of_five(means + column - from - 2);
}

tl_status tl_find_axis_stripes(tl_opposites *work, tl_error *error) {
    const int64_t rows = work->pairs.rows, columns = work->pairs.columns;
    TL_TRY(TL_NEW(work->stripes, rows * columns, "finding the axis", error));
    tl_parallel_for(tl_opposites_threads(work, work->integrals->shape[0]),
                    rows * tl_ceil_div(columns, STRIPE_COLUMNS), find_stripes, work);
    return TL_OK;
}
