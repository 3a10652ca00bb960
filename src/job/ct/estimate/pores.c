/* The rows of an interior scan leave the image's level open: a wider object takes more of each line
 * integral, and lowers it. But no part of the image can be below 0. So small slices are
 * reconstructed, and the width is lowered until their emptiest parts are at 0. */
#include "job/ct/estimate/pores.h"
#include "core/error.h"
#include "core/sizes.h"

enum { HALVINGS = 6 };
/* The ranks of the values that stand for the pores and for the matter, and the deviations by which
 * noise usually lowers the first, and at most. */
static const double PORE_RANK = 0.05, MATTER_RANK = 0.98, USUAL_DEVIATIONS = 0.5,
                    MOST_DEVIATIONS = 3;
static const double LEAST_DEPTH = 0.05; /* of the pores below 0, as a share of their contrast */
static const double NARROWEST = 1.02;

/* Leaves the values within the slices' circle in `work->values`, in order. */
static tl_status reconstruct(const trial_slices *work, double width, int64_t *count,
                             tl_error *error) {
    TL_TRY(trial_slices_make(work, width, error));
    *count = 0;
    for (int i = 0, x, y; i < work->geometry.rows * TRIAL_SIZE * TRIAL_SIZE; i++) {
        if (place_trial_voxel(i, &x, &y))
            work->values[(*count)++] = ((const float *)work->slices.data)[i];
    }
    qsort(work->values, (size_t)*count, sizeof *work->values, tl_order_doubles);
    return TL_OK;
}

static tl_status find_levels(const trial_slices *work, double width, double *pores, double *matter,
                             tl_error *error) {
    int64_t count;
    TL_TRY(reconstruct(work, width, &count, error));
    *pores = work->values[(int64_t)(PORE_RANK * (double)count)];
    *matter = work->values[(int64_t)(MATTER_RANK * (double)count)];
    return TL_OK;
}

static void negate_odd_views(const tl_array *views) {
    for (int64_t view = 1; view < views->shape[0]; view += 2)
        for (int64_t i = 0; i < views->strides[0]; i++)
            ((float *)views->data)[view * views->strides[0] + i] *= -1;
}

/* With every other view negated, the object cancels and the noise remains. */
static tl_status find_noise(const trial_slices *work, double *deviation, tl_error *error) {
    int64_t count;
    negate_odd_views(&work->samples.projections);
    TL_TRY(reconstruct(work, 1, &count, error));
    negate_odd_views(&work->samples.projections);
    *deviation = (work->values[5 * count / 6] - work->values[count / 6]) / 2;
    return TL_OK;
}

/* The level changes about evenly with the inverse of the width. */
tl_status narrow_to_pores(const trial_slices *work, double *width, tl_error *error) {
    double pores, matter, noise, too_wide = *width, fitting = NARROWEST;
    if (*width <= NARROWEST)
        return TL_OK;
    TL_TRY(find_levels(work, too_wide, &pores, &matter, error));
    const double least = -LEAST_DEPTH * (matter - pores);
    if (!(pores < least))
        return TL_OK;
    TL_TRY(find_noise(work, &noise, error));
    if (!(pores + MOST_DEVIATIONS * noise < least))
        return TL_OK;
    for (int i = 0; i <= HALVINGS; i++) {
        const double next = i ? 2 / (1 / too_wide + 1 / fitting) : fitting;
        TL_TRY(find_levels(work, next, &pores, &matter, error));
        const bool fits = pores + USUAL_DEVIATIONS * noise >= 0;
        if (!i && !fits) /* the object itself is negative */
            return TL_OK;
        *(fits ? &fitting : &too_wide) = next;
    }
    *width = round(200 / (1 / too_wide + 1 / fitting)) / 100;
    return TL_OK;
}
