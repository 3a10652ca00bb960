/* Unpacking one raw sample. Shared by C and CUDA. */
#ifndef TL_OCT_SAMPLE_H
#define TL_OCT_SAMPLE_H

#include "core/element.h"
#include <stdbool.h>

typedef struct tl_encoding {
    tl_type type;
    int bit_shift;
    bool is_packed;
    int64_t stride; /* from one element of a line to the next */
} tl_encoding;

/* `line` is the index in `data` of the line's first element. */
TL_KERNEL_INLINE float tl_sample(const void *data, int64_t line, tl_encoding encoding, int sample) {
    if (encoding.is_packed) {
        const uint8_t *first =
            (const uint8_t *)data + line + (sample + sample / 2) * encoding.stride;
        const unsigned bits = first[0] | (unsigned)first[encoding.stride] << 8;
        return (float)((sample % 2 ? bits >> 4 : bits & 0xfff) >> encoding.bit_shift);
    }
    const int64_t index = line + sample * encoding.stride;
    switch (encoding.bit_shift ? encoding.type : TL_F32) {
    case TL_U8: return (float)(((const uint8_t *)data)[index] >> encoding.bit_shift);
    case TL_I8: return (float)(((const int8_t *)data)[index] >> encoding.bit_shift);
    case TL_U16: return (float)(((const uint16_t *)data)[index] >> encoding.bit_shift);
    case TL_I16: return (float)(((const int16_t *)data)[index] >> encoding.bit_shift);
    case TL_U32: return (float)(((const uint32_t *)data)[index] >> encoding.bit_shift);
    case TL_I32: return (float)(((const int32_t *)data)[index] >> encoding.bit_shift);
    default: return tl_element(data, encoding.type, index);
    }
}

#endif
