/* The inside of a context. */
#ifndef TL_CORE_CONTEXT_H
#define TL_CORE_CONTEXT_H

#include "core/backend.h"

struct tl_context {
    tl_device device;
    tl_error fallback; /* why there is no GPU */
};

/* Fails unless the device's kernels can reach the array, or it is on the host. */
tl_status tl_device_expect_array(const tl_device *device, const tl_array *array, const char *name,
                                 tl_error *error);

#endif
