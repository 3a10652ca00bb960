/* Who may ask, and how often. */
#ifndef TL_VIEWER_GUARD_H
#define TL_VIEWER_GUARD_H

#include <pthread.h>
#include <stdbool.h>
#include <tomolith/status.h>

enum { TOKEN_LENGTH = 32 };

typedef struct guard {
    char token[TOKEN_LENGTH + 1];
    pthread_mutex_t lock;
    double allowance, counted; /* the requests that may come at once, and when that was so */
} guard;

tl_status guard_start(guard *gate, tl_error *error);

/* What follows /TOKEN in the path of a request that may be answered, or else NULL. The headers may
 * be NULL. */
const char *guard_admit(const guard *gate, const char *path, const char *host, const char *origin);

/* Counts a request, and gives false if they come too fast. */
bool guard_count(guard *gate);

#endif
