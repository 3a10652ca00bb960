/* The inside of a context. */
#ifndef TL_CORE_CONTEXT_H
#define TL_CORE_CONTEXT_H

#include "core/backend.h"

struct tl_context {
    tl_device device;
    tl_error fallback; /* why there is no GPU */
};

static inline bool tl_device_needs_relay(const tl_device *device, const tl_array *array) {
    return array->data && array->place != device->info.place;
}

typedef struct tl_placement {
    tl_stream
        *stream; /* starts as the plan's own, and becomes the caller's if any array is on a GPU */
    bool waits;  /* the call returns only when it is done, as when some array is on the host */
} tl_placement;

/* Checks that a plan can reach a call's arrays; those with no data are passed over. */
tl_status tl_device_place(const tl_device *device, bool has_relay, const tl_array *const *arrays,
                          int count, const tl_call *call, tl_placement *place, tl_error *error);

#endif
