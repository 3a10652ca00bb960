/* Choosing the outermost good views of a half turn, and extrapolating them until they are opposite.
 */
#include "ct/estimate/axis/seam_ends.h"
#include "core/parallel.h"

enum { SEAM_VIEWS = 8, FAULTY_VIEWS = 3, END_STEPS = FAULTY_VIEWS + 2 };

static const tl_stop *stop_from_end(const tl_opposites *work, int64_t side, int64_t skipped) {
    return &work->orbit.stops[side ? work->orbit.count - 1 - skipped : skipped];
}

/* How much each of the outermost views at both ends of the scan differs from the next. */
typedef struct end_steps {
    const tl_opposites *work;
    double sizes[2][END_STEPS];
} end_steps;

static void measure_step(void *context, int64_t index, int thread) {
    (void)thread;
    end_steps *steps = context;
    const tl_opposites *work = steps->work;
    const int64_t side = index / END_STEPS, skipped = index % END_STEPS;
    const int64_t one = stop_from_end(work, side, skipped)->view,
                  other = stop_from_end(work, side, skipped + 1)->view;
    double sum = 0;
    for (int64_t row = 0; row < work->pairs.rows; row++)
        for (int column = 0; column < work->pairs.columns; column++)
            sum += fabsf(tl_clean_sample(work, one, row, column) -
                         tl_clean_sample(work, other, row, column));
    steps->sizes[side][skipped] = sum;
}

/* Returns the outermost good view at one end of the scan. It skips a view that differs from its
 * neighbor far more than the next views do, as after a late shutter or a lost frame. */
static const tl_stop *sound_end(const end_steps *steps, int side) {
    const double *sizes = steps->sizes[side];
    int skipped = FAULTY_VIEWS;
    while (skipped > 0 && !(sizes[skipped - 1] > 2 * (sizes[skipped] + sizes[skipped + 1])))
        skipped--;
    return stop_from_end(steps->work, side, skipped);
}

/* Fits a straight line in angle through the views at one end of a half turn, and extrapolates it to
 * `angle_rad`. The fit uses at least two angles, and more while the detector's edge has moved less
 * than two columns. */
static void extrapolate_end(const tl_opposites *work, int row, int side, double angle_rad) {
    const tl_orbit *orbit = &work->orbit;
    const int inward = side ? -1 : 1;
    const tl_stop *end = work->ends[side];
    const int64_t available = side ? end - orbit->stops + 1 : orbit->count - (end - orbit->stops);
    int count = 1;
    double mean = end->angle_rad, spread = 0;
    for (; count < available; count++) {
        const double reached = fabs(end[inward * (count - 1)].angle_rad - end->angle_rad);
        const double next = fabs(end[inward * count].angle_rad - end->angle_rad);
        if (reached > 0.3 * orbit->step_rad &&
            (count >= SEAM_VIEWS || next * work->pairs.columns > 4))
            break;
        mean += end[inward * count].angle_rad;
    }
    mean /= count;
    for (int i = 0; i < count; i++)
        spread += pow(end[inward * i].angle_rad - mean, 2);
    for (int i = 0; i < count; i++) {
        const tl_stop *stop = &end[inward * i];
        const double weight = 1.0 / count + (stop->angle_rad - mean) * (angle_rad - mean) / spread;
        for (int column = 0; column < work->pairs.columns; column++)
            tl_line_of(&work->pairs, 0, row, side)[column] +=
                (float)(weight * tl_clean_sample(work, stop->view, row, column));
    }
}

double tl_opposites_take_ends(tl_opposites *work, int64_t inset) {
    const tl_stop *ends[] = {work->ends[0] + inset, work->ends[1] - inset};
    for (int side = 0; side < 2; side++)
        for (int row = 0; row < work->pairs.rows; row++)
            for (int column = 0; column < work->pairs.columns; column++)
                tl_line_of(&work->pairs, 0, row, side)[column] =
                    tl_clean_sample(work, ends[side]->view, row, column);
    return M_PI - ends[1]->angle_rad + ends[0]->angle_rad;
}

static void extrapolate_line(void *context, int64_t line, int thread) {
    (void)thread;
    const tl_opposites *work = context;
    const int side = (int)(line % 2);
    extrapolate_end(work, (int)(line / 2), side,
                    side * M_PI + (tl_opposites_span_rad(work) - M_PI) / 2);
}

void tl_join_seam_ends(tl_opposites *work) {
    end_steps steps = {work, {{0}}};
    const int threads = tl_opposites_threads(work, 4 * END_STEPS);
    if (work->orbit.count > 4 * SEAM_VIEWS)
        tl_parallel_for(threads, 2 * END_STEPS, measure_step, &steps);
    for (int side = 0; side < 2; side++)
        work->ends[side] = sound_end(&steps, side);
    tl_parallel_for(threads, 2 * (int64_t)work->pairs.rows, extrapolate_line, work);
}
