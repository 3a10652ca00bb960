/* The checks of counts and lengths that geometries and grids share. */
#ifndef TL_CT_GEOMETRY_LIMITS_H
#define TL_CT_GEOMETRY_LIMITS_H

#include "core/error.h"
#include <inttypes.h>

static inline tl_status tl_expect_count(int64_t count, int64_t limit, const char *what,
                                        tl_error *error) {
    if (count >= 1 && count <= limit)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s is %" PRId64 ", but must be from 1 to %" PRId64,
                   what, count, limit);
}

static inline tl_status tl_expect_length(double length_mm, const char *what, tl_error *error) {
    if (length_mm >= 1e-9 && length_mm <= 1e12)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%s is %g mm, but must be positive (from 1e-9 to 1e12 mm)", what, length_mm);
}

#endif
