/* What the driver of the gridding kernels shares with their vector code.
 *
 * A cell is one complex number of several slices: a vector of real parts, then one of imaginary
 * parts. The frequency plane is cut into strips: a strip has one frequency along x, which is not
 * negative but for the window's width, and `grid` frequencies along y. */
#ifndef TL_CPU_FOURIER_GRIDDING_H
#define TL_CPU_FOURIER_GRIDDING_H

#include "ct/analytic/gridding.h"

enum {
    TL_WINDOW_PADDED = 8,  /* the window, padded to fill a vector */
    TL_WINDOW_PHASES = 64, /* table entries a cell */
    TL_BAND_STRIPS = 16    /* strips that a thread fills at a time */
};

/* An in-place transform with a positive exponent. */
typedef struct tl_lane_fft {
    int length;
    float (*roots)[2]; /* [length] of unity */
    int *places;       /* [length]: where it leaves each result */
} tl_lane_fft;

static inline int tl_lane_radix(int length) {
    return length % 5 == 0 ? 5 : length % 3 == 0 ? 3 : length % 4 == 0 ? 4 : 2;
}

/* A view's line through the frequency plane. */
typedef struct tl_spoke {
    double step_x, step_y; /* cells a harmonic; step_x is not negative */
    double turn[2];        /* the phase a harmonic that moves the origin to the middle voxel */
    bool is_mirrored;      /* it stands for the negative harmonics */
} tl_spoke;

typedef struct tl_gridding {
    int size, lines, square;
    int harmonics, strips; /* strip s has the frequency s - TL_WINDOW / 2 + 1 */
    tl_lane_fft row, grid;
    tl_spoke *spokes; /* [view] */
    float *gains;     /* [harmonic] */
    float *boosts;    /* [square]: the inverse of the window's transform */
    /* The window's values at each phase, and their steps to the next phase. */
    float window[TL_WINDOW_PHASES][2][TL_WINDOW_PADDED];
    void *spectra; /* cells, [view][harmonic] */
    void *halfway; /* cells, [pair of lines][strip][2]: transformed along y only */
} tl_gridding;

/* One piece of a stage, for a task with at most a vector of slices. Pieces write apart. */
typedef void tl_gridding_stage(const tl_gridding *plan, const tl_backproject_task *task, int piece,
                               void *scratch);

/* The pieces are pairs of views, bands of strips, and pairs of lines. */
enum { TL_GRIDDING_STAGES = 3 };
extern tl_gridding_stage *const tl_gridding_baseline[TL_GRIDDING_STAGES];
extern tl_gridding_stage *const tl_gridding_avx2[TL_GRIDDING_STAGES];
extern tl_gridding_stage *const tl_gridding_avx512[TL_GRIDDING_STAGES];

#endif
