/* Moving ordinary host arrays to and from a GPU at the speed of the bus.
 *
 * The bus reaches only pinned memory at full speed, so arrays pass through a ring of pinned
 * buffers: several threads copy one piece while the pieces before it travel. */
#ifndef TL_CORE_RELAY_H
#define TL_CORE_RELAY_H

#include "core/backend.h"

enum { TL_RELAY_PIECES = 4 };

typedef struct tl_relay {
    const tl_device *device;
    tl_stream *stream; /* the copies run here */
    char *ring;
    int64_t piece_bytes;
    tl_event *arrived[TL_RELAY_PIECES];
    int next;
} tl_relay;

/* `piece_bytes` is a multiple of 256. Close the relay whether or not this succeeds. */
tl_status tl_relay_open(tl_relay *relay, const tl_device *device, int64_t piece_bytes,
                        tl_error *error);

/* Describes device memory at `buffer` as a contiguous array of the shape of `host`. The type stays,
 * except that 8-byte types become float32 if it `narrows`. */
tl_array tl_relay_mirror(const tl_relay *relay, const tl_array *host, void *buffer, bool narrows);

/* Returns once `host` has been read; `mirror` is complete when the relay's stream gets there. */
tl_status tl_relay_upload(tl_relay *relay, const tl_array *host, const tl_array *mirror,
                          tl_error *error);

/* Returns once `host` has been written. */
tl_status tl_relay_download(tl_relay *relay, const tl_array *mirror, const tl_array *host,
                            tl_error *error);

/* How many threads copy to and from pinned memory. */
int tl_relay_threads(const tl_device *device);

/* Accepts a relay that is all zero. */
void tl_relay_close(tl_relay *relay);

#endif
