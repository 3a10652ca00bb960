/* The inside of a filtered back-projection plan. */
#ifndef TL_CT_FBP_PLAN_H
#define TL_CT_FBP_PLAN_H

#include "core/runner.h"
#include "ct/operations.h"
#include <tomolith/fbp.h>

/* What one batch of rows uses while it is under way. There are two, so that one batch can cross the
 * bus while the other is computed. */
typedef struct tl_fbp_slot {
    void *input, *flat, *dark, *output; /* device copies of host arrays; NULL without a relay */
    tl_event *uploaded, *started, *filtered, *finished;
} tl_fbp_slot;

struct tl_fbp {
    tl_runner runner; /* its instance back-projects */
    double *angles_rad;
    tl_filter_problem filter_problem;
    tl_backproject_problem backproject_problem;
    tl_instance filter;
    tl_fbp_report report;

    char *memory; /* one allocation on the device, which holds the buffers below */
    float *filtered;
    unsigned long long *repaired;
    tl_fbp_slot slots[2];
    bool has_relay;
};

/* What the `build` of an FBP or FDK plan is given. */
typedef struct tl_fbp_request {
    const tl_ct_geometry *geometry;
    const tl_ct_grid *grid;
    tl_fbp_options options;
} tl_fbp_request;

/* tl_runner_create() with such a request. */
tl_status tl_filtering_plan_create(const tl_context *context, const tl_ct_geometry *geometry,
                                   const tl_ct_grid *grid, const tl_fbp_options *options,
                                   const tl_plan_recipe *kind, void *place_for_plan,
                                   tl_error *error);

/* Times the contenders on a piece of the request's problem, if that is worthwhile. */
tl_status tl_backproject_tune(const tl_request *request, int64_t job_slices, int64_t spare_bytes,
                              tl_stream *stream, tl_decision *decision, tl_error *error);

/* Keeps the middle half of the slice and of the detector, so that the work of laying the samples
 * out keeps its share. */
void tl_backproject_crop(tl_backproject_problem *problem);

/* A counter on the device, once a plan is idle. */
tl_status tl_read_counter(const tl_device *device, tl_event *idle, tl_stream *stream,
                          const void *counter, int64_t *count, tl_error *error);

#endif
