/* The tuning cache: one small file a key, in $XDG_CACHE_HOME/tomolith.
 *
 * A file has three lines: the format and its version, the key, and the kernel's name. It is renamed
 * into place, so processes that run at once need no lock. */
#include "core/tuning_cache.h"
#include "core/noise.h"
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "tomolith-tuning 1\n"

static bool entry_path(const char *key, char path[PATH_MAX]) {
    uint64_t hash = 0;
    for (const char *letter = key; *letter; letter++)
        hash = tl_mix(hash ^ (unsigned char)*letter);
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool is_set = cache && *cache;
    return (is_set || home) &&
           snprintf(path, PATH_MAX, "%s%s/tomolith/%016" PRIx64 ".tuning", is_set ? cache : home,
                    is_set ? "" : "/.cache", hash) < PATH_MAX;
}

bool tl_cache_load(const char *key, char value[TL_CACHE_VALUE]) {
    char path[PATH_MAX], start[sizeof HEADING + TL_CACHE_KEY + 1];
    char text[sizeof start + TL_CACHE_VALUE] = "";
    FILE *file = entry_path(key, path) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    const size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    const size_t skip = (size_t)snprintf(start, sizeof start, HEADING "%s\n", key);
    if (length <= skip || memcmp(text, start, skip) != 0 || text[length - 1] != '\n')
        return false;
    snprintf(value, TL_CACHE_VALUE, "%.*s", (int)(length - skip - 1), text + skip);
    return true;
}

void tl_cache_store(const char *key, const char *value) {
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    if (!entry_path(key, path))
        return;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return;
    const bool written = dprintf(descriptor, HEADING "%s\n%s\n", key, value) > 0;
    if (close(descriptor) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}
