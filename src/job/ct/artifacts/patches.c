/* An edge is where the slope stands out from the usual one in the material. Cupping is smooth, so
 * it stays within a region, while two materials lie in separate ones. */
#include "job/ct/artifacts/patches.h"
#include "core/sizes.h"
#include <math.h>

enum { EDGE = -1, UNVISITED = 0, FEWEST_VOXELS = 48 };
/* Shares of the material's level: below which a region is air, and the bounds on the least slope of
 * an edge, per voxel. */
static const double AIR_SHARE = 0.15, GENTLEST_EDGE = 0.002, STEEPEST_FLAT = 0.05;
static const double FAR_DENSER = 1.5;
static const double EDGE_SLOPES = 3; /* times the median slope */

typedef struct cutting {
    int64_t size;
    const float *powers; /* of one slice */
    double *image, *slopes, *sorted;
    int32_t *labels, *queue;
    double level;
} cutting;

static bool is_in_field(const power_slices *slices, int64_t at) {
    const int64_t line = at / slices->size;
    const double middle = 0.5 * (double)(slices->size - 1);
    return hypot((double)line - middle, (double)(at % slices->size) - middle) <
           fmin(slices->radius, middle) - 2;
}

/* The level is the mean that a unit of mass sees. */
static void compose(cutting *cut, const power_slices *slices, const double *terms) {
    const int64_t area = cut->size * cut->size;
    double mass = 0, squares = 0;
    for (int64_t at = 0; at < area; at++) {
        double value = 0;
        for (int power = 0; power < POWERS; power++)
            value += terms[power] * cut->powers[power * area + at];
        cut->image[at] = value;
        cut->labels[at] = is_in_field(slices, at) ? UNVISITED : EDGE;
        if (cut->labels[at] != EDGE && value > 0)
            mass += value, squares += value * value;
    }
    cut->level = mass > 0 ? squares / mass : 0;
}

static void mark_edges(const cutting *cut) {
    const int64_t size = cut->size, area = size * size;
    const double *image = cut->image;
    size_t count = 0;
    for (int64_t at = 0; at < area; at++) {
        cut->slopes[at] = 0;
        if (cut->labels[at] == EDGE)
            continue;
        cut->slopes[at] =
            hypot(image[at + 1] - image[at - 1], image[at + size] - image[at - size]) / 2;
        if (image[at] > AIR_SHARE * cut->level)
            cut->sorted[count++] = cut->slopes[at];
    }
    qsort(cut->sorted, count, sizeof *cut->sorted, tl_order_doubles);
    const double usual = count ? EDGE_SLOPES * cut->sorted[count / 2] : 0;
    const double least = fmin(fmax(usual, GENTLEST_EDGE * cut->level), STEEPEST_FLAT * cut->level);
    for (int64_t at = 0; at < area; at++)
        for (int64_t near = 0; cut->slopes[at] > least && near < 9; near++)
            cut->labels[at + (near / 3 - 1) * size + near % 3 - 1] = EDGE;
}

/* Labels the region of a voxel, and leaves its voxels in the queue. */
static int64_t flood(const cutting *cut, int32_t seed, int32_t label) {
    const int32_t steps[] = {1, -1, (int32_t)cut->size, -(int32_t)cut->size};
    int64_t count = 0;
    cut->queue[count++] = seed;
    cut->labels[seed] = label;
    for (int64_t done = 0; done < count; done++)
        for (int i = 0; i < TL_COUNT(steps); i++) {
            const int32_t next = cut->queue[done] + steps[i];
            if (cut->labels[next] == UNVISITED)
                cut->labels[cut->queue[count++] = next] = label;
        }
    return count;
}

/* A cell of the slice that two regions share serves the first. `owners` has their labels. */
static void add_region(const cutting *cut, int64_t count, patch *cells, int32_t *owners,
                       patch_list *list, double *material_voxels) {
    const int64_t size = cut->size, area = size * size, across = size / PATCH_SIDE + 1;
    const int32_t label = cut->labels[cut->queue[0]];
    double means[POWERS] = {0}, shown = 0;
    for (int64_t i = 0; i < count; i++) {
        shown += cut->image[cut->queue[i]] / (double)count;
        for (int power = 0; power < POWERS; power++)
            means[power] += cut->powers[power * area + cut->queue[i]] / (double)count;
    }
    const bool is_air = shown < AIR_SHARE * cut->level;
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = cut->queue[i];
        const int64_t cell = at / size / PATCH_SIDE * across + at % size / PATCH_SIDE;
        if (owners[cell] && owners[cell] != label)
            continue;
        owners[cell] = label;
        cells[cell].is_air = is_air;
        cells[cell].voxels++;
        for (int power = 0; power < POWERS; power++)
            cells[cell].excess[power] += cut->powers[power * area + at] - means[power];
    }
    for (int power = 0; !is_air && power < POWERS; power++)
        list->levels[power] += (double)count * means[power];
    *material_voxels += is_air ? 0 : (double)count;
}

static void cut_slice(const cutting *cut, int64_t cell_count, int32_t *owners, patch_list *list,
                      double *material_voxels) {
    patch *cells = list->patches + list->count;
    memset(cells, 0, sizeof *cells * (size_t)cell_count);
    memset(owners, 0, sizeof *owners * (size_t)cell_count);
    for (int32_t at = 0, label = 0; at < cut->size * cut->size; at++) {
        const int64_t count = cut->labels[at] == UNVISITED ? flood(cut, at, ++label) : 0;
        if (count >= FEWEST_VOXELS)
            add_region(cut, count, cells, owners, list, material_voxels);
    }
    for (int64_t i = 0; i < cell_count; i++) {
        if (cells[i].voxels == 0)
            continue;
        for (int power = 0; power < POWERS; power++)
            cells[i].excess[power] /= cells[i].voxels;
        list->patches[list->count++] = cells[i];
    }
}

/* Parts that are too thin for a region give the level instead. */
static void add_thin_parts(const cutting *cut, const power_slices *slices, patch_list *list,
                           double *material_voxels) {
    const int64_t area = cut->size * cut->size;
    for (int64_t at = 0; at < area; at++) {
        if (!is_in_field(slices, at) || cut->image[at] <= cut->level / 2)
            continue;
        ++*material_voxels;
        for (int power = 0; power < POWERS; power++)
            list->levels[power] += cut->powers[power * area + at];
    }
}

static void weigh_dense_parts(const cutting *cut, const power_slices *slices, double level,
                              patch_list *list) {
    for (int64_t at = 0; at < cut->size * cut->size; at++) {
        const double value = is_in_field(slices, at) ? cut->image[at] : 0;
        list->mass += value;
        list->dense_mass += value > FAR_DENSER * level ? value : 0;
    }
}

tl_status find_patches(const power_slices *slices, const double terms[POWERS], patch_list *list,
                       tl_error *error) {
    const int64_t area = slices->size * slices->size, cells = most_patches(slices) / slices->count;
    cutting cut = {.size = slices->size};
    double material_voxels = 0;
    tl_status status;
    *list = (patch_list){.patches = list->patches};
    TL_STEP(TL_NEW(cut.image, 3 * area, "the trial slices", error));
    TL_STEP(TL_NEW(cut.labels, 2 * area + cells, "the trial slices", error));
    cut.slopes = cut.image + area;
    cut.sorted = cut.slopes + area;
    cut.queue = cut.labels + area;
    for (int64_t slice = 0; slice < slices->count; slice++) {
        cut.powers = slices->values + slice * POWERS * area;
        compose(&cut, slices, terms);
        mark_edges(&cut);
        cut_slice(&cut, cells, cut.queue + area, list, &material_voxels);
        if (material_voxels == 0)
            add_thin_parts(&cut, slices, list, &material_voxels);
        weigh_dense_parts(&cut, slices, sum_of(terms, list->levels) / fmax(material_voxels, 1),
                          list);
    }
    for (int power = 0; power < POWERS; power++)
        list->levels[power] /= fmax(material_voxels, 1);
done:
    free(cut.image);
    free(cut.labels);
    return status;
}
