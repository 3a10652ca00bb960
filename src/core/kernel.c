/* Opening and closing kernels, and the names of their properties. */
#include "core/kernel.h"
#include "core/sizes.h"

tl_status tl_instance_open(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_kernel *kernel = instance->kernel;
    TL_TRY(instance->device->backend->allocate(TL_MEMORY_DEVICE,
                                               kernel->footprint(instance).workspace_bytes,
                                               &instance->workspace, error));
    return kernel->create ? kernel->create(instance, stream, error) : TL_OK;
}

void tl_instance_close(tl_instance *instance) {
    if (!instance->workspace)
        return;
    if (instance->kernel->destroy)
        instance->kernel->destroy(instance);
    instance->device->backend->release(TL_MEMORY_DEVICE, instance->workspace);
    instance->workspace = instance->state = NULL;
}

#define NAME_OF(value, names) \
    ((unsigned)(value) < (unsigned)TL_COUNT(names) ? (names)[value] : NULL)

const char *tl_precision_name(tl_precision precision) {
    static const char *const names[] = {"fast", "exact"};
    return NAME_OF(precision, names);
}

const char *tl_path_name(tl_path path) {
    static const char *const names[] = {"auto",   "global",   "readonly", "texture",
                                        "shared", "constant", "tensor",   "mixed"};
    return NAME_OF(path, names);
}

const char *tl_basis_name(tl_basis basis) {
    static const char *const names[] = {"estimated", "measured", "cached", "pinned"};
    return NAME_OF(basis, names);
}
