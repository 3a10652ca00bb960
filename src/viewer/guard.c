/* The token keeps out the machine's other users. The headers keep out the pages of other sites. */
#include "viewer/guard.h"
#include "core/clock.h"
#include "core/sizes.h"
#include <math.h>
#include <strings.h>
#include <unistd.h>

static const double REQUESTS_A_SECOND = 2000, BURST = 500;

tl_status guard_start(guard *gate, tl_error *error) {
    unsigned char secret[TOKEN_LENGTH / 2];
    *gate = (guard){.lock = PTHREAD_MUTEX_INITIALIZER};
    if (getentropy(secret, sizeof secret) != 0)
        return TL_FAIL(error, TL_ERROR_FILE, "the system gave no random bytes for the token");
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(gate->token + 2 * i, 3, "%02x", secret[i]);
    return TL_OK;
}

/* The port may be any, as the near end of a tunnel has its own. */
static bool names_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (int i = 0; i < TL_COUNT(names); i++) {
        if (strncasecmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_origin_of(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

const char *guard_admit(const guard *gate, const char *path, const char *host, const char *origin) {
    if (!host || !names_loopback(host) || (origin && !is_origin_of(origin, host)) ||
        strlen(path) < 1 + TOKEN_LENGTH)
        return NULL;
    /* The time that this takes does not tell how much of a guess was right. */
    int differences = *path ^ '/';
    for (int i = 0; i < TOKEN_LENGTH; i++)
        differences |= path[1 + i] ^ gate->token[i];
    return differences ? NULL : path + 1 + TOKEN_LENGTH;
}

bool guard_count(guard *gate) {
    pthread_mutex_lock(&gate->lock);
    const double now = tl_seconds();
    gate->allowance = fmin(gate->allowance + (now - gate->counted) * REQUESTS_A_SECOND, BURST);
    gate->counted = now;
    const bool may_come = gate->allowance >= 1;
    gate->allowance -= may_come;
    pthread_mutex_unlock(&gate->lock);
    return may_come;
}
