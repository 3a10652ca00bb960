/* A shutter darkens a view at once, a pillar moves in from the side, and a lost frame shows
 * nothing. An object can darken all of a view too, if it is wider than the detector, but it does so
 * gradually and from the middle. */
#include "job/ct/estimate/blank_views.h"
#include "core/error.h"
#include "core/sizes.h"
#include "ct/correction/line_integral.h"
#include "job/ct/estimate/pixel_record.h"

enum { BANDS = 32, FEWEST_VIEWS = 8, SUDDEN_VIEWS = 2, FEWEST_SMOOTH = 48, GLARING_BANDS = 3 };
/* A blank view is at least seven times darker than the clear ones. Integrals may be in any unit,
 * so its excess must also be large beside their steps from view to view, and beside their mean. */
static const double LEAST_EXCESS = 2, USUAL_STEPS = 12, MEAN_SHARE = 0.5;
/* A pillar that lets more through than this line integral spoils less than a gap in the angles. */
static const double OPAQUE = 4.5;
/* The least that a shadow adds to a view's mean, and the largest share of the views that it hides.
 */
static const double LEAST_ADDED = 0.08, MOST_HIDDEN = 0.45;
/* The least that a glare takes from some band, and the least share that it takes from the mean. */
static const double LEAST_GLARE = 0.15, GLARE_SHARE = 0.05;
/* Shares of the usual contrast: the most in an empty view, and the least in those beside it. */
static const double EMPTY_CONTRAST = 0.15, FULL_CONTRAST = 0.6;

/* Line integrals that describe a view. A band counts with its clearest row, as a pillar hides all
 * rows. The contrast is the most that a row's bands differ, and "inner" is the middle half of the
 * detector. Darkening and clearing are the most that a band has changed since the view before. */
enum { MEAN, CLEAREST, DARKEST, CONTRAST, INNER_CONTRAST, DARKENING, CLEARING, EDGE };
enum { LIGHTEST = EDGE + 2, LEVELS }; /* the signed mean of the bands */

typedef struct view_levels {
    double *of[LEVELS], *sorted;
    int64_t views;
    bool *is_blank;
} view_levels;

static double band_mean(const float *line, int64_t width) {
    const int64_t step = tl_ceil_div(width, 16);
    double sum = 0;
    for (int64_t column = 0; column < width; column += step)
        sum += line[column];
    return sum / (double)tl_ceil_div(width, step);
}

/* `before` has the bands of the view before, and takes this one's. */
static void measure_view(const tl_array *integrals, int64_t view, const view_levels *levels,
                         double *before) {
    const int64_t rows = integrals->shape[1], columns = integrals->shape[2];
    const int bands = (int)tl_min(BANDS, tl_max(columns / 2, 1));
    double lowest[BANDS] = {0}, made[LEVELS] = {[CLEAREST] = INFINITY, [EDGE] = INFINITY, INFINITY};
    for (int64_t row = 0; row < rows; row++) {
        const float *line = (const float *)integrals->data + view * integrals->strides[0] +
                            row * integrals->strides[1];
        double low = INFINITY, high = -INFINITY, inner = -INFINITY;
        for (int band = 0; band < bands; band++) {
            const int64_t first = band * columns / bands;
            const double mean = band_mean(line + first, (band + 1) * columns / bands - first);
            made[MEAN] += fabs(mean) / (double)(rows * bands);
            lowest[band] = row && lowest[band] < mean ? lowest[band] : mean;
            low = mean < low ? mean : low, high = mean > high ? mean : high;
            if (4 * band >= bands && 4 * band < 3 * bands && mean > inner)
                inner = mean;
        }
        made[CONTRAST] = fmax(made[CONTRAST], high - low);
        made[INNER_CONTRAST] = fmax(made[INNER_CONTRAST], inner - low);
        made[EDGE] = fmin(made[EDGE], line[0]);
        made[EDGE + 1] = fmin(made[EDGE + 1], line[columns - 1]);
    }
    for (int band = 0; band < bands; band++) {
        made[CLEAREST] = fmin(made[CLEAREST], lowest[band]);
        made[DARKEST] = fmax(made[DARKEST], lowest[band]);
        made[DARKENING] = fmax(made[DARKENING], lowest[band] - before[band]);
        made[CLEARING] = fmax(made[CLEARING], before[band] - lowest[band]);
        made[LIGHTEST] += lowest[band] / bands;
        before[band] = lowest[band];
    }
    made[EDGE] = fmax(made[EDGE], lowest[0]);
    made[EDGE + 1] = fmax(made[EDGE + 1], lowest[bands - 1]);
    if (levels->is_blank[view]) { /* its samples were void, and read as air */
        made[MEAN] = made[CLEAREST] = made[EDGE] = made[EDGE + 1] = INFINITY;
    }
    for (int level = 0; level < LEVELS; level++)
        levels->of[level][view] = made[level];
}

/* Over the views that are not blank so far: of a level, or of its steps from view to view. */
static double quantile(const view_levels *levels, int level, double share, bool of_steps) {
    const double *values = levels->of[level];
    int64_t count = 0;
    for (int64_t view = of_steps; view < levels->views; view++)
        if (!levels->is_blank[view])
            levels->sorted[count++] =
                of_steps ? fabs(values[view] - values[view - 1]) : values[view];
    qsort(levels->sorted, (size_t)count, sizeof *levels->sorted, tl_order_doubles);
    return count ? levels->sorted[(int64_t)(share * (double)count)] : NAN;
}

/* Whether the views from `outside` on, in the direction `step`, are much clearer than the run. */
static bool is_sudden(const view_levels *levels, int64_t outside, int step, double jump) {
    const int64_t inner = tl_min(tl_max(outside - step * SUDDEN_VIEWS, 0), levels->views - 1);
    const int64_t outer = tl_min(tl_max(outside + step * (SUDDEN_VIEWS - 1), 0), levels->views - 1);
    const double *clearest = levels->of[CLEAREST];
    return outside >= 0 && outside < levels->views &&
           fmax(clearest[inner], clearest[outside - step]) -
                   fmin(clearest[outer], clearest[outside]) >
               jump;
}

static bool hides_edge(const view_levels *levels, int64_t view, const double limits[2]) {
    return levels->of[EDGE][view] > limits[0] || levels->of[EDGE + 1][view] > limits[1];
}

/* The views in which a pillar hides only an edge are of no use either. */
static void mark_with_half_hidden(const view_levels *levels, int64_t first, int64_t end,
                                  const double edge_limits[2]) {
    memset(levels->is_blank + first, true, (size_t)(end - first));
    for (int step = -1; step <= 1; step += 2)
        for (int64_t view = step < 0 ? first - 1 : end;
             view >= 0 && view < levels->views && hides_edge(levels, view, edge_limits);
             view += step)
            levels->is_blank[view] = true;
}

static int64_t end_of_run(const view_levels *levels, int level, int64_t view, double limit) {
    while (view < levels->views && levels->of[level][view] > limit)
        view++;
    return view;
}

/* A plate that is wider than the detector also hides the last of the air at once, but it is clearer
 * on the whole when it faces the beam. */
static void mark_dark_runs(const view_levels *levels, double excess, const double edge_limits[2]) {
    const double limit = quantile(levels, CLEAREST, 0.2, false) + excess;
    const double mean_limit = quantile(levels, MEAN, 0.2, false) + excess / 4;
    for (int64_t first = 0, end; first < levels->views; first = end + 1) {
        end = end_of_run(levels, CLEAREST, first, limit);
        if (end > first && end_of_run(levels, MEAN, first, mean_limit) >= end &&
            (is_sudden(levels, first - 1, -1, 0.75 * excess) ||
             is_sudden(levels, end, 1, 0.75 * excess)))
            mark_with_half_hidden(levels, first, end, edge_limits);
    }
}

/* A bit for each edge that is hidden in the view or the one beside it. */
static unsigned hidden_edges(const view_levels *levels, int64_t view, int step,
                             const double limits[2]) {
    const int64_t next = tl_min(tl_max(view + step, 0), levels->views - 1);
    unsigned edges = 0;
    for (int side = 0; side < 2; side++) {
        const double *edge = levels->of[EDGE + side];
        edges |= (unsigned)(fmax(edge[view], edge[next]) > limits[side]) << side;
    }
    return edges;
}

/* Whether something opaque enters at one edge and leaves at the other, or at an end of the scan. */
static bool crosses(const view_levels *levels, int64_t first, int64_t end, const double limits[2]) {
    const unsigned in = hidden_edges(levels, first, -1, limits);
    const unsigned out = hidden_edges(levels, end - 1, 1, limits);
    double darkest = 0;
    for (int64_t view = first; view < end; view++)
        darkest = fmax(darkest, fmax(levels->of[EDGE][view], levels->of[EDGE + 1][view]));
    if (first > 0 && end < levels->views)
        return darkest > OPAQUE && in && out && (in | out) == 3;
    /* The object itself passes the near edge of an offset detector, which is seldom in air. */
    const unsigned passed = first ? in : out;
    return darkest > OPAQUE && passed && 4 * (end - first) < levels->views &&
           quantile(levels, EDGE + (passed == 2), 0.5, false) <
               quantile(levels, EDGE + (passed != 2), 0.5, false) + LEAST_EXCESS / 8;
}

/* What lies within the field adds as much to one view as to another. On an offset detector it shows
 * in over half of them. */
static void mark_pillars(const view_levels *levels, const double edge_limits[2]) {
    const double usual = quantile(levels, MEAN, 0.35, false);
    const double limit =
        usual + fmax(LEAST_ADDED, 2 * (usual - quantile(levels, MEAN, 0.1, false)));
    if (quantile(levels, MEAN, 1 - MOST_HIDDEN, false) > limit)
        return;
    for (int64_t first = 0, end; first < levels->views; first = end + 1) {
        end = end_of_run(levels, MEAN, first, limit);
        if (end > first && crosses(levels, first, end, edge_limits))
            mark_with_half_hidden(levels, first, end, edge_limits);
    }
}

/* Runs in which a part of the detector darkens at once, until it clears at once. */
static void mark_shadows(const view_levels *levels) {
    const double *mean = levels->of[MEAN];
    const double usual = quantile(levels, MEAN, 1 - MOST_HIDDEN, false);
    const double jump = fmax(2 * LEAST_ADDED, USUAL_STEPS * quantile(levels, MEAN, 0.5, true));
    for (int64_t view = 1; view < levels->views; view++) {
        const double change = mean[view] - mean[view - 1];
        const int step = change > 0 ? 1 : -1;
        if (!isfinite(change) || fabs(change) < jump ||
            levels->of[change > 0 ? DARKENING : CLEARING][view] < LEAST_EXCESS)
            continue;
        const int64_t inside = view - (step < 0);
        int64_t past = inside;
        if (mean[inside] - fabs(change) / 2 < usual)
            continue;
        while (past >= 0 && past < levels->views &&
               mean[past] > mean[inside - step] + fabs(change) / 2)
            past += step;
        const bool ends_at_once =
            past < 0 || past == levels->views || mean[past - step] - mean[past] > fabs(change) / 2;
        if (ends_at_once && (double)llabs(past - inside) < MOST_HIDDEN * (double)levels->views)
            memset(levels->is_blank + tl_min(inside, past + 1), true, (size_t)llabs(past - inside));
    }
}

/* Whether a view is at once far brighter than the one beside it, in more bands than a zinger
 * reaches. */
static bool glares(const view_levels *levels, int64_t view, int64_t beside, double drop) {
    const double band = beside < view ? levels->of[CLEARING][view] : levels->of[DARKENING][beside];
    const double mean = levels->of[LIGHTEST][beside] - levels->of[LIGHTEST][view];
    return mean > drop && band > LEAST_GLARE && mean * BANDS > band * GLARING_BANDS;
}

/* Short runs that are saturated or overexposed, at least in part. The views on both sides of one
 * agree. At an end of the scan, it must be brighter than the air instead. */
static void mark_glares(const view_levels *levels) {
    const double *lightest = levels->of[LIGHTEST];
    const double drop = fmax(GLARE_SHARE * quantile(levels, MEAN, 0.5, false),
                             USUAL_STEPS * quantile(levels, LIGHTEST, 0.5, true));
    const double air = quantile(levels, CLEAREST, 0.2, false) - LEAST_GLARE;
    const int64_t views = levels->views, longest = tl_max(4, views / 32);
    for (int64_t first = 0; first < views; first++) {
        if (first && (levels->is_blank[first - 1] || !glares(levels, first, first - 1, drop)))
            continue;
        for (int64_t end = first + 1; end <= tl_min(first + longest, views); end++) {
            if (end < views && (levels->is_blank[end] || !glares(levels, end - 1, end, drop)))
                continue;
            if (first && end < views
                    ? 2 * fabs(lightest[end] - lightest[first - 1]) <
                          lightest[end] - lightest[end - 1]
                    : fmax(levels->of[CLEAREST][first], levels->of[CLEAREST][end - 1]) < air) {
                memset(levels->is_blank + first, true, (size_t)(end - first));
                break;
            }
        }
    }
}

/* An object leaves the field by an edge, and does not vanish from the middle. */
static void mark_empty_runs(const view_levels *levels) {
    const double usual = quantile(levels, CONTRAST, 0.5, false);
    const double *contrast = levels->of[CONTRAST], *inner = levels->of[INNER_CONTRAST];
    if (levels->views < FEWEST_SMOOTH ||
        !(USUAL_STEPS * quantile(levels, CONTRAST, 0.5, true) < usual))
        return;
    for (int64_t first = 0, end; first < levels->views; first = end + 1) {
        for (end = first; end < levels->views && contrast[end] < EMPTY_CONTRAST * usual;)
            end++;
        if (end > first && (first == 0 || inner[first - 1] > FULL_CONTRAST * usual) &&
            (end == levels->views || inner[end] > FULL_CONTRAST * usual))
            memset(levels->is_blank + first, true, (size_t)(end - first));
    }
}

tl_status find_blank_views(const tl_array *integrals, bool *is_blank, tl_error *error) {
    const int64_t views = integrals->shape[0];
    view_levels levels = {.views = views};
    if (views < FEWEST_VIEWS)
        return TL_OK;
    TL_TRY(TL_NEW(levels.sorted, (LEVELS + 1) * views, "the views' levels", error));
    levels.is_blank = is_blank;
    for (int level = 0; level < LEVELS; level++)
        levels.of[level] = levels.sorted + (level + 1) * views;
    double bands[BANDS] = {0};
    for (int64_t view = 0; view < views; view++)
        measure_view(integrals, view, &levels, bands);
    const double excess =
        fmax(fmax(LEAST_EXCESS, USUAL_STEPS * quantile(&levels, CLEAREST, 0.5, true)),
             MEAN_SHARE * quantile(&levels, MEAN, 0.2, false));
    double edge_limits[2];
    for (int side = 0; side < 2; side++) { /* the near edge of an offset detector varies widely */
        const double low = quantile(&levels, EDGE + side, 0.2, false);
        edge_limits[side] =
            low + 3 * (quantile(&levels, EDGE + side, 0.55, false) - low) + excess / 2;
    }
    mark_dark_runs(&levels, excess, edge_limits);
    if (quantile(&levels, DARKEST, 0.5, false) < MOST_ATTENUATION) {
        mark_pillars(&levels, edge_limits);
        if (views >= FEWEST_SMOOTH) { /* with fewer, all that moves does so at once */
            mark_shadows(&levels);
            mark_glares(&levels);
        }
    }
    mark_empty_runs(&levels);
    free(levels.sorted);
    return TL_OK;
}

bool is_void_row(const tl_ct_samples *samples, int64_t view) {
    int column = 0;
    while (column < samples->projections.shape[2] &&
           !tl_is_good(tl_line_integral(samples, view, 0, column)))
        column++;
    return column == samples->projections.shape[2];
}
