/* Telling the caller how far a call is, and hearing whether to stop. */
#ifndef TL_CORE_PROGRESS_H
#define TL_CORE_PROGRESS_H

#include "core/options.h"
#include <stdbool.h>
#include <tomolith/context.h>

/* A stretch of a call's progress. */
typedef struct tl_progress {
    tl_progress_fn report; /* may be NULL */
    void *user;
    double from, to;
} tl_progress;

/* The whole of a call. */
static inline tl_progress tl_progress_of(const tl_call *call) {
    const tl_progress whole = {call->progress, call->user, 0, 1};
    return whole;
}

/* The same from the caller's own struct, which may be NULL. */
static inline tl_status tl_progress_adopt(tl_progress *progress, const tl_call *callers,
                                          tl_error *error) {
    tl_call call;
    const tl_status status = TL_ADOPT(tl_call, &call, callers, error);
    *progress = tl_progress_of(&call);
    return status;
}

static inline double tl_progress_at(const tl_progress *progress, double fraction) {
    return progress->from + fraction * (progress->to - progress->from);
}

static inline tl_progress tl_progress_part(const tl_progress *whole, double from, double to) {
    const tl_progress part = {whole->report, whole->user, tl_progress_at(whole, from),
                              tl_progress_at(whole, to)};
    return part;
}

static inline bool tl_progress_cancels(const tl_progress *progress, double fraction) {
    return progress->report && progress->report(progress->user, tl_progress_at(progress, fraction));
}

static inline tl_status tl_cancelled(tl_error *error) {
    return TL_FAIL(error, TL_ERROR_CANCELLED, "cancelled");
}

/* Fails if the caller cancels. */
static inline tl_status tl_progress_tell(const tl_progress *progress, double fraction,
                                         tl_error *error) {
    return tl_progress_cancels(progress, fraction) ? tl_cancelled(error) : TL_OK;
}

#endif
