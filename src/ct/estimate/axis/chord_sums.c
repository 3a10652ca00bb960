/* Reading the rows that chords end in, and comparing them. Moving the axis moves both ends of a
 * chord along their rows by the same number of columns, so one pair of rows serves every trial. */
#include "ct/estimate/axis/chord_sums.h"
#include "core/sizes.h"

enum { MOST_BINS = 1024, NARROW_STEPS = 6, TAPS = 6, ENDS = TL_BLOCK_VIEWS * TL_READINGS };
/* In bins. With less smoothing, noise would be weaker between two columns than on one, and would
 * draw the axis there. */
static const double BLUR = 0.9;
static const char *const PURPOSE = "finding the axis";

/* One end of a chord, in one reading. */
typedef struct chord_end {
    double across, row; /* in bins from the axis, and in rows */
    int reach;          /* of the tent that averages rows; 0 for an end off the detector */
    float *line;        /* that average, with a margin of TAPS at each end */
} chord_end;

typedef struct summing {
    const tl_ct_geometry *geometry;
    tl_ct_row_reader read;
    void *user;
    tl_chord_sums *sums;
    float *row, *trials[2]; /* a row as it is read, and a value for each step */
    /* [view of the first side][other][reading], and then the same for one view of the second. */
    chord_end ends[TL_BLOCK_VIEWS + 1][ENDS];
} summing;

static void place_end(const summing *work, chord_end *end, tl_vector pixel) {
    const tl_ct_geometry *scan = work->geometry;
    const double last = (double)scan->rows - 1, inside = fmin(pixel.y, last - pixel.y);
    end->across = pixel.x / work->sums->bin;
    end->row = fmin(fmax(pixel.y, 0), last);
    end->reach = pixel.z > 0 && inside > -0.1 && fabs(end->across) < work->sums->bins
                     ? (int)fmin(scan->rows < 32 ? 1 : 2 * work->sums->bin, fmax(inside, 0) + 1)
                     : 0;
}

static float weight_of(const chord_end *end, int64_t row) {
    const double rest = end->reach - fabs((double)row - end->row);
    return rest > 0 ? (float)(rest / (end->reach * end->reach)) : 0;
}

static tl_status read_bins(summing *work, int64_t view, int64_t row, tl_error *error) {
    const int bin = work->sums->bin;
    TL_TRY(work->read(work->user, view, row, work->row, error));
    for (int i = 0; bin > 1 && i < work->sums->bins; i++) {
        float sum = 0;
        for (int column = i * bin; column < (i + 1) * bin; column++)
            sum += work->row[column];
        work->row[i] = sum / (float)bin;
    }
    return TL_OK;
}

/* Fills in the ends, in one view, of its chords to the other side of the block. */
static tl_status read_ends(summing *work, const tl_chord_block *block, int side, int index,
                           chord_end *ends, tl_error *error) {
    const int64_t view = block->views[side][index];
    const int count = TL_READINGS * block->counts[!side], bins = work->sums->bins;
    for (int i = 0; i < count; i++) {
        const int64_t other = block->views[!side][i / TL_READINGS];
        place_end(work, &ends[i], tl_chord_end(work->geometry, i % TL_READINGS, view, other));
        memset(ends[i].line, 0, sizeof(float) * (size_t)bins);
    }
    for (int64_t row = 0; row < work->geometry->rows; row++) {
        bool is_read = false;
        for (int i = 0; i < count; i++) {
            const float weight = weight_of(&ends[i], row);
            if (weight > 0 && !is_read)
                TL_TRY(read_bins(work, view, row, error));
            is_read |= weight > 0;
            for (int bin = 0, end = weight > 0 ? bins : 0; bin < end; bin++)
                ends[i].line[bin] += weight * work->row[bin];
        }
    }
    for (int i = 0; i < count; i++)
        for (int tap = 1; tap <= TAPS; tap++) {
            ends[i].line[-tap] = ends[i].line[0];
            ends[i].line[bins - 1 + tap] = ends[i].line[bins - 1];
        }
    return TL_OK;
}

/* The end's value for the steps from `first` to before `end`. Every other step has the same
 * weights. */
static void sample_end(const chord_end *own, int origin, int first, int end, float *values) {
    for (int start = first; start < first + 2 && start < end; start++) {
        const double place = 0.5 * (origin + start) + own->across, left = floor(place) - 2;
        const float *line = own->line + (int)left;
        float weights[TAPS], total = 0;
        for (int tap = 0; tap < TAPS; tap++) {
            const float distance = (float)((left + tap - place) / BLUR);
            total += weights[tap] = expf(-0.5F * distance * distance);
        }
        for (int i = 0; i < (end - start + 1) / 2; i++) {
            float sum = 0;
            for (int tap = 0; tap < TAPS; tap++)
                sum += weights[tap] * line[i + tap];
            values[start + 2 * i] = sum / total;
        }
    }
}

static void add_chord(summing *work, const chord_end *one, const chord_end *other, int reading,
                      int part) {
    const tl_chord_sums *sums = work->sums;
    if (!one->reach || !other->reach)
        return;
    const double low = -2 * fmin(one->across, other->across);
    const double high = 2 * (sums->bins - 1 - fmax(one->across, other->across));
    const int first = (int)fmax(ceil(low) - sums->first_step, 0);
    const int end = (int)fmin(floor(high) + 1 - sums->first_step, sums->steps);
    const float *a = work->trials[0], *b = work->trials[1];
    sample_end(one, sums->first_step, first, end, work->trials[0]);
    sample_end(other, sums->first_step, first, end, work->trials[1]);
    float *chords = tl_sums_of(sums, reading, part, TL_SUM_CHORDS);
    float *misses = tl_sums_of(sums, reading, part, TL_SUM_MISSES);
    float *values = tl_sums_of(sums, reading, part, TL_SUM_VALUES);
    float *squares = tl_sums_of(sums, reading, part, TL_SUM_SQUARES);
#pragma omp simd
    for (int step = first; step < end; step++) {
        chords[step] += 1;
        misses[step] += (a[step] - b[step]) * (a[step] - b[step]);
        values[step] += a[step] + b[step];
        squares[step] += a[step] * a[step] + b[step] * b[step];
    }
}

static tl_status add_block(summing *work, const tl_chord_block *block, int part, tl_error *error) {
    chord_end *later = work->ends[TL_BLOCK_VIEWS];
    for (int first = 0; first < block->counts[0]; first++)
        TL_TRY(read_ends(work, block, 0, first, work->ends[first], error));
    for (int second = 0; second < block->counts[1]; second++) {
        TL_TRY(read_ends(work, block, 1, second, later, error));
        for (int i = 0; i < TL_READINGS * block->counts[0]; i++) {
            const int reading = i % TL_READINGS;
            add_chord(work, &work->ends[i / TL_READINGS][TL_READINGS * second + reading], &later[i],
                      reading, part);
        }
    }
    return TL_OK;
}

static tl_status add_blocks(summing *work, const tl_progress *progress, tl_error *error) {
    const int blocks = tl_count_blocks(work->geometry);
    for (int index = 0; index < blocks; index++) {
        const tl_chord_block block = tl_block_at(work->geometry, index, blocks);
        TL_TRY(add_block(work, &block, index * TL_CHORD_PARTS / blocks, error));
        TL_TRY(tl_progress_tell(progress, (double)(index + 1) / blocks, error));
    }
    return TL_OK;
}

tl_status tl_sum_chords(const tl_ct_geometry *geometry, tl_ct_row_reader read, void *user,
                        bool is_narrow, const tl_progress *progress, tl_chord_sums *sums,
                        tl_error *error) {
    const int bin = (int)tl_ceil_div(geometry->columns, MOST_BINS);
    const int bins = (int)geometry->columns / bin, width = bins + 2 * TAPS;
    const int given = (int)lround(2 * ((geometry->center_column + 0.5) / bin - 0.5));
    *sums = (tl_chord_sums){is_narrow, bin, bins, is_narrow ? given - NARROW_STEPS : 0,
                            .steps = is_narrow ? 2 * NARROW_STEPS + 1 : 2 * bins - 1};
    TL_TRY(TL_NEW(sums->values, (int64_t)TL_READINGS * TL_CHORD_PARTS * TL_SUMS * sums->steps,
                  PURPOSE, error));
    summing work = {geometry, read, user, .sums = sums};
    const int64_t lines = (int64_t)TL_COUNT(work.ends) * ENDS;
    TL_TRY(TL_NEW(work.row, geometry->columns + 2 * (int64_t)sums->steps + lines * width, PURPOSE,
                  error));
    work.trials[0] = work.row + geometry->columns;
    work.trials[1] = work.trials[0] + sums->steps;
    for (int64_t i = 0; i < lines; i++)
        work.ends[i / ENDS][i % ENDS].line = work.trials[1] + sums->steps + i * width + TAPS;
    const tl_status status = add_blocks(&work, progress, error);
    free(work.row);
    return status;
}
