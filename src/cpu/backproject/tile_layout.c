/* Moving samples into a tile's layout, and its sums out into the volume. */
#include "core/sizes.h"
#include "cpu/backproject/tile.h"

void tl_tile_pack_view(const tl_tile *tile, bool slices_in_lanes, const tl_array *filtered,
                       int view, float *packed) {
    enum { RUN = 16 }; /* columns at a time: a cache line of each slice */
    const int64_t bin_step = slices_in_lanes ? tile->width : 1;
    const int64_t slice_step = slices_in_lanes ? 1 : tile->bins;
    const int64_t *strides = filtered->strides, columns = filtered->shape[2];
    packed += (int64_t)view * tile->bins * tile->width;
    memset(packed, 0, sizeof *packed * tile->bins * tile->width);
    for (int64_t first = 0; first < columns; first += RUN)
        for (int64_t slice = 0; slice < filtered->shape[1]; slice++) {
            const float *from =
                (const float *)filtered->data + view * strides[0] + slice * strides[1];
            float *to = packed + TL_TILE_MARGIN * bin_step + slice * slice_step;
            for (int64_t column = first; column < tl_min(first + RUN, columns); column++)
                to[column * bin_step] = from[column * strides[2]];
        }
}

void tl_tile_store(const tl_tile *tile, bool slices_in_lanes, const tl_array *volume, bool adds) {
    const int pixel_step = slices_in_lanes ? tile->width : 1;
    const int slice_step = slices_in_lanes ? 1 : TL_TILE_PIXELS;
    const int lines = (int)tl_min(TL_TILE, volume->shape[1] - tile->first_line);
    const int columns = (int)tl_min(TL_TILE, volume->shape[2] - tile->first_column);
    const int64_t *strides = volume->strides;
    for (int line = 0; line < lines; line++)
        for (int slice = 0; slice < volume->shape[0]; slice++) {
            float *voxel = (float *)volume->data + slice * strides[0] +
                           (tile->first_line + line) * strides[1] + tile->first_column * strides[2];
            for (int column = 0; column < columns; column++, voxel += strides[2])
                *voxel = tile->sums[tl_tile_pixel(line, column) * pixel_step + slice * slice_step] +
                         (adds ? *voxel : 0);
        }
}
