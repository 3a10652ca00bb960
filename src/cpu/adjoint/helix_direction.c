/* The transpose of helical back-projection for one direction, with slices in the vector lanes.
 *
 * The thread's frame has a cell for each square between four samples, [half][column][row], so a
 * voxel is one vector addition in each half. */
#include "cpu/adjoint/helix_direction.h"
#include "cpu/isa.h"
#include "cpu/ops/stretch.h"

enum { TILE = 16, LANES = TL_SPLAT_LANES };

static void weigh(tl_seen_slices seen, float *restrict weights, float *restrict sums) {
    const int first = seen.first / LANES * LANES, end = tl_splat_groups(seen.end) * LANES;
    for (int start = first; start < end; start += LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const float weight =
                tl_track_weight(seen.track, tl_track_row(seen.track, start + lane));
            (weights + start)[lane] = weight;
            (sums + start)[lane] += weight;
        }
}

static void scatter(const tl_splat_scratch *own, tl_seen_slices seen, const float *restrict weights,
                    float last_row, float right, tl_cell *restrict cells) {
    const float *restrict shares = own->shares;
    float *restrict parts = own->parts;
    int *restrict rows = own->rows;
    const int first = seen.first / LANES * LANES, end = tl_splat_groups(seen.end) * LANES;
    for (int start = first; start < end; start += LANES) {
        float *restrict pairs = parts + 2 * (int64_t)start;
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const float place = tl_track_row(seen.track, start + lane) + last_row / 2;
            const float row = tl_at_most(0.5F * (place + fabsf(place)), last_row);
            const float value = (weights + start)[lane] * (shares + start)[lane];
            (rows + start)[lane] = (int)row;
            pairs[2 * (int64_t)lane] = value;
            pairs[2 * (int64_t)lane + 1] = value * (row - (float)(int)row);
        }
    }
    typedef double two_pairs __attribute__((vector_size(16)));
    const tl_cell sides = {1 - right, 1 - right, right, right};
#pragma GCC unroll 4
    for (int64_t slice = seen.first; slice < seen.end; slice++) {
        double pair;
        memcpy(&pair, parts + 2 * slice, sizeof pair);
        cells[rows[slice]] += sides * (tl_cell)(two_pairs){pair, pair};
    }
}

static void splat_pixel(const tl_helix_splatting *work, const tl_splat_scratch *own, int direction,
                        int halves, int line, int column) {
    const tl_helix_problem *problem = work->problem;
    const tl_helix_task *task = work->task;
    const tl_sight sight = tl_sight_of_pixel(problem, problem->directions[direction], line, column);
    const int left = (int)sight.column, slices = (int)task->volume.shape[0];
    const int64_t depth = work->volume.depth;
    if (!(sight.column > 0) || left > problem->rays.columns)
        return;
    const float *restrict voxels =
        work->volume.copy + ((int64_t)line * problem->size + column) * depth;
    float *restrict shares = own->shares;
    memset(shares, 0, sizeof *shares * depth);
    for (int i = 0; i < halves; i++) {
        const tl_track track =
            tl_track_of(problem, &sight, task->pass.first_half + i, direction, task->first_slice);
        own->seen[i] = (tl_seen_slices){track, tl_track_slice_after(track, -sight.aperture, slices),
                                        tl_track_slice_after(track, sight.aperture, slices)};
        weigh(own->seen[i], own->weights + i * depth, shares);
    }
#pragma omp simd
    for (int64_t slice = 0; slice < depth; slice++)
        shares[slice] = voxels[slice] / tl_at_least(shares[slice], TL_HELIX_LEAST_WEIGHT);
    for (int i = 0; i < halves; i++)
        scatter(own, own->seen[i], own->weights + i * depth, (float)problem->rows - 1,
                sight.column - (float)left,
                own->frame + i * tl_half_cells(problem) + (int64_t)left * problem->rows);
}

/* Odd halves see the mirror image of the columns. */
static void store_half(const tl_array *filtered, int slot, bool is_odd, const tl_cell *cells) {
    const int64_t rows = filtered->shape[1], columns = filtered->shape[2];
    for (int64_t column = 0; column < columns; column++) {
        const tl_cell *before = cells + column * rows, *after = before + rows;
        float carried = 0;
        for (int64_t row = 0; row < rows; row++) {
            const float next = before[row][3] + after[row][1];
            *tl_place_of(filtered, slot, row, is_odd ? columns - 1 - column : column) =
                before[row][2] + after[row][0] - next + carried;
            carried = next;
        }
    }
}

void TL_FOR_ISA(tl_splat_direction)(const tl_helix_splatting *work, const tl_splat_scratch *own,
                                    int index) {
    const tl_helix_problem *problem = work->problem;
    const tl_helix_pass pass = work->task->pass;
    const int direction = pass.first_direction + index;
    const int measured =
        tl_halves_of((tl_view_span){0, problem->views}, problem->half_turn, direction).end;
    const int halves = (int)tl_min(pass.halves, measured - pass.first_half);
    memset(own->frame, 0, sizeof(tl_cell) * pass.halves * tl_half_cells(problem));
    for (int top = 0; top < problem->lines && direction < problem->half_turn; top += TILE)
        for (int column = 0; column < problem->size; column++)
            for (int line = top; line < tl_min(top + TILE, problem->lines); line++)
                splat_pixel(work, own, direction, halves, line, column);
    for (int i = 0; i < pass.halves; i++)
        store_half(&work->task->filtered, i * pass.directions + index, (pass.first_half + i) % 2,
                   own->frame + i * tl_half_cells(problem));
}
