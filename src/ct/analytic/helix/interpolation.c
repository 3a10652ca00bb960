/* Cubic convolution on uneven nodes. The kernel is as wide as the local gaps, so the samples of two
 * focal spots give finer detail as far as they interleave, and a mean where they coincide. */
#include "ct/analytic/helix/interpolation.h"
#include "core/sizes.h"
#include "ct/analytic/cubic.h"

static int by_place(const void *left, const void *right) {
    const tl_node *a = left, *b = right;
    const int order = tl_order_doubles(&a->place, &b->place);
    return order ? order : a->index - b->index;
}

void tl_sort_nodes(tl_nodes nodes) {
    qsort(nodes.of, (size_t)nodes.count, sizeof *nodes.of, by_place);
}

/* Beyond the ends the outermost sample repeats, at the mean spacing or else `step`. */
static tl_node node_at(tl_nodes nodes, double step, int at) {
    const int inside = (int)tl_min(tl_max(at, 0), nodes.count - 1);
    const double span = nodes.of[nodes.count - 1].place - nodes.of[0].place;
    const double spacing = nodes.count > nodes.spots ? span / (nodes.count - 1) : step;
    return (tl_node){nodes.of[inside].place + (at - inside) * spacing, nodes.of[inside].index};
}

static int node_before(tl_nodes nodes, double place) {
    int low = 0;
    for (int count = nodes.count; count > 1; count -= count / 2)
        low += nodes.of[low + count / 2].place <= place ? count / 2 : 0;
    return low;
}

/* The lowest and highest index that a result takes, and its weights from `first` unless NULL. */
typedef struct taps {
    int low, high, first;
    float *weights;
} taps;

static void add_point(tl_nodes nodes, const tl_resampled *wanted, double place, double share,
                      taps *made) {
    place = fmin(fmax(place, nodes.of[0].place), nodes.of[nodes.count - 1].place);
    const int before = node_before(nodes, place);
    double width = wanted->band;
    for (int at = before; at < before + nodes.spots; at++)
        width = fmax(width, node_at(nodes, wanted->step, at + 1).place -
                                node_at(nodes, wanted->step, at).place);
    int start = before, end = before + 1;
    while (place - node_at(nodes, wanted->step, start - 1).place < 1.999 * width)
        start--;
    while (node_at(nodes, wanted->step, end).place - place < 1.999 * width)
        end++;
    tl_tilt tilt = {0};
    for (int round = 0; round < 2; round++)
        for (int at = start; at < end; at++) {
            const tl_node node = node_at(nodes, wanted->step, at);
            const double weight = tl_cubic((node.place - place) / width) *
                                  (node_at(nodes, wanted->step, at + 1).place -
                                   node_at(nodes, wanted->step, at - 1).place);
            const double distance = (node.place - place) / width;
            made->low = (int)tl_min(made->low, node.index);
            made->high = (int)tl_max(made->high, node.index);
            if (round == 0)
                tl_tilt_add(&tilt, weight, distance);
            else if (made->weights)
                made->weights[node.index - made->first] +=
                    (float)(share * tl_tilted(&tilt, weight, distance));
        }
}

/* A box is the mean of points that are about half a node apart. */
static void add_result(tl_nodes nodes, const tl_resampled *wanted, int index, taps *made) {
    const double spacing =
        node_at(nodes, wanted->step, 0).place - node_at(nodes, wanted->step, -1).place;
    const int points = (int)fmin(1 + ceil(2 * wanted->box / spacing), 2.0 * nodes.count);
    const double place = wanted->middle + (index - (wanted->count - 1) / 2.0) * wanted->step;
    for (int point = 0; point < points; point++)
        add_point(nodes, wanted, place + wanted->box * ((point + 0.5) / points - 0.5), 1.0 / points,
                  made);
}

tl_status tl_interpolation_make(tl_decimate_problem *problem, int axis, const tl_nodes *sets,
                                int set_count, tl_resampled wanted, tl_error *error) {
    *problem = (tl_decimate_problem){axis, .count = set_count * wanted.count};
    int samples = 0;
    for (int set = 0; set < set_count; set++)
        samples += sets[set].count;
    TL_TRY(TL_NEW(problem->firsts, problem->count, "the rebinning", error));
    for (int i = 0; i < problem->count; i++) {
        taps reach = {.low = samples};
        add_result(sets[i / wanted.count], &wanted, i % wanted.count, &reach);
        problem->firsts[i] = reach.low;
        problem->taps = (int)tl_max(problem->taps, reach.high - reach.low + 1);
    }
    TL_TRY(
        TL_NEW(problem->weights, (int64_t)problem->count * problem->taps, "the rebinning", error));
    for (int i = 0; i < problem->count; i++) {
        problem->firsts[i] = (int)tl_min(problem->firsts[i], samples - problem->taps);
        add_result(sets[i / wanted.count], &wanted, i % wanted.count,
                   &(taps){.first = problem->firsts[i],
                           .weights = problem->weights + (int64_t)i * problem->taps});
    }
    return TL_OK;
}
