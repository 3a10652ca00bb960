/* One step of Lucas and Kanade's registration. The slopes that weigh the misfit are those of the
 * reprojection, which hardly shares the view's noise. */
#include "job/ct/calibrate/view_match.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "job/ct/reading/cubic.h"

enum { EDGE_VIEWS = 32, REACH = 3, MARGIN = 2 };
static const double COVERED_SHARE = 0.2; /* of the thickest column, at an edge */
static const double TAPER_SHARE = 0.15;  /* of the detector, on each side */
static const double DAMPING = 1e-3; /* holds a view still along a direction that shows nothing */

static double column_mean(const small_views *small, int64_t view, int64_t column) {
    const float *values = small->values + view * small_pixels(small) + column;
    double sum = 0;
    for (int64_t row = 0; row < small->rows; row++)
        sum += values[row * small->columns];
    return sum / (double)small->rows;
}

static void lower_view(void *user, int64_t view, int thread) {
    (void)thread;
    const small_views *small = user;
    const float air =
        (float)fmin(column_mean(small, view, 1), column_mean(small, view, small->columns - 2));
    for (int64_t i = 0; i < small_pixels(small); i++)
        small->values[view * small_pixels(small) + i] -= air;
}

bool take_out_air(const small_views *small, bool is_offset) {
    double edges[2] = {0}, peak = 0;
    for (int64_t view = 0; view < small->views; view += tl_ceil_div(small->views, EDGE_VIEWS)) {
        double largest = 0;
        for (int64_t column = 0; column < small->columns; column++)
            largest = fmax(largest, column_mean(small, view, column));
        edges[0] += column_mean(small, view, 1);
        edges[1] += column_mean(small, view, small->columns - 2);
        peak += largest;
    }
    if ((is_offset ? fmin : fmax)(edges[0], edges[1]) > COVERED_SHARE * peak)
        return false;
    tl_parallel_for(tl_default_threads(), small->views, lower_view, (void *)small);
    return true;
}

void move_view(const small_views *small, int64_t view, view_shift shift, float *room,
               float *moved) {
    const int64_t rows = small->rows, columns = small->columns;
    const float *values = small->values + view * small_pixels(small);
    const int64_t whole = (int64_t)floor(shift.columns);
    const cubic_taps across = cubic_at(shift.columns, columns);
    const int64_t first = tl_min(tl_max(1 - whole, 0), columns);
    const int64_t end = tl_max(tl_min(columns - 2 - whole, columns), first);
    for (int64_t row = 0; row < rows; row++, moved += columns) {
        const cubic_taps down = cubic_at((double)row + shift.rows, rows);
        const float *a = values + down.columns[0] * columns,
                    *b = values + down.columns[1] * columns;
        const float *c = values + down.columns[2] * columns,
                    *d = values + down.columns[3] * columns;
        const float *w = down.weights;
#pragma omp simd
        for (int64_t i = 0; i < columns; i++)
            room[i] = w[0] * a[i] + w[1] * b[i] + w[2] * c[i] + w[3] * d[i];
        w = across.weights;
#pragma omp simd
        for (int64_t i = first; i < end; i++)
            moved[i] = w[0] * room[i + whole - 1] + w[1] * room[i + whole] +
                       w[2] * room[i + whole + 1] + w[3] * room[i + whole + 2];
        for (int64_t i = 0; i < first; i++)
            moved[i] = room[0];
        for (int64_t i = end; i < columns; i++)
            moved[i] = room[columns - 1];
    }
}

/* Subtracts the mean over a tent. Past the edges, the outermost pixels stand in. */
void sharpen_view(const small_views *small, float *values, float *room) {
    const int64_t rows = small->rows, columns = small->columns;
    const int height = rows >= FEWEST_MATCHED_ROWS ? REACH : 0;
    const float scale = 1 / (float)((REACH + 1) * (REACH + 1) * (height + 1) * (height + 1));
    float *copy = room, *line = room + rows * columns + REACH;
    memcpy(copy, values, sizeof *copy * (size_t)(rows * columns));
    for (int64_t row = 0; row < rows; row++, values += columns) {
        memset(line, 0, sizeof *line * (size_t)columns);
        for (int k = -height; k <= height; k++) {
            const float *from = copy + tl_min(tl_max(row + k, 0), rows - 1) * columns;
            const float weight = (float)(height + 1 - abs(k));
#pragma omp simd
            for (int64_t i = 0; i < columns; i++)
                line[i] += weight * from[i];
        }
        for (int k = 1; k <= REACH; k++)
            line[-k] = line[0], line[columns - 1 + k] = line[columns - 1];
        for (int k = -REACH; k <= REACH; k++) {
            const float weight = scale * (float)(REACH + 1 - abs(k));
#pragma omp simd
            for (int64_t i = 0; i < columns; i++)
                values[i] -= weight * line[i + k];
        }
        for (int i = 0; i < REACH; i++)
            values[i] = values[columns - 1 - i] = 0;
    }
}

/* Rises from 0 where a shift may bring in what was not measured, to 1 further in. */
static float taper_at(int64_t index, int64_t pixels, double shift) {
    const double place = (double)index + shift;
    const double inside =
        fmin(fmin((double)index, place), (double)(pixels - 1) - fmax((double)index, place));
    const double x = fmin(fmax((inside - MARGIN) / (TAPER_SHARE * (double)pixels), 0), 1);
    return (float)(x * x * (3 - 2 * x));
}

/* Sums of the products of the reprojection's two slopes with the view's, and with the misfit. */
enum { ACROSS, DOWN, MISFIT, FACTORS };

typedef struct match_sums {
    double of[2][FACTORS], weights[2], misfit, count;
} match_sums;

static void add_row(const float *seen, const float *made, const float *taper, int64_t columns,
                    int64_t step, double weight, match_sums *sums) {
    float xx = 0, xy = 0, xr = 0, yx = 0, yy = 0, yr = 0, x2 = 0, y2 = 0, r2 = 0, count = 0;
#pragma omp simd reduction(+ : xx, xy, xr, yx, yy, yr, x2, y2, r2, count)
    for (int64_t i = 1; i < columns - 1; i++) {
        const float x = taper[i] * (made[i + 1] - made[i - 1]) / 2;
        const float y = taper[i] * (made[i + step] - made[i - step]) / 2;
        const float across = (seen[i + 1] - seen[i - 1]) / 2;
        const float down = (seen[i + step] - seen[i - step]) / 2, r = seen[i] - made[i];
        xx += x * across, xy += x * down, xr += x * r, x2 += x * x;
        yx += y * across, yy += y * down, yr += y * r, y2 += y * y;
        r2 += taper[i] * r * r, count += taper[i];
    }
    const float own[2][FACTORS] = {{xx, xy, xr}, {yx, yy, yr}};
    for (int i = 0; i < 2; i++)
        for (int k = 0; k < FACTORS; k++)
            sums->of[i][k] += weight * own[i][k];
    sums->weights[ACROSS] += weight * weight * x2, sums->weights[DOWN] += weight * weight * y2;
    sums->misfit += weight * r2, sums->count += weight * count;
}

view_match match_view(const small_views *small, const float *moved, const float *reprojected,
                      view_shift shift, float *room) {
    const bool has_rows = small->rows >= FEWEST_MATCHED_ROWS;
    const int64_t columns = small->columns;
    match_sums sums = {0};
    for (int64_t column = 0; column < columns; column++)
        room[column] = taper_at(column, columns, shift.columns);
    for (int64_t row = has_rows; row < small->rows - has_rows; row++)
        add_row(moved + row * columns, reprojected + row * columns, room, columns,
                has_rows * columns, has_rows ? taper_at(row, small->rows, shift.rows) : 1, &sums);
    double(*of)[FACTORS] = sums.of;
    /* Far from the match, the two slopes have little in common. */
    for (int i = ACROSS; i <= DOWN; i++)
        of[i][i] = fmax(of[i][i], sums.weights[i]);
    const double damping = DAMPING * (of[ACROSS][ACROSS] + of[DOWN][DOWN]);
    const double a = of[ACROSS][ACROSS] + damping, b = of[ACROSS][DOWN];
    const double c = of[DOWN][ACROSS], d = of[DOWN][DOWN] + damping, determinant = a * d - b * c;
    if (!(determinant > 0 && a > 0))
        return (view_match){0};
    const double noise = sums.misfit / sums.count;
    return (view_match){
        {(b * of[DOWN][MISFIT] - d * of[ACROSS][MISFIT]) / determinant,
         (c * of[ACROSS][MISFIT] - a * of[DOWN][MISFIT]) / determinant},
        {noise * sums.weights[ACROSS] / (a * a), noise * sums.weights[DOWN] / (d * d)}};
}
