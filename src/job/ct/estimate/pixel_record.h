/* What a few views show of one pixel. */
#ifndef TL_JOB_PIXEL_RECORD_H
#define TL_JOB_PIXEL_RECORD_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_RECORDED_VIEWS = 32 };

/* Beyond it, line integrals are in some other unit. */
static const float MOST_ATTENUATION = 16;

/* The values are as stored, with no dark taken off. */
typedef struct pixel_record {
    float low, high, sum, last;
    float faintest;   /* its lowest value above the dark */
    float dark, flat; /* the flat is NaN without frames of it */
    uint32_t peaks;   /* a bit for each view in which it stands out of its row, or the row is dim */
    int16_t spikes;   /* the views in which it stands far out */
    int16_t finite;   /* the views in which it is a number */
    int16_t changes;  /* the views in which it differs from the one before */
    int16_t unlit;    /* the views in which it is at or below the dark */
} pixel_record;

typedef struct pixel_rules {
    int views;
    bool is_attenuation;
    bool are_gaps_listed;     /* by the user, so a dark run that could be a rod is one */
    float dim;                /* a signal below this is next to nothing */
    int axis_first, axis_end; /* the columns where a wire could sit on the axis; 0 for any */
} pixel_rules;

/* Adds one row of a view to records that start as zeros with their darks. Views count from 0. */
void record_row(const float *values, int columns, int view, const pixel_rules *rules,
                pixel_record *pixels);

/* The mean of one row in each view, less the darks. */
typedef struct row_light {
    float of[MOST_RECORDED_VIEWS];
} row_light;

float mean_light(const float *values, int columns, const pixel_record *pixels);

/* A bit for each view in which the row is far darker than usual. These are fewer than half. */
uint32_t views_without_beam(const row_light *light, const pixel_rules *rules);

static inline float pixel_mean(const pixel_record *pixel) {
    return pixel->sum / (float)pixel->finite;
}

/* Whether a constant value passes for one between these two. */
static inline bool lies_near(float value, float one, float other) {
    const float slack = 0.02F * fabsf(value);
    return value >= fminf(one, other) - slack && value <= fmaxf(one, other) + slack;
}

/* Sets the flags of pixels that are far off in some views and right in others. */
void find_erratic_pixels(const pixel_record *pixels, int columns, const pixel_rules *rules,
                         bool *is_bad);

#endif
