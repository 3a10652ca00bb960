/* Keeps account of what the library acquires, and refuses one request on demand. */
#ifndef TL_TESTS_LEDGER_H
#define TL_TESTS_LEDGER_H

#include <tomolith/context.h>

typedef struct ledger_totals {
    int requests; /* granted or not */
    int held;     /* granted and not yet released */
    int strays;   /* releases by the back end of what it did not hold */
    int waits;    /* for a stream or an event */
} ledger_totals;

/* From now on libtomolith's own calls of the C allocator are entered. Those of FFTW, OpenMP and
 * the CUDA module are not. */
void ledger_watch_heap(void);

/* A copy of the context whose buffers, streams and events are entered. One serves at a time. With
 * `poses_as_gpu`, a CPU context takes a GPU's way with host arrays, through pinned buffers. */
const tl_context *ledger_watch_device(const tl_context *context, int poses_as_gpu);

/* Starts from nothing. The request with this number, counted from 1, will be refused. */
void ledger_open(int refused_request);

ledger_totals ledger_read(void);

#endif
