/* Keeps account of what the library acquires, and refuses one request on demand. */
#ifndef TL_TESTS_LEDGER_H
#define TL_TESTS_LEDGER_H

#include <stdbool.h>
#include <tomolith/context.h>

typedef struct ledger_totals {
    int requests; /* granted or not */
    int held;     /* granted and not yet released */
    int strays;   /* releases by the back end of what it did not hold */
    int waits;    /* for a stream or an event */
} ledger_totals;

/* From now on libtomolith's own calls of the C allocator are entered. Those of FFTW and OpenMP are
 * not. */
void ledger_watch_heap(void);

/* A copy of the context whose buffers, streams and events are entered, and all that the CUDA module
 * acquires. One serves at a time. With `poses_as_gpu`, a CPU context takes a GPU's way with host
 * arrays, through pinned buffers. */
const tl_context *ledger_watch_device(const tl_context *context, int poses_as_gpu);

/* Starts from nothing. The request with this number, counted from 1, will be refused. */
void ledger_open(int refused_request);

ledger_totals ledger_read(void);

/* For the watched CUDA module. */
typedef enum ledger_resource {
    HEAP,
    DEVICE_BUFFER,
    PINNED_BUFFER,
    STREAM,
    EVENT,
    TEXTURE_ARRAY,
    SURFACE,
    TEXTURE,
    FFT_PLAN
} ledger_resource;
TL_API bool ledger_grants(void);
TL_API void *ledger_enter(ledger_resource kind, void *handle);
TL_API void ledger_strike(ledger_resource kind, const void *handle);
TL_API void *ledger_calloc(size_t count, size_t size);
TL_API void ledger_free(void *memory);

#endif
