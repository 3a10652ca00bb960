/* A transform of cells. Every lane does the same arithmetic, so there are no shuffles and a slice
 * gets the same bits in any lane. It decimates in frequency, depth first to stay in the cache. */
#ifndef TL_CPU_FOURIER_LANE_FFT_H
#define TL_CPU_FOURIER_LANE_FFT_H

#include "cpu/fourier/gridding.h"
#include "cpu/vector.h"

typedef struct cell {
    tl_real re, im;
} cell;

TL_KERNEL_INLINE cell plus(cell a, cell b) {
    return (cell){a.re + b.re, a.im + b.im};
}
TL_KERNEL_INLINE cell minus(cell a, cell b) {
    return (cell){a.re - b.re, a.im - b.im};
}
TL_KERNEL_INLINE cell scaled(cell a, float factor) {
    return (cell){a.re * factor, a.im * factor};
}
TL_KERNEL_INLINE cell times(cell a, float re, float im) {
    return (cell){a.re * re - a.im * im, a.re * im + a.im * re};
}
TL_KERNEL_INLINE cell times_i(cell a) {
    return (cell){-a.im, a.re};
}
TL_KERNEL_INLINE cell conjugate(cell a) {
    return (cell){a.re, -a.im};
}

/* Makes `even` + `odd` and `even` - `odd`. */
TL_KERNEL_INLINE void cross(cell even, cell odd, cell *sum, cell *difference) {
    *sum = plus(even, odd);
    *difference = minus(even, odd);
}

TL_KERNEL_INLINE void butterfly(cell x[5], int radix) {
    cell a, b, c, d;
    if (radix == 2) {
        cross(x[0], x[1], &x[0], &x[1]);
    } else if (radix == 3) {
        cross(x[1], x[2], &a, &b);
        cross(minus(x[0], scaled(a, 0.5F)), times_i(scaled(b, 0.866025404F)), &x[1], &x[2]);
        x[0] = plus(x[0], a);
    } else if (radix == 4) {
        cross(x[0], x[2], &a, &b);
        cross(x[1], x[3], &c, &d);
        cross(a, c, &x[0], &x[2]);
        cross(b, times_i(d), &x[1], &x[3]);
    } else {
        const float cos1 = 0.309016994F, sin1 = 0.951056516F; /* of a fifth of a turn */
        const float cos2 = -0.809016994F, sin2 = 0.587785252F;
        cross(x[1], x[4], &a, &b);
        cross(x[2], x[3], &c, &d);
        cross(plus(plus(x[0], scaled(a, cos1)), scaled(c, cos2)),
              times_i(plus(scaled(b, sin1), scaled(d, sin2))), &x[1], &x[4]);
        cross(plus(plus(x[0], scaled(a, cos2)), scaled(c, cos1)),
              times_i(minus(scaled(b, sin2), scaled(d, sin1))), &x[2], &x[3]);
        x[0] = plus(x[0], plus(a, c));
    }
}

/* Splits each run of `length` among `count` cells into `radix` shorter transforms. */
TL_KERNEL_INLINE void split(const tl_lane_fft *fft, cell *cells, int count, int length, int radix) {
    const int64_t part = length / radix, stride = fft->length / length;
    for (cell *run = cells; run < cells + count; run += length)
        for (int64_t i = 0; i < part; i++) {
            cell x[5];
#pragma GCC unroll 5
            for (int j = 0; j < radix; j++)
                x[j] = (cell){run[i + j * part].re, run[i + j * part].im};
            butterfly(x, radix);
#pragma GCC unroll 5
            for (int j = 0; j < radix; j++) {
                const float *root = fft->roots[i * j * stride];
                const cell turned = i && j ? times(x[j], root[0], root[1]) : x[j];
                run[i + j * part].re = turned.re;
                run[i + j * part].im = turned.im;
            }
        }
}

static inline void split_runs(const tl_lane_fft *fft, cell *cells, int count, int length) {
    switch (tl_lane_radix(length)) {
    case 2: split(fft, cells, count, length, 2); break;
    case 3: split(fft, cells, count, length, 3); break;
    case 4: split(fft, cells, count, length, 4); break;
    default: split(fft, cells, count, length, 5);
    }
}

static inline void transform(const tl_lane_fft *fft, cell *cells) {
    enum { CACHED_CELLS = 32768 / sizeof(cell) };
    int block = fft->length;
    for (; block > CACHED_CELLS; block /= tl_lane_radix(block))
        split_runs(fft, cells, fft->length, block);
    for (int first = 0; first < fft->length; first += block)
        for (int length = block; length > 1; length /= tl_lane_radix(length))
            split_runs(fft, cells + first, block, length);
}

#endif
