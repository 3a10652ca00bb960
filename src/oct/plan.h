/* The inside of an OCT plan. */
#ifndef TL_OCT_PLAN_H
#define TL_OCT_PLAN_H

#include "core/planner.h"
#include "core/relay.h"
#include "oct/operations.h"

enum { TL_OCT_SINKS = 3 };

struct tl_oct {
    const tl_device *device;
    tl_oct_problem problem;
    double *curves; /* the chain's three tables, which problem.chain points into */
    void *host_tables, *tables;
    tl_instance transform, pattern;
    tl_basis basis;

    tl_stream *stream;   /* for calls with no device array */
    tl_event *idle;      /* the last run or update has let go of the plan's memory */
    int64_t small_batch; /* B-scans that the buffers below hold */
    float *field;        /* before the fixed pattern is removed */
    bool has_relay;
    tl_relay relay;
    void *input, *outputs[TL_OCT_SINKS]; /* device copies of host arrays */
};

/* Times the contenders on a piece of the request's problem, if that is worthwhile. */
tl_status tl_oct_tune(const tl_request *request, const void *tables, int64_t job_lines,
                      tl_stream *stream, tl_decision *decision, tl_error *error);

#endif
