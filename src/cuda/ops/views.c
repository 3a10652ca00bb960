/* Keeping linear textures for the arrays that a kernel has seen last. */
#include "cuda/ops/views.h"
#include "core/sizes.h"

enum { KEPT = 8 };

typedef struct kept_view {
    char *start;
    int64_t texels, last_use;
    int channels;
    tl_texture texture;
} kept_view;

typedef struct views {
    kept_view kept[KEPT];
    int64_t uses;
} views;

tl_status tl_views_create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream;
    instance->state = tl_calloc(1, sizeof(views), "a kernel", error);
    return instance->state ? TL_OK : TL_ERROR_MEMORY;
}

void tl_views_destroy(tl_instance *instance) {
    views *all = instance->state;
    for (int i = 0; all && i < KEPT; i++)
        tl_texture_close(&all->kept[i].texture);
    free(all);
}

static tl_status find(views *all, kept_view wanted, tl_stream *stream, cudaTextureObject_t *texture,
                      tl_error *error) {
    kept_view *chosen = all->kept;
    bool is_known = false;
    for (kept_view *view = all->kept; view < all->kept + KEPT && !is_known; view++) {
        is_known = view->start == wanted.start && view->texels == wanted.texels &&
                   view->channels == wanted.channels;
        if (is_known || view->last_use < chosen->last_use)
            chosen = view;
    }
    if (!is_known) {
        if (chosen->start) /* a queued kernel may still read through it */
            TL_TRY(tl_cuda_status(cudaStreamSynchronize((cudaStream_t)stream), "running", error));
        tl_texture_close(&chosen->texture);
        *chosen = (kept_view){0};
        TL_TRY(tl_texture_open_texels(&wanted.texture, wanted.start, wanted.texels, wanted.channels,
                                      error));
        *chosen = wanted;
    }
    chosen->last_use = ++all->uses;
    *texture = chosen->texture.texture;
    return TL_OK;
}

tl_status tl_view_of(const tl_instance *instance, const tl_array *array, int channels,
                     tl_stream *stream, tl_view *view, tl_error *error) {
    int64_t low = 0, high = 0;
    for (int axis = 0; axis < array->ndim; axis++)
        *(array->strides[axis] < 0 ? &low : &high) +=
            (array->shape[axis] - 1) * array->strides[axis];
    char *start = (char *)((float *)array->data + low);
    start -= (uintptr_t)start % TL_TEXTURE_ALIGNMENT;
    const int64_t first = (float *)array->data - (float *)start;
    const int64_t texels = (first + high) / channels + 1;
    *view = (tl_view){.data = array->data};
    if (!instance->state || texels > TL_VIEW_TEXELS)
        return TL_OK;
    view->first = (int)first;
    return find(instance->state, (kept_view){start, texels, .channels = channels}, stream,
                &view->texture, error);
}
