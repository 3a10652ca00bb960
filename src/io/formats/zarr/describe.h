/* The JSON files of an OME-Zarr output. */
#ifndef TL_IO_ZARR_DESCRIBE_H
#define TL_IO_ZARR_DESCRIBE_H

#include "io/formats/zarr/pyramid.h"
#include "io/sink/output.h"

/* How the chunks are compressed, after one of Blosc's shuffles. */
#define IO_ZARR_CODEC "lz4"
enum { IO_ZARR_CODEC_LEVEL = 5 };

int io_zarr_shuffle(tl_type type);

tl_status io_zarr_describe(const io_output *output, const io_pyramid *pyramid, tl_error *error);

io_member_test io_zarr_is_member;

#endif
