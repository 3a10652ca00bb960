/* Sharing the tiles of a volume among threads. A thread takes a band of tiles, one below the other
 * in a slice, so that those which follow each other see the same samples. */
#ifndef TL_CPU_BANDS_H
#define TL_CPU_BANDS_H

#include "cpu/kernels.h"

typedef struct tl_tiling {
    int64_t slices, lines, columns; /* of the volume */
    int tile_slices, tile_lines, tile_columns;
    int band_tiles;
    /* Gets the first voxel of a tile. */
    void (*sweep)(const void *context, int column, int line, int slice);
    const void *context;
} tl_tiling;

/* Sweeps every tile, unless the progress callback cancels. */
tl_status tl_sweep_in_bands(const tl_tiling *tiling, int threads, const tl_progress *progress,
                            tl_error *error);

#endif
