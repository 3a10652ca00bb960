/* A layered 2D array that kernels write as a surface and read as a texture. */
#ifndef TL_CUDA_COMMON_TEXTURE_H
#define TL_CUDA_COMMON_TEXTURE_H

#include "cuda/kernels.h"

typedef struct tl_texture_shape {
    int width, height, layers;
    int channels; /* 1 or 4 */
    bool is_half, filters;
    bool clamps; /* the border repeats the edge; otherwise it is 0 */
} tl_texture_shape;

typedef struct tl_texture {
    cudaArray_t array;
    cudaSurfaceObject_t surface;
    cudaTextureObject_t texture;
} tl_texture;

/* `texture` starts as all zero. Close it whether or not this succeeds. */
tl_status tl_texture_open(tl_texture *texture, tl_texture_shape shape, tl_error *error);

/* A texture over plain memory with this alignment, for tex1Dfetch(). A texel is 1 or 4 floats. */
enum { TL_TEXTURE_ALIGNMENT = 512 };
tl_status tl_texture_open_texels(tl_texture *texture, void *floats, int64_t texels, int channels,
                                 tl_error *error);

void tl_texture_close(tl_texture *texture);

/* The `destroy` of a kernel whose state is one texture from malloc(), or NULL. */
void tl_texture_destroy_state(tl_instance *instance);

#endif
