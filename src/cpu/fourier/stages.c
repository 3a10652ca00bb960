/* Gridding with slices in the vector lanes, which then share every weight and root of unity.
 *
 * The harmonics of each view are spread onto a band of the frequency plane, which is transformed
 * along y while it is in the cache; only the lines of the slice are kept. Those are transformed
 * along x. Views and lines are real, so two go through one transform, both of the same slice.
 * The spreading is limited by its stores, and the rest by two trips through memory. */
#include "core/sizes.h"
#include "cpu/fourier/lane_fft.h"

enum { RUN = 128 }; /* columns that go between slices and lanes at a time */

/* Stores past the cache, for a later stage. Other threads see it after finish_sending(). */
TL_KERNEL_INLINE void send(cell *to, cell value) {
#ifdef TL_X86
    TL_X86(stream)((float *)&to->re, value.re);
    TL_X86(stream)((float *)&to->im, value.im);
#else
    *to = value;
#endif
}

TL_KERNEL_INLINE void finish_sending(void) {
#ifdef TL_X86
    _mm_sfence();
#endif
}

static void load_view(const tl_array *filtered, int view, int part, cell *cells) {
    const int64_t *strides = filtered->strides, columns = filtered->shape[2];
    for (int64_t first = 0; first < columns; first += RUN)
        for (int64_t slice = 0; slice < filtered->shape[1]; slice++) {
            const float *from =
                (const float *)filtered->data + view * strides[0] + slice * strides[1];
            float *to = (float *)cells + (int64_t)part * TL_LANES + slice;
            for (int64_t column = first; column < tl_min(first + RUN, columns); column++)
                to[column * 2 * TL_LANES] = from[column * strides[2]];
        }
}

static void transform_views(const tl_gridding *plan, const tl_backproject_task *task, int pair,
                            void *scratch) {
    const int parts = (int)tl_min(2, task->filtered.shape[0] - 2 * (int64_t)pair);
    const int period = plan->row.length, *places = plan->row.places;
    cell *cells = memset(scratch, 0, sizeof *cells * period);
    for (int part = 0; part < parts; part++)
        load_view(&task->filtered, 2 * pair + part, part, cells);
    transform(&plan->row, cells);
    for (int part = 0; part < parts; part++) {
        const int view = 2 * pair + part;
        const tl_spoke spoke = plan->spokes[task->first_view + view];
        cell *spectrum = (cell *)plan->spectra + (int64_t)view * plan->harmonics;
        double re = part ? 0 : 1, im = part ? -1 : 0; /* the second view came in times i */
        for (int k = 0; k < plan->harmonics; k++) {
            const cell own = cells[places[k ? period - k : 0]], other = conjugate(cells[places[k]]);
            const cell value = times(part ? minus(own, other) : plus(own, other),
                                     (float)re * plan->gains[k], (float)im * plan->gains[k]);
            send(&spectrum[k], spoke.is_mirrored ? conjugate(value) : value);
            const double next = re * spoke.turn[0] - im * spoke.turn[1];
            im = re * spoke.turn[1] + im * spoke.turn[0];
            re = next;
        }
    }
    finish_sending();
}

/* Positions on the frequency plane have this many bits after the point. */
enum { POINT = 32, PHASE_BITS = POINT - 6 };
_Static_assert(TL_WINDOW_PHASES == 1 << (POINT - PHASE_BITS), "the top bits pick the phase");

TL_KERNEL_INLINE void weigh(const tl_gridding *plan, int64_t position, float *restrict weights) {
    const float(*entry)[TL_WINDOW_PADDED] = plan->window[(uint32_t)position >> PHASE_BITS];
    const float rest = (float)(position & ((1 << PHASE_BITS) - 1)) / (1 << PHASE_BITS);
#pragma omp simd
    for (int i = 0; i < TL_WINDOW_PADDED; i++)
        weights[i] = entry[0][i] + rest * entry[1][i];
}

/* Strips under way. The TL_WINDOW cells past the end of each stand for its start. */
typedef struct band {
    cell *cells;
    int64_t first, count, pitch;
} band;

/* Where a harmonic falls in a band, and with what weights. */
typedef struct patch {
    float along_x[TL_WINDOW_PADDED], along_y[TL_WINDOW_PADDED];
    int64_t strip, place;
} patch;

TL_KERNEL_INLINE void spread(band onto, const patch *where, const cell *harmonic) {
    const cell value = {harmonic->re, harmonic->im};
    const int64_t strip = where->strip, end = tl_min(TL_WINDOW, onto.count - strip);
    cell *corner = onto.cells + where->place;
    float along_y[TL_WINDOW];
    for (int j = 0; j < TL_WINDOW; j++)
        along_y[j] = where->along_y[j];
    for (int64_t i = tl_max(0, -strip); i < end; i++) {
        const cell share = scaled(value, where->along_x[i]);
        cell *to = corner + (strip + i) * onto.pitch;
#pragma GCC unroll 8
        for (int j = 0; j < TL_WINDOW; j++) {
            to[j].re += share.re * along_y[j];
            to[j].im += share.im * along_y[j];
        }
    }
}

/* Weighing a batch ahead of spreading it hides the wait for its weights and its memory. */
static void spread_view(const tl_gridding *plan, const tl_spoke *spoke, const cell *spectrum,
                        band onto) {
    enum { BATCH = 32 };
    const int64_t ring = (int64_t)plan->grid.length << POINT;
    const int64_t step_x = tl_max(1, (int64_t)(spoke->step_x * (double)(1LL << POINT)));
    const int64_t step_y = (int64_t)(spoke->step_y * (double)(1LL << POINT));
    int64_t k = tl_ceil_div(tl_max(0, onto.first - TL_WINDOW + 1) << POINT, step_x);
    const int64_t end =
        tl_min(plan->harmonics, tl_ceil_div((onto.first + onto.count) << POINT, step_x));
    if (k >= end)
        return;
    const int64_t advance = (step_y % ring + ring) % ring;
    int64_t y = ((k * step_y - ((int64_t)(TL_WINDOW / 2 - 1) << POINT)) % ring + ring) % ring;
    for (; k < end; k += BATCH) {
        const int64_t count = tl_min(BATCH, end - k);
        patch patches[BATCH];
        for (int64_t i = 0; i < count; i++) {
            __builtin_prefetch(spectrum + k + i);
            weigh(plan, (k + i) * step_x, patches[i].along_x);
            weigh(plan, y, patches[i].along_y);
            patches[i].strip = ((k + i) * step_x >> POINT) - onto.first;
            patches[i].place = y >> POINT;
            y += advance - (y + advance >= ring ? ring : 0);
        }
        for (int64_t i = 0; i < count; i++) {
            /* The next view needs about the same harmonics. */
            __builtin_prefetch(spectrum + plan->harmonics + k + i);
            spread(onto, &patches[i], spectrum + k + i);
        }
    }
}

/* Where a transform of the grid leaves a voxel of a line or column. */
TL_KERNEL_INLINE int place_of(const tl_gridding *plan, int from_middle) {
    return plan->grid.places[from_middle + (from_middle < 0 ? plan->grid.length : 0)];
}

static void fill_band(const tl_gridding *plan, const tl_backproject_task *task, int index,
                      void *scratch) {
    enum { GROUP = 4 }; /* strips that are written together */
    const float *boosts = plan->boosts + plan->square / 2 - plan->lines / 2;
    const int first = index * TL_BAND_STRIPS;
    const int count = (int)tl_min(TL_BAND_STRIPS, plan->strips - first);
    const int64_t pitch = plan->grid.length + TL_WINDOW;
    cell *cells = memset(scratch, 0, sizeof *cells * count * pitch);
    for (int view = 0; view < task->filtered.shape[0]; view++)
        spread_view(plan, &plan->spokes[task->first_view + view],
                    (const cell *)plan->spectra + (int64_t)view * plan->harmonics,
                    (band){cells, first, count, pitch});
    for (int group = 0; group < count; group += GROUP) {
        const int64_t end = tl_min(group + GROUP, count);
        for (cell *strip = cells + group * pitch; strip < cells + end * pitch; strip += pitch) {
            for (int i = 0; i < TL_WINDOW; i++)
                strip[i] = plus(strip[i], strip[plan->grid.length + i]);
            transform(&plan->grid, strip);
        }
        for (int line = 0; line < plan->lines; line++) {
            const cell *from = cells + place_of(plan, line - plan->lines / 2);
            cell *to = (cell *)plan->halfway + 2 * ((int64_t)(line / 2) * plan->strips + first);
            for (int64_t strip = group; strip < end; strip++)
                send(&to[2 * strip + line % 2], scaled(from[strip * pitch], boosts[line]));
        }
    }
    finish_sending();
}

static void store_line(const tl_gridding *plan, const tl_backproject_task *task, int line,
                       const cell *cells) {
    const int64_t *strides = task->volume.strides, step = strides[2];
    const bool adds = task->adds;
    const float *boosts = plan->boosts + plan->square / 2 - plan->size / 2;
    for (int first = 0; first < plan->size; first += RUN) {
        const int count = (int)tl_min(RUN, plan->size - first);
        tl_real run[RUN];
        for (int i = 0; i < count; i++) {
            const cell *both = &cells[place_of(plan, first + i - plan->size / 2)];
            run[i] = (line % 2 ? both->im : both->re) * boosts[first + i];
        }
        for (int slice = 0; slice < task->volume.shape[0]; slice++) {
            float *voxel = (float *)task->volume.data + slice * strides[0] + line * strides[1] +
                           first * strides[2];
            const float *from = (const float *)run + slice;
            for (int64_t i = 0; i < count; i++)
                voxel[i * step] = from[i * TL_LANES] + (adds ? voxel[i * step] : 0);
        }
    }
}

/* Each strip also gives its mirror image, and voxels wider than a column fold the strips over. */
static void finish_lines(const tl_gridding *plan, const tl_backproject_task *task, int pair,
                         void *scratch) {
    const int grid = plan->grid.length, parts = (int)tl_min(2, plan->lines - 2 * pair);
    const cell *from = (const cell *)plan->halfway + 2 * (int64_t)pair * plan->strips;
    cell *cells = memset(scratch, 0, sizeof *cells * grid);
    for (int strip = 0, at = grid - TL_WINDOW / 2 + 1; strip < plan->strips; strip++, from += 2) {
        const cell even = from[0], odd = parts == 2 ? from[1] : (cell){0};
        const int mirror = at ? grid - at : 0;
        cells[at] = plus(cells[at], plus(even, times_i(odd)));
        cells[mirror] = plus(cells[mirror], plus(conjugate(even), times_i(conjugate(odd))));
        at = at + 1 < grid ? at + 1 : 0;
    }
    transform(&plan->grid, cells);
    for (int part = 0; part < parts; part++)
        store_line(plan, task, 2 * pair + part, cells);
}

tl_gridding_stage *const TL_FOR_ISA(tl_gridding)[TL_GRIDDING_STAGES] = {transform_views, fill_band,
                                                                        finish_lines};
