/* Question 2: what a texture costs and saves, beside the two other paths over linear memory. */
#include "probe/lab.h"

static const tl_probe_path linear_paths[] = {TL_VIA_GLOBAL, TL_VIA_READONLY, TL_VIA_TEXTURE};
static const char *const widths[] = {"for 32-bit elements", "for 64-bit elements",
                                     "for 128-bit elements"};

static tl_status texture_coalescing(tl_lab *lab) {
    static const tl_probe_pattern patterns[] = {TL_READ_COALESCED, TL_READ_MISALIGNED,
                                                TL_READ_NEARBY, TL_READ_STRIDED, TL_READ_RANDOM};
    const int64_t sets[] = {lab->far_bytes, lab->middle_bytes, TL_NEAR_BYTES};
    tl_begin_rates(lab, "texture-coalescing", "Does coalescing matter to a texture?", "working set",
                   "The patterns of question 1, all through a linear texture.");
    for (int set = 0; set < TL_COUNT(sets); set++)
        for (int i = 0; i < TL_COUNT(patterns); i++)
            tl_queue(lab, tl_pattern_name(patterns[i]), tl_level_name(lab, sets[set]),
                     tl_walk_trial(lab, TL_VIA_TEXTURE, patterns[i], sets[set], 4));
    TL_TRY(tl_measure(lab));
    for (int set = 0; set < TL_COUNT(sets); set++)
        tl_race_bars(&lab->sheet, tl_level_name(lab, sets[set]), "coalesced", "strided");
    return tl_publish(lab);
}

static void queue_widths(tl_lab *lab, int64_t bytes) {
    for (int width = 0; width < TL_COUNT(widths); width++)
        for (int i = 0; i < TL_COUNT(linear_paths); i++)
            tl_queue(lab, NULL, widths[width],
                     tl_walk_trial(lab, linear_paths[i], TL_READ_COALESCED, bytes, 4 << width));
}

static void race_widths(tl_lab *lab) {
    for (int width = 0; width < TL_COUNT(widths); width++)
        tl_race_bars(&lab->sheet, widths[width], "global", "texture");
}

static tl_status copy_on_device(const void *user, tl_error *error) {
    const tl_lab *lab = user;
    return lab->backend->copy(lab->scratch, lab->source, lab->far_bytes, lab->stream, error);
}

static tl_status widths_from_memory(tl_lab *lab) {
    static const char *const shares[] = {"32-bit (% of the copy)", "64-bit (% of the copy)",
                                         "128-bit (% of the copy)"};
    tl_begin_rates(lab, "element-size-memory",
                   "Are coalesced reads from memory faster without a texture?", "element",
                   "Coalesced reads of a working set far beyond L2, beside the driver's copy, for "
                   "which bytes read and bytes written both count.");
    tl_probe_trial copy = tl_copy_trial(lab, TL_VIA_GLOBAL, 4);
    copy.call = copy_on_device;
    copy.user = lab;
    queue_widths(lab, lab->far_bytes);
    tl_queue(lab, "device copy", "copy", copy);
    TL_TRY(tl_measure(lab));
    race_widths(lab);
    const double copy_rate = tl_bar(&lab->sheet, "device copy", "copy").value;
    for (int i = 0; i < TL_COUNT(linear_paths); i++)
        for (int width = 0; width < TL_COUNT(widths); width++) {
            const char *name = tl_via_name(lab, linear_paths[i]);
            tl_fact(&lab->sheet, name, shares[width],
                    100 * tl_bar(&lab->sheet, name, widths[width]).value / copy_rate);
        }
    tl_fact(&lab->sheet, "device copy", "rate (GB/s)", copy_rate);
    return tl_publish(lab);
}

/* Of the trials that queue_widths() queued, once they are measured. */
static tl_status registers_of_widths(tl_lab *lab) {
    static const char *const occupancies[] = {"32-bit occupancy (%)", "64-bit occupancy (%)",
                                              "128-bit occupancy (%)"};
    tl_sheet *sheet = &lab->sheet;
    tl_begin(lab, (tl_probe_result){
                      .id = "texture-registers",
                      .title = "What does a texture cost in registers and occupancy?",
                      .method = "What the driver reports for the kernels of the last experiment, "
                                "which keep eight reads in flight in blocks of 1,024 threads.",
                      .x_name = "element",
                      .unit = "registers"});
    tl_side occupancy[TL_COUNT(linear_paths)];
    for (int i = 0; i < TL_COUNT(widths) * TL_COUNT(linear_paths); i++) {
        const tl_probe_trial *trial = &lab->trials[i];
        const double count = trial->usage.registers, share = 100 * trial->usage.occupancy;
        tl_plot(sheet, trial->series, trial->label, 0, (tl_spread){count, count, count});
        tl_fact(sheet, trial->series, occupancies[i / TL_COUNT(linear_paths)], share);
        if (i < TL_COUNT(linear_paths))
            occupancy[i] = (tl_side){trial->series, {share, share, share}};
    }
    tl_weigh(sheet, "in registers", (tl_side){"global", tl_bar(sheet, "global", widths[0])},
             (tl_side){"texture", tl_bar(sheet, "texture", widths[0])},
             (tl_wording){"needs more than", "needs", "times as many as"});
    tl_weigh(sheet, "in occupancy", occupancy[0], occupancy[2],
             (tl_wording){"has more than", "has", "times as much as"});
    return tl_publish(lab);
}

static tl_status widths_from_cache(tl_lab *lab) {
    tl_begin_rates(lab, "element-size-cached",
                   "Are coalesced reads within L1 faster without a texture?", "element",
                   "Coalesced reads of a working set of 16 KiB.");
    queue_widths(lab, TL_NEAR_BYTES);
    TL_TRY(tl_measure(lab));
    race_widths(lab);
    TL_TRY(tl_publish(lab));
    return registers_of_widths(lab);
}

static tl_status cold_fetch(tl_lab *lab) {
    static const char *const labels[] = {"for a kernel's first fetch", "over its first 256"};
    const tl_probe_chain chain = {(uint32_t)(lab->far_bytes / 128), 32, .is_cold = true};
    tl_begin(lab, (tl_probe_result){
                      .id = "cold-fetch",
                      .title = "Is a texture better or worse for a first, cold fetch?",
                      .method = "One thread times dependent reads of lines that are in no cache.",
                      .x_name = "fetches",
                      .unit = "cycles a fetch"});
    /* One fetch takes as long as the way to its bank of memory, so it is a poor sample. */
    lab->sheet.noise = 1.2;
    for (int label = 0; label < TL_COUNT(labels); label++)
        for (int i = 0; i < TL_COUNT(linear_paths); i++) {
            tl_probe_trial trial = tl_chase_trial(lab, linear_paths[i], chain);
            trial.task.reads = label ? 256 : 1;
            tl_queue(lab, NULL, labels[label], trial);
        }
    TL_TRY(tl_measure(lab));
    for (int label = 0; label < TL_COUNT(labels); label++)
        tl_race_bars(&lab->sheet, labels[label], "global", "texture");
    return tl_publish(lab);
}

static tl_status staging(tl_lab *lab) {
    const char *label = "for staging";
    tl_begin_rates(lab, "staging", "Is a texture better for staging into shared memory?", "work",
                   "A block loads 4 KiB into shared memory and writes them out reversed. Bytes "
                   "read and bytes written both count.");
    for (int i = 0; i < TL_COUNT(linear_paths); i++) {
        tl_probe_trial trial = tl_copy_trial(lab, linear_paths[i], 4);
        trial.task.kernel = TL_PROBE_STAGE;
        trial.task.blocks[0] /= TL_STAGED_WORDS / TL_PROBE_THREADS;
        tl_queue(lab, NULL, label, trial);
    }
    TL_TRY(tl_measure(lab));
    tl_race_bars(&lab->sheet, label, "global", "texture");
    return tl_publish(lab);
}

static tl_status plain_copy(tl_lab *lab) {
    tl_begin_rates(lab, "copy", "Is a texture better for a plain copy?", "element",
                   "Each thread copies one element. Bytes read and bytes written both count.");
    for (int width = 0; width < TL_COUNT(widths); width += 2)
        for (int i = 0; i < TL_COUNT(linear_paths); i++)
            tl_queue(lab, NULL, widths[width], tl_copy_trial(lab, linear_paths[i], 4 << width));
    TL_TRY(tl_measure(lab));
    for (int width = 0; width < TL_COUNT(widths); width += 2)
        tl_race_bars(&lab->sheet, widths[width], "global", "texture");
    return tl_publish(lab);
}

static tl_status writes(tl_lab *lab) {
    static const char *const ways[] = {"coalesced", "strided", "surface"};
    const char *label = "for writes";
    tl_begin_rates(lab, "writes", "How do coalesced, strided and surface writes compare?", "work",
                   "A warp writes consecutive words, every eighth word, or consecutive words of a "
                   "2D array.");
    for (tl_probe_write way = 0; way <= TL_WRITE_SURFACE; way++) {
        tl_probe_trial trial =
            tl_copy_trial(lab, way == TL_WRITE_SURFACE ? TL_VIA_ARRAY_2D : TL_VIA_GLOBAL, 4);
        if (way == TL_WRITE_SURFACE)
            trial.after = trial.task;
        trial.task.kernel = TL_PROBE_FILL;
        trial.task.blocks[0] /= TL_WRITTEN_WORDS;
        trial.task.variant = way;
        trial.task.first = 1 + way; /* words that no earlier array has left in this memory */
        trial.work /= 2;
        tl_queue(lab, ways[way], label, trial);
    }
    TL_TRY(tl_measure(lab));
    tl_race_bars(&lab->sheet, label, ways[TL_WRITE_DENSE], ways[TL_WRITE_STRIDED]);
    tl_race(&lab->sheet, NULL, (tl_side){ways[0], lab->trials[TL_WRITE_DENSE].spread},
            (tl_side){ways[TL_WRITE_SURFACE], lab->trials[TL_WRITE_SURFACE].spread});
    return tl_publish(lab);
}

tl_status tl_texture_costs(tl_lab *lab) {
    TL_TRY(texture_coalescing(lab));
    TL_TRY(widths_from_memory(lab));
    TL_TRY(widths_from_cache(lab));
    TL_TRY(cold_fetch(lab));
    TL_TRY(staging(lab));
    TL_TRY(plain_copy(lab));
    return writes(lab);
}
