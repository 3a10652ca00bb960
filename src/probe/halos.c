/* Question 5: N threads need N + 1 values. Each thread writes one forward difference. */
#include "probe/lab.h"

typedef struct way {
    const char *name;
    tl_probe_halo halo;
    tl_probe_path path;
} way;

static const way ways[] = {{"reading twice", TL_HALO_TWICE, TL_VIA_GLOBAL},
                           {"a shuffle", TL_HALO_SHUFFLE, TL_VIA_GLOBAL},
                           {"the first thread", TL_HALO_FIRST, TL_VIA_GLOBAL},
                           {"the last thread", TL_HALO_LAST, TL_VIA_GLOBAL},
                           {"a texture fetch", TL_HALO_TEXTURE, TL_VIA_GLOBAL},
                           {"fetching twice", TL_HALO_TWICE, TL_VIA_TEXTURE}};
enum { TWICE, SHUFFLE, FIRST, LAST, FETCH };

typedef struct layout {
    const char *label;
    uint32_t block_width, pitch; /* a pitch of 0 means one dimension */
} layout;

enum { ROW = 8192, ALIGNED_PITCH = ROW + 128, SMALL_BITS = 9 };

static const layout in_1d = {"in 1D", TL_PROBE_THREADS, 0};
static const layout in_2d[] = {{"pitched and 32 wide", 32, ALIGNED_PITCH},
                               {"pitched and 16 wide", 16, ALIGNED_PITCH},
                               {"unpitched and 32 wide", 32, ROW + 1},
                               {"unpitched and 16 wide", 16, ROW + 1}};

static void set_tile(tl_probe_task *task, int x_stride, int y_stride) {
    task->tile_strides[0] = x_stride;
    task->tile_strides[1] = y_stride;
    task->shared_bytes = 4 * (int)((task->threads[0] + 1) * x_stride + task->threads[1] * y_stride);
}

static tl_probe_trial trial_of(const tl_lab *lab, const way *how, const layout *shape) {
    const int64_t outputs = lab->far_bytes / 8;
    tl_probe_task task = tl_task(lab, TL_PROBE_DIFFERENCE, how->path, outputs);
    task.variant = how->halo;
    task.pitch = shape->pitch;
    task.threads[0] = shape->block_width;
    task.threads[1] = TL_PROBE_THREADS / shape->block_width;
    if (shape->pitch) {
        task.blocks[0] = ROW / task.threads[0];
        task.blocks[1] = (uint32_t)(outputs / ROW / task.threads[1]);
    }
    tl_task_cover(&task, tl_log2(2 * outputs));
    if (how->halo <= TL_HALO_TEXTURE)
        set_tile(&task, 1, (int)shape->block_width + 1);
    return (tl_probe_trial){how->name, shape->label, .task = task, .outputs = outputs,
                            .work = 8e-9 * (double)outputs};
}

static void queue_ways(tl_lab *lab, const layout *shape) {
    for (int i = 0; i < TL_COUNT(ways); i++)
        tl_queue(lab, NULL, shape->label, trial_of(lab, &ways[i], shape));
}

static tl_side side(const tl_lab *lab, const char *name, const char *series, const char *label) {
    return (tl_side){name ? name : series, tl_bar(&lab->sheet, series, label)};
}

#define METHOD                                                                                     \
    "Each thread writes a[i + 1] - a[i], and 8 bytes count. The first thread, the last thread or " \
    "a texture fetch by the last brings the extra value into shared memory."

static tl_status one_dimension(tl_lab *lab) {
    static const int pairs[][2] = {{FIRST, LAST}, {FETCH, LAST}, {TWICE, LAST}, {TWICE, SHUFFLE}};
    tl_begin_rates(lab, "halo-1d", "In 1D, who should load the extra value?", "layout", METHOD);
    queue_ways(lab, &in_1d);
    TL_TRY(tl_measure(lab));
    for (int i = 0; i < TL_COUNT(pairs); i++)
        tl_race(&lab->sheet, NULL, side(lab, NULL, ways[pairs[i][0]].name, in_1d.label),
                side(lab, NULL, ways[pairs[i][1]].name, in_1d.label));
    return tl_publish(lab);
}

static tl_status two_dimensions(tl_lab *lab) {
    const char *twice = ways[TWICE].name;
    tl_begin_rates(lab, "halo-2d", "In 2D, do the pitch and the width of a block matter?", "layout",
                   METHOD " Rows have 8,193 values, and blocks 256 threads.");
    for (int i = 0; i < TL_COUNT(in_2d); i++)
        queue_ways(lab, &in_2d[i]);
    TL_TRY(tl_measure(lab));
    tl_race(&lab->sheet, NULL, side(lab, NULL, twice, in_2d[0].label),
            side(lab, "shared memory", ways[LAST].name, in_2d[0].label));
    tl_race(&lab->sheet, "when reading twice", side(lab, "pitched", twice, in_2d[0].label),
            side(lab, "unpitched", twice, in_2d[2].label));
    tl_race(&lab->sheet, NULL, side(lab, "32 wide", twice, in_2d[0].label),
            side(lab, "16 wide", twice, in_2d[1].label));
    return tl_publish(lab);
}

static tl_status small_array(tl_lab *lab) {
    static const way small_ways[] = {{"global", TL_HALO_TWICE, TL_VIA_GLOBAL},
                                     {"texture", TL_HALO_TWICE, TL_VIA_TEXTURE},
                                     {"constant", TL_HALO_TWICE, TL_VIA_CONSTANT}};
    const char *label = "for a small array";
    tl_begin_rates(lab, "halo-constant", "Is constant memory better for a small array?", "layout",
                   "Threads read twice from an array of 513 values, and 8 bytes count.");
    for (int i = 0; i < TL_COUNT(small_ways); i++) {
        tl_probe_trial trial = trial_of(lab, &small_ways[i], &in_1d);
        tl_task_cover(&trial.task, SMALL_BITS);
        trial.task.elements++;
        tl_queue(lab, NULL, label, trial);
    }
    TL_TRY(tl_measure(lab));
    tl_race_bars(&lab->sheet, label, "global", "constant");
    return tl_publish(lab);
}

static tl_status bank_conflicts(tl_lab *lab) {
    static const struct {
        const char *name;
        int x_stride, y_stride;
    } tiles[] = {{"no conflict", 1, 48}, {"a 2-way conflict", 1, 17}, {"a 16-way one", 32, 1}};
    const layout *shape = &in_2d[1];
    tl_begin_rates(lab, "bank-conflicts", "Do the bank conflicts matter?", "layout",
                   "A warp covers two rows of a tile 16 wide. Rows of 17 words put two of its "
                   "threads in one bank, rows of 48 none, and a transposed tile sixteen.");
    for (int i = 0; i < TL_COUNT(tiles); i++) {
        tl_probe_trial trial = trial_of(lab, &ways[LAST], shape);
        set_tile(&trial.task, tiles[i].x_stride, tiles[i].y_stride);
        tl_queue(lab, tiles[i].name, shape->label, trial);
    }
    TL_TRY(tl_measure(lab));
    for (int i = 1; i < TL_COUNT(tiles); i++)
        tl_race(&lab->sheet, NULL, side(lab, NULL, tiles[0].name, shape->label),
                side(lab, NULL, tiles[i].name, shape->label));
    return tl_publish(lab);
}

static tl_status divergence(tl_lab *lab) {
    static const way branching = {"a branch", TL_HALO_LAST, TL_VIA_GLOBAL};
    static const way straight = {"straight code", TL_HALO_ALL, TL_VIA_GLOBAL};
    const layout *shapes[] = {&in_1d, &(layout){"in 2D", 16, ALIGNED_PITCH}};
    tl_begin_rates(lab, "divergence", "Does the divergence matter?", "layout",
                   "The last thread alone loads the extra value, or all threads of its row do.");
    for (int i = 0; i < TL_COUNT(shapes); i++) {
        tl_queue(lab, NULL, shapes[i]->label, trial_of(lab, &branching, shapes[i]));
        tl_queue(lab, NULL, shapes[i]->label, trial_of(lab, &straight, shapes[i]));
    }
    TL_TRY(tl_measure(lab));
    for (int i = 0; i < TL_COUNT(shapes); i++)
        tl_race_bars(&lab->sheet, shapes[i]->label, branching.name, straight.name);
    return tl_publish(lab);
}

tl_status tl_halos(tl_lab *lab) {
    TL_TRY(one_dimension(lab));
    TL_TRY(two_dimensions(lab));
    TL_TRY(small_array(lab));
    TL_TRY(bank_conflicts(lab));
    return divergence(lab);
}
