/* Passing structs that begin with their size to and from programs built against other releases. */
#ifndef TL_CORE_OPTIONS_H
#define TL_CORE_OPTIONS_H

#include "core/error.h"

static inline tl_status tl_struct_copy(void *to, const void *from, const void *callers,
                                       size_t known, const char *name, tl_error *error) {
    size_t size;
    memcpy(&size, callers, sizeof size);
    if (size <= sizeof size || size > known)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a struct has size %zu, and this release knows up to %zu; start from "
                       "%s_default(), and run with the release that you built with or a later one",
                       size, known, name);
    memcpy((char *)to + sizeof size, (const char *)from + sizeof size, size - sizeof size);
    return TL_OK;
}

/* Sets `*mine` to the defaults, overlaid with what the caller's struct holds, if there is one. */
#define TL_ADOPT(type, mine, callers, error) \
    (*(mine) = type##_default(),             \
     (callers) ? tl_struct_copy(mine, callers, callers, sizeof(type), #type, error) : TL_OK)

/* Writes as much of `*mine` as the caller's struct has room for. */
#define TL_HAND_BACK(type, callers, mine, error)                                    \
    ((callers) ? tl_struct_copy(callers, mine, callers, sizeof(type), #type, error) \
               : TL_FAIL(error, TL_ERROR_ARGUMENT, "the " #type " to fill in is NULL"))

#endif
