/* Walking downhill on the squared difference, in ever smaller steps, and then fitting a parabola.
 */
#include "job/ct/estimate/slice_shift.h"
#include "core/sizes.h"
#include <math.h>

enum { FARTHEST = 32, FIRST_STEP = 4, SAMPLED_LINES = 256 };
static const double BETTER = 0.8; /* than no shift */
static const double ALIKE = 0.3;  /* the misfit, as a share of that of unrelated slices */

typedef struct slice_pair {
    const float *fixed, *moved;
    int64_t size, lines, reach;
} slice_pair;

/* Over the square inside the field's circle. Samples are means of 2 x 2 voxels, against noise. */
static double misfit_at(const slice_pair *pair, int64_t right, int64_t down, double *unrelated) {
    const int64_t size = pair->size, rim = tl_max(pair->reach + 2, size * 3 / 20);
    const int64_t lines = pair->lines, top = tl_max(pair->reach + 2, lines * 3 / 20);
    double misfit = 0, sum = 0, squares = 0, count = 0;
    for (int64_t line = top; line < lines - top; line += tl_ceil_div(lines, SAMPLED_LINES))
        for (int64_t column = rim; column < size - rim; column++, count++) {
            const float *a = pair->fixed + line * size + column;
            const float *b = pair->moved + (line + down) * size + column + right;
            const double one = a[0] + a[1] + a[size] + a[size + 1];
            const double other = b[0] + b[1] + b[size] + b[size + 1];
            misfit += pow(one - other, 2);
            sum += one + other;
            squares += one * one + other * other;
        }
    if (unrelated)
        *unrelated = squares - sum * sum / (2 * count);
    return misfit;
}

static double vertex_of(double before, double least, double after) {
    const double bend = before - 2 * least + after;
    return bend > 0 ? fmin(fmax((before - after) / (2 * bend), -0.5), 0.5) : 0;
}

slice_shift find_slice_shift(const float *fixed, const float *moved, int64_t size, int64_t lines) {
    const slice_pair pair = {fixed, moved, size, lines, tl_min(FARTHEST, tl_min(size, lines) / 8)};
    double unrelated;
    const double unmoved = misfit_at(&pair, 0, 0, &unrelated);
    double least = unmoved;
    int64_t right = 0, down = 0;
    for (int64_t step = FIRST_STEP; step;) {
        const int64_t from_right = right, from_down = down;
        for (int i = 0; i < 9; i++) {
            const int64_t x = from_right + (i % 3 - 1) * step, y = from_down + (i / 3 - 1) * step;
            const double misfit =
                tl_max(llabs(x), llabs(y)) > pair.reach ? INFINITY : misfit_at(&pair, x, y, NULL);
            if (misfit < least)
                least = misfit, right = x, down = y;
        }
        step /= right == from_right && down == from_down ? 2 : 1;
    }
    if (!(least < BETTER * unmoved && least < ALIKE * unrelated))
        return (slice_shift){0};
    return (slice_shift){(double)right + vertex_of(misfit_at(&pair, right - 1, down, NULL), least,
                                                   misfit_at(&pair, right + 1, down, NULL)),
                         (double)down + vertex_of(misfit_at(&pair, right, down - 1, NULL), least,
                                                  misfit_at(&pair, right, down + 1, NULL))};
}
