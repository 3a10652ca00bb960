/* One block of a raw deflate stream. */
#define ZLIB_CONST
#include "io/sink/deflate.h"
#include <zlib.h>

enum { RAW_WINDOW = -15, MEMORY_LEVEL = 8 };

int64_t io_deflate_block(const void *plain, int64_t bytes, int strategy, bool is_last,
                         void *packed) {
    z_stream stream = {.next_in = plain,
                       .avail_in = (uInt)bytes,
                       .next_out = packed,
                       .avail_out = (uInt)IO_DEFLATED_BYTES(bytes)};
    const bool is_packed = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, RAW_WINDOW,
                                        MEMORY_LEVEL, strategy) == Z_OK &&
                           deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) >= Z_OK &&
                           stream.avail_out;
    const int64_t length = is_packed ? (int64_t)stream.total_out : 0;
    deflateEnd(&stream);
    return length;
}
