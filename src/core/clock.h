/* Wall-clock time. */
#ifndef TL_CORE_CLOCK_H
#define TL_CORE_CLOCK_H

#include <time.h>

static inline double tl_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
