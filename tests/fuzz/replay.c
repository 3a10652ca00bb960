/* Runs each target on its files in the given folder. The parser must take those named seed-*, or
 * fuzzing would start from nowhere, and refuse those named refused-*. The rest must do no harm. */
#include "targets.h"
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

static bool is_taken(const fuzz_target *target, const char *path) {
    static char content[1 << 16];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = read(descriptor, content, sizeof content);
    REQUIRE(size >= 0 && size < (ssize_t)sizeof content && close(descriptor) == 0);
    return fuzz_run(target, content, (size_t)size);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    fuzz_begin();
    int failures = 0;
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        char pattern[PATH_MAX];
        glob_t cases;
        snprintf(pattern, sizeof pattern, "%s/%s/*", arguments[1], target->name);
        REQUIRE(glob(pattern, 0, NULL, &cases) == 0);
        for (char **path = cases.gl_pathv; *path; path++) {
            fprintf(stderr, "%s\n", *path);
            const char *wrong = is_taken(target, *path) ? "refused-" : "seed-";
            if (strncmp(basename(*path), wrong, strlen(wrong)) == 0) {
                fprintf(stderr, "FAILED: that is not what its name says\n");
                failures++;
            }
        }
        globfree(&cases);
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
