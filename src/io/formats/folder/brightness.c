/* A coarse look at a few frames. A flat is nowhere darker than the projections, a dark is nowhere
 * brighter, and neither changes as the object turns. */
#include "io/formats/folder/brightness.h"
#include "io/stacks/staged.h"
#include <math.h>

/* The beam may fade or flicker by this share between the flats and the projections. */
static const double DRIFT = 0.1;

tl_status look_at(io_stack *stack, int64_t frame, look *seen, tl_error *error) {
    tl_status status;
    io_stack *binned = NULL;
    float *means = NULL;
    const int64_t rows = tl_min(stack->rows, LOOK_ROWS), height = stack->rows / rows;
    /* A frame that is decoded whole is read once, and any other only at the rows that are used. */
    const bool is_whole = io_is_decoded_whole(stack);
    TL_STEP(io_binned_stack(stack, (io_bins){1, 1, tl_ceil_div(stack->columns, LOOK_COLUMNS), 0},
                            &binned, error));
    const int64_t columns = binned->columns;
    TL_STEP(TL_NEW(means, stack->rows * columns, stack->path, error));
    if (is_whole)
        TL_STEP(io_read(binned, io_span(frame, 1), io_span(0, stack->rows), means, error));
    for (int64_t i = 0, row = height / 2; i < rows; i++, row += height) {
        if (!is_whole)
            TL_STEP(
                io_read(binned, io_span(frame, 1), io_span(row, 1), means + row * columns, error));
        for (int64_t column = 0; column < columns; column++) {
            const float mean = means[row * columns + column];
            seen->means[seen->frames][i * columns + column] = isfinite(mean) ? mean : 0;
        }
    }
    seen->boxes = (int)(rows * columns);
    seen->frames++;
done:
    io_stack_close(&binned);
    free(means);
    return status;
}

tl_status look_through(io_stack *stack, look *seen, tl_error *error) {
    const int64_t count = tl_min(stack->frames, LOOK_FRAMES);
    *seen = (look){0};
    for (int64_t i = 0; i < count; i++)
        TL_TRY(look_at(stack, i * stack->frames / count, seen, error));
    return TL_OK;
}

static double mean_of(const look *seen, int frame) {
    double sum = 0;
    for (int box = 0; box < seen->boxes; box++)
        sum += seen->means[frame][box];
    return sum / seen->boxes;
}

/* One flat may lack the beam, and one dark may have it, so each is judged by its best frame. */
static int extreme_frame(const look *seen, double sign) {
    int best = 0;
    for (int frame = 1; frame < seen->frames; frame++)
        best = sign * mean_of(seen, frame) > sign * mean_of(seen, best) ? frame : best;
    return best;
}

static double brightest(const look *seen) {
    return mean_of(seen, extreme_frame(seen, 1));
}

static double darkest(const look *seen) {
    return mean_of(seen, extreme_frame(seen, -1));
}

/* By how much the projections exceed a frame, as a share of their mean, or with a sign of -1 fall
 * short of it. It holds for nine boxes in ten, as the others may be noise or stray hits. */
static double excess(const look *projections, const float *frame, float sign) {
    float most[LOOK_ROWS * LOOK_COLUMNS] = {0};
    for (int box = 0; box < projections->boxes; box++) {
        most[box] = -INFINITY;
        for (int view = 0; view < projections->frames; view++)
            most[box] = fmaxf(most[box], sign * (projections->means[view][box] - frame[box]));
    }
    qsort(most, projections->boxes, sizeof *most, tl_order_floats);
    const int rank = projections->boxes * 9 / 10;
    return most[rank] / brightest(projections);
}

static double flat_excess(const look *seen, const look *projections) {
    return excess(projections, seen->means[extreme_frame(seen, 1)], 1);
}

folder_role look_role(const look *seen, const look *projections) {
    const double level = brightest(projections);
    if (!seen->frames || seen->boxes != projections->boxes || !(level > 0))
        return ROLE_DATA;
    if (brightest(seen) > 1.01 * level &&
        flat_excess(seen, projections) < DRIFT * brightest(seen) / level)
        return ROLE_FLATS;
    const bool is_dark = darkest(seen) < (1 - DRIFT) * darkest(projections) &&
                         excess(projections, seen->means[extreme_frame(seen, -1)], -1) < DRIFT / 5;
    return is_dark ? ROLE_DARKS : ROLE_DATA;
}

/* The most by which a box changes from the first frame, once the frames are equally bright. */
static double change_of(const look *seen) {
    double most = 0;
    for (int frame = 1; frame < seen->frames; frame++) {
        const double gain = mean_of(seen, 0) / mean_of(seen, frame);
        for (int box = 0; box < seen->boxes; box++)
            most = fmax(most, fabs(gain * seen->means[frame][box] - seen->means[0][box]));
    }
    return most;
}

bool look_is_still(const look *seen, const look *projections) {
    const double level = brightest(projections);
    return change_of(seen) / fmax(level, brightest(seen)) <=
           fmax(0.01, change_of(projections) / level / 4);
}

/* A flat then matches the projections where they show air, and a dark is level but not blank. */
bool look_is_plain(const look *seen, const look *projections) {
    const folder_role role = look_role(seen, projections);
    if (!role || !look_is_still(seen, projections))
        return false;
    if (role == ROLE_FLATS)
        return darkest(seen) > 1.05 * brightest(projections) &&
               flat_excess(seen, projections) > -DRIFT;
    double deviation = 0;
    for (int box = 0; box < seen->boxes; box++)
        deviation += fabs(seen->means[0][box] - mean_of(seen, 0)) / seen->boxes;
    return darkest(seen) >= 1 && brightest(seen) < brightest(projections) / 2 &&
           deviation < DRIFT * darkest(seen);
}

bool look_contradicts(const look *seen, const look *projections, folder_role role) {
    const double level = brightest(projections);
    return level > 0 && (role == ROLE_FLATS ? brightest(seen) < darkest(projections) / 4
                                            : darkest(seen) > level);
}

bool look_outshines(const look *seen, const look *projections, double factor) {
    return brightest(seen) > factor * brightest(projections);
}

double look_shadow(const look *seen, const look *flat, const look *projections) {
    return (brightest(flat) - brightest(seen)) / (brightest(flat) - brightest(projections));
}
