/* libFuzzer's entry, for the target that $FUZZ_TARGET names. Without one, it lists them. */
#include "targets.h"

static const fuzz_target *chosen;

int LLVMFuzzerInitialize(const int *count, char **const *arguments) {
    (void)count, (void)arguments;
    const char *name = getenv("FUZZ_TARGET");
    for (const fuzz_target *target = fuzz_targets; target->name; target++)
        if (!name)
            printf("%s %s\n", target->name, target->sources);
        else if (strcmp(name, target->name) == 0)
            chosen = target;
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    fuzz_begin();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(chosen, data, size);
    return 0;
}
