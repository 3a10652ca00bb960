/* Deflating a stream in blocks that threads can make side by side. */
#ifndef TL_IO_SINK_DEFLATE_H
#define TL_IO_SINK_DEFLATE_H

#include <stdbool.h>
#include <stdint.h>

/* What zlib holds during a call. */
enum { IO_DEFLATE_BYTES = 300 << 10 };

/* The room that a block of so many bytes may need. */
#define IO_DEFLATED_BYTES(bytes) ((bytes) + (bytes) / 8 + 64)

/* Gives the length of the packed block, or 0 if memory is short. Each block is deflated alone and
 * ends on a byte, so the blocks can be joined as they are. `strategy` is one of zlib's. */
int64_t io_deflate_block(const void *plain, int64_t bytes, int strategy, bool is_last,
                         void *packed);

#endif
