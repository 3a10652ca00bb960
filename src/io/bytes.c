/* Bytes at an offset of a file, and how stored elements become the machine's. */
#include "io/bytes.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

bool io_encoding_of(char kind, int64_t bytes, io_encoding *encoding) {
    *encoding = (io_encoding){.type = TL_F32, .half = kind == 'f' && bytes == 2};
    if (encoding->half)
        return true;
    for (; tl_type_size(encoding->type); encoding->type++)
        if (tl_type_name(encoding->type)[0] == kind && io_stored_size(*encoding) == bytes)
            return true;
    return false;
}

int64_t io_stored_size(io_encoding encoding) {
    return encoding.half ? 2 : (int64_t)tl_type_size(encoding.type);
}

static float widen(uint16_t half) {
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    float magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = (float)fraction * 0x1p-24f;
    else if (exponent < 31)
        magnitude = (float)(fraction + 1024) * 0x1p-25f * (float)(1 << exponent);
    return half >> 15 ? -magnitude : magnitude;
}

#define SWAP_EACH(bits)                 \
    for (int64_t i = 0; i < count; i++) \
    ((uint##bits##_t *)data)[i] = __builtin_bswap##bits(((uint##bits##_t *)data)[i])

void io_decode(io_encoding encoding, void *data, int64_t count) {
    switch (encoding.swapped ? io_stored_size(encoding) : 1) {
    case 2: SWAP_EACH(16); break;
    case 4: SWAP_EACH(32); break;
    case 8: SWAP_EACH(64); break;
    default: break;
    }
    /* Last first, so that no element is overwritten before it is read. */
    for (int64_t i = count - 1; encoding.half && i >= 0; i--) {
        uint16_t half;
        memcpy(&half, (char *)data + i * 2, sizeof half);
        ((float *)data)[i] = widen(half);
    }
}

bool io_take_channel(int channel, const char *from, int samples, int64_t size, int64_t count,
                     char *gray) {
    if (samples == 1) {
        size *= count;
        count = 1;
    }
    for (int64_t i = 0; i < count; i++)
        if (channel == 0)
            memcpy(gray + i * size, from + i * samples * size, size);
        else if (memcmp(gray + i * size, from + i * samples * size, size) != 0)
            return false;
    return true;
}

void io_describe_errno(const char *path, tl_error *error) {
    tl_describe(error, TL_ERROR_FILE, "cannot read %s: %s; check the path and its permissions",
                path, strerror(errno));
}

tl_status io_read_at(int descriptor, const char *path, int64_t offset, int64_t bytes, void *out,
                     tl_error *error) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t got = pread(descriptor, (char *)out + done, bytes - done, offset + done);
        if (got == 0)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s is truncated: it ends before byte %" PRId64 IO_COPY_AGAIN, path,
                           offset + bytes);
        if (got < 0 && errno != EINTR)
            return IO_CANNOT_READ(path, error);
        done += tl_max(got, 0);
    }
    return TL_OK;
}

tl_status io_expect_size(const char *path, int64_t size, int64_t needed, tl_error *error) {
    if (size >= needed)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s is truncated or damaged: it has %" PRId64
                   " bytes, but its header calls for at least %" PRId64 IO_COPY_AGAIN,
                   path, size, needed);
}

bool io_put_at(int descriptor, int64_t offset, const void *data, int64_t bytes) {
    for (int64_t done = 0, put; done < bytes; done += tl_max(put, 0)) {
        put = pwrite(descriptor, (const char *)data + done, bytes - done, offset + done);
        if (put < 0 && errno != EINTR)
            return false;
    }
    return true;
}
