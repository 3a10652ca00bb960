/* What one plane leaves for the next: rows of the scan, binned line integrals, plans and slices. */
#ifndef TL_JOB_PLANE_CACHE_H
#define TL_JOB_PLANE_CACHE_H

#include "job/ct/planes/binned.h"

/* A viewer shows three planes, each at two bins. */
enum { KEPT_BINNINGS = 6, KEPT_PLANS = 3 };

typedef struct plane_plan {
    tl_analytic *plan;
    json_t *key; /* what it was made for */
} plane_plan;

/* Starts as all zero. */
typedef struct plane_cache {
    const job *work;
    int64_t bytes; /* of the device, for all that is kept there */
    resident_scan resident;
    binned_scan binnings[KEPT_BINNINGS]; /* from the one that was used last */
    json_t *reading, *correcting;        /* the settings that those two follow */
    double lift;                         /* of rows that are turned upright, by the axis's column */
    plane_plan plans[KEPT_PLANS];        /* by the axis that a plane cuts */
    float *pixels;                       /* on the device */
    int64_t pixel_count;

    float *slices; /* whole ones, on the host */
    held_rows held_slices;
} plane_cache;

/* Opens the resident scan unless it is, and gives up what the settings no longer allow. */
tl_status plane_cache_update(plane_cache *cache, const scan *input, const job *work,
                             tl_error *error);

/* Finds or opens a binning, for which others may have to go. */
tl_status plane_cache_binning(plane_cache *cache, detector_bins bins, binned_scan **binned,
                              tl_error *error);

/* The shares of `bytes`, in eighths. */
enum { RESIDENT_EIGHTHS = 3, BINNED_EIGHTHS = 4, PLAN_EIGHTHS = 1 };

void plane_cache_drop_slices(plane_cache *cache);

/* Leaves it all zero. */
void plane_cache_free(plane_cache *cache);

#endif
