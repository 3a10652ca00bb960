/* Creating and freeing texture arrays. */
#include "cuda/common/texture.h"
#include <stdlib.h>

tl_status tl_texture_open(tl_texture *texture, tl_texture_shape shape, tl_error *error) {
    const char *doing = "creating a texture";
    const int bits = shape.is_half ? 16 : 32, others = shape.channels == 4 ? bits : 0;
    const struct cudaChannelFormatDesc format = {bits, others, others, others,
                                                 cudaChannelFormatKindFloat};
    const struct cudaExtent extent = {(size_t)shape.width, (size_t)shape.height,
                                      (size_t)shape.layers};
    TL_TRY(tl_cuda_status(cudaMalloc3DArray(&texture->array, &format, extent,
                                            cudaArrayLayered | cudaArraySurfaceLoadStore),
                          doing, error));
    struct cudaResourceDesc resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = texture->array;
    const enum cudaTextureAddressMode edge =
        shape.clamps ? cudaAddressModeClamp : cudaAddressModeBorder;
    const struct cudaTextureDesc sampling = {.addressMode = {edge, edge, edge},
                                             .filterMode = shape.filters ? cudaFilterModeLinear
                                                                         : cudaFilterModePoint};
    TL_TRY(tl_cuda_status(cudaCreateSurfaceObject(&texture->surface, &resource), doing, error));
    return tl_cuda_status(cudaCreateTextureObject(&texture->texture, &resource, &sampling, NULL),
                          doing, error);
}

tl_status tl_texture_open_texels(tl_texture *texture, void *floats, int64_t texels, int channels,
                                 tl_error *error) {
    const int others = channels == 4 ? 32 : 0;
    struct cudaResourceDesc resource;
    memset(&resource, 0, sizeof resource);
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = floats;
    resource.res.linear.desc =
        (struct cudaChannelFormatDesc){32, others, others, others, cudaChannelFormatKindFloat};
    resource.res.linear.sizeInBytes = sizeof(float) * (size_t)(texels * channels);
    const struct cudaTextureDesc sampling = {.filterMode = cudaFilterModePoint};
    return tl_cuda_status(cudaCreateTextureObject(&texture->texture, &resource, &sampling, NULL),
                          "creating a texture", error);
}

void tl_texture_close(tl_texture *texture) {
    if (texture->texture)
        cudaDestroyTextureObject(texture->texture);
    if (texture->surface)
        cudaDestroySurfaceObject(texture->surface);
    if (texture->array)
        cudaFreeArray(texture->array);
}

void tl_texture_destroy_state(tl_instance *instance) {
    if (instance->state)
        tl_texture_close(instance->state);
    free(instance->state);
}
