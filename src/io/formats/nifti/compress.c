/* Compressing a finished file into one gzip member, on many threads. */
#include "core/parallel.h"
#include "io/formats/nifti/nifti.h"
#include "io/sink/deflate.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 256 << 10, MOST_BLOCKS = 32 };

typedef struct block {
    int64_t bytes, packed_bytes; /* the second is 0 after a failure */
    uLong checksum;
    bool is_last;
    Bytef plain[BLOCK_BYTES], packed[IO_DEFLATED_BYTES(BLOCK_BYTES)];
} block;

/* A small file is worth little memory. */
static int64_t blocks_at_once(int64_t bytes) {
    return tl_min(1 + bytes / (8 * TL_MIB), MOST_BLOCKS);
}

int64_t io_nifti_compress_bytes(int64_t frames, int64_t rows, int64_t columns) {
    const int64_t bytes = frames < 0 ? TL_TOO_LARGE : tl_times3(8 * frames, rows, columns);
    return blocks_at_once(bytes) * ((int64_t)sizeof(block) + IO_DEFLATE_BYTES);
}

/* Measured values repeat only as runs, such as the zeros round a mask. Looking for no other matches
 * is three times as fast. */
static void deflate_block(void *blocks, int64_t index, int thread) {
    (void)thread;
    block *part = (block *)blocks + index;
    part->packed_bytes =
        io_deflate_block(part->plain, part->bytes, Z_RLE, part->is_last, part->packed);
    part->checksum = crc32(0, part->plain, (uInt)part->bytes);
}

static tl_status compress_blocks(const io_output *output, int plain, int64_t size, block *blocks,
                                 tl_error *error) {
    /* The magic number, the method, no flags, no time, the fastest level, and Unix. */
    static const Bytef header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 3};
    int64_t written = sizeof header;
    uLong checksum = 0;
    TL_TRY(io_write_at(output, 0, header, written, error));
    for (int64_t done = 0; done < size;) {
        block *end = blocks;
        for (; done < size && end < blocks + blocks_at_once(size); end++) {
            end->bytes = tl_min(BLOCK_BYTES, size - done);
            TL_TRY(io_read_at(plain, output->frames_path, done, end->bytes, end->plain, error));
            done += end->bytes;
            end->is_last = done == size;
        }
        tl_parallel_in_order(output->spec.threads, end - blocks, deflate_block, blocks);
        for (const block *part = blocks; part < end; part++) {
            if (!part->packed_bytes)
                return IO_CANNOT_WRITE(output->path, ENOMEM, error);
            TL_TRY(io_write_at(output, written, part->packed, part->packed_bytes, error));
            written += part->packed_bytes;
            checksum = crc32_combine(checksum, part->checksum, part->bytes);
        }
    }
    Bytef trailer[8];
    for (int i = 0; i < 4; i++) {
        trailer[i] = (Bytef)(checksum >> 8 * i);
        trailer[4 + i] = (Bytef)(size >> 8 * i);
    }
    return io_write_at(output, written, trailer, sizeof trailer, error);
}

tl_status io_nifti_compress(io_output *output, tl_error *error) {
    const int64_t size = output->data_offset + output->spec.frames * output->frame_bytes;
    const int plain = open(output->frames_path, O_RDONLY | O_CLOEXEC);
    if (plain < 0)
        return IO_CANNOT_READ(output->frames_path, error);
    tl_status status;
    block *blocks;
    TL_STEP(TL_NEW(blocks, blocks_at_once(size), output->path, error));
    status = compress_blocks(output, plain, size, blocks, error);
done:
    free(blocks);
    close(plain);
    return status;
}
