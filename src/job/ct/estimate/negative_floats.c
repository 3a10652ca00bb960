/* Each line is compared with its own higher edge, so a flicker of the beam has no effect. Medians
 * over the views leave out faulty ones. */
#include "job/ct/estimate/negative_floats.h"
#include "core/sizes.h"
#include <math.h>
#include <stdlib.h>

/* Multiples of the noise, for a fall that is real and for a rise that is not. */
static const double CLEAR_FALL = 8, CHANCE_RISE = 4;
/* Shares of the fall, by which an uneven beam may rise, and the air may lie above 0. */
static const double UNEVEN_BEAM = 0.03, NEAR_ZERO = 0.25;

enum { MOST_VIEWS = 16 };
enum { EDGE, RISE, FALL, MEASURES };

static double mean_of_band(const float *values, int64_t band) {
    double sum = 0;
    for (int64_t i = 0; i < band; i++)
        sum += values[i];
    return sum / (double)band;
}

/* Raises each of `most` to this line's measure. */
static void measure_line(const float *line, int64_t columns, int64_t band, double most[MEASURES]) {
    const double edge = fmax(mean_of_band(line, band), mean_of_band(line + columns - band, band));
    most[EDGE] = fmax(most[EDGE], edge);
    for (int64_t first = 0; first + band <= columns; first += band) {
        const double above = mean_of_band(line + first, band) - edge;
        most[RISE] = fmax(most[RISE], above), most[FALL] = fmax(most[FALL], -above);
    }
}

bool is_wholly_negative(const tl_array *sample, int64_t band, double noise) {
    const int64_t views = tl_min(sample->shape[0], MOST_VIEWS);
    const int64_t rows = sample->shape[1], columns = sample->shape[2];
    double measures[MEASURES][MOST_VIEWS], usual[MEASURES];
    for (int64_t view = 0; view < views; view++) {
        double most[MEASURES] = {[EDGE] = -INFINITY};
        for (int64_t row = 0; row < rows; row++)
            measure_line((const float *)sample->data + (view * rows + row) * columns, columns, band,
                         most);
        for (int i = 0; i < MEASURES; i++)
            measures[i][view] = most[i];
    }
    for (int i = 0; i < MEASURES; i++) {
        qsort(measures[i], (size_t)views, sizeof(double), tl_order_doubles);
        usual[i] = measures[i][views / 2];
    }
    return usual[FALL] > CLEAR_FALL * noise && usual[EDGE] < NEAR_ZERO * usual[FALL] &&
           usual[RISE] < UNEVEN_BEAM * usual[FALL] + CHANCE_RISE * noise;
}
