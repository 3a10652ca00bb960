/* Packing a pass's filtered samples. Cells count rows from the top of the margin, and columns from
 * the one before the first. Odd halves are mirrored. `Storage::store` gets a cell's two samples and
 * those of the next row. */
#pragma once

#include "cuda/common/arithmetic.cuh"
#include "cuda/helix/launch.h"

namespace {

constexpr int PACKED_ROWS = 12, PACKED_COLUMNS = 128;

template <class Storage>
__global__ void __launch_bounds__(PACKED_COLUMNS)
    pack_rows(const __grid_constant__ tl_helix_sweep sweep) {
    const int blocks = ceil_div(sweep.pitch, PACKED_COLUMNS), columns = sweep.rays.columns;
    const int slot = blockIdx.x / blocks, first = blockIdx.y * PACKED_ROWS;
    const int column = blockIdx.x % blocks * PACKED_COLUMNS + threadIdx.x;
    const int step = (sweep.pass.first_half + slot / sweep.pass.directions) % 2 ? -1 : 1;
    const float *right = (const float *)sweep.plane.filtered.data +
                         (int64_t)slot * sweep.rows * columns +
                         (step > 0 ? column : columns - 1 - column);
    float2 pairs[PACKED_ROWS + 1];
#pragma unroll
    for (int i = 0; i <= PACKED_ROWS; i++) {
        const float *own = right + min(max(first + i - sweep.margin, 0), sweep.rows - 1) * columns;
        pairs[i] = {column > 0 && column <= columns ? __ldg(own - step) : 0,
                    column < columns ? __ldg(own) : 0};
    }
#pragma unroll
    for (int i = 0; i < PACKED_ROWS; i++)
        if (first + i < sweep.height && column < sweep.pitch)
            Storage::store(sweep, slot, first + i, column, pairs[i], pairs[i + 1]);
}

template <class Storage> void launch_packing(const tl_helix_sweep &sweep, cudaStream_t stream) {
    pack_rows<Storage><<<dim3(tl_helix_slots(sweep.pass) * ceil_div(sweep.pitch, PACKED_COLUMNS),
                              ceil_div(sweep.height, PACKED_ROWS)),
                         PACKED_COLUMNS, 0, stream>>>(sweep);
}

} // namespace
