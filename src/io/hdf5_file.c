/* Opening an HDF5 file, and finding the data in one that follows no known layout. */
#include "io/hdf5_objects.h"
#include "io/metadata.h"
#include <limits.h>
#include <string.h>

typedef struct survey {
    hdf5_contents *contents;
    json_t *seen; /* keyed by file and address, as several links may lead to one dataset */
    tl_status status;
    tl_error *error;
} survey;

static bool is_new(survey *found, hid_t object) {
    char file[PATH_MAX] = "", key[PATH_MAX + 32];
    H5O_info_t facts = {0};
    H5Fget_name(object, file, sizeof file);
    H5Oget_info2(object, &facts, H5O_INFO_BASIC);
    snprintf(key, sizeof key, "%s %llu", file, (unsigned long long)facts.addr);
    return !json_object_get(found->seen, key) &&
           json_object_set_new_nocheck(found->seen, key, json_true()) == 0;
}

static herr_t visit_link(hid_t root, const char *relative, const H5L_info_t *link, void *user) {
    (void)link;
    survey *found = user;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "/%s", relative);
    const char *last = strrchr(name, '/');
    found->contents->has_image_key |= strcmp(last, "/image_key") == 0;
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    tl_type type;
    int ndim;
    int64_t shape[H5S_MAX_RANK];
    if (object < 0 && strncmp(last, "/data", 5) == 0)
        memcpy(found->contents->broken_link, name, sizeof name);
    else if (hdf5_describe(object, &type, &ndim, shape) && is_new(found, object))
        found->status = io_catalog_add(&found->contents->catalog, name, ndim, shape, found->error);
    hdf5_release(object);
    return found->status == TL_OK ? 0 : -1;
}

tl_status hdf5_list(hid_t root, const char *path, hdf5_contents *contents, tl_error *error) {
    survey found = {.contents = contents, .seen = json_object(), .error = error};
    char cause[HDF5_TEXT];
    if (H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, visit_link, &found) < 0 && found.status == TL_OK)
        found.status = TL_FAIL(error, TL_ERROR_DATA, "%s has a damaged group (%s)" IO_COPY_AGAIN,
                               path, hdf5_cause(cause));
    json_decref(found.seen);
    return found.status;
}

static tl_status choose_dataset(hid_t root, const io_source *source, const hdf5_contents *found,
                                io_file *file, const char **name, tl_error *error) {
    *name = source->hints.dataset;
    if (*name && hdf5_has(root, *name))
        return TL_OK;
    if (source->wants_angles && hdf5_has(root, DXCHANGE_ANGLES)) {
        *name = DXCHANGE_ANGLES;
        return TL_OK;
    }
    if (!*name && !source->wants_angles) {
        if (found->has_image_key)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s is a NeXus (NXtomo) scan with flats and darks among its frames, "
                           "which Tomolith cannot separate; convert it to DXchange, or name the "
                           "frames with --dataset and pick the projections with --views",
                           source->path);
        /* The largest array may be the one that is missing, and opening it says so. */
        *name = found->broken_link;
        if (**name)
            return TL_OK;
    }
    return io_catalog_choose(&found->catalog, source, file, name, error);
}

static tl_status open_any(hid_t root, const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    hdf5_contents found = {0};
    io_stack *vector = NULL;
    const char *name;
    char text[HDF5_TEXT];
    file->format = "HDF5";
    TL_STEP(hdf5_list(root, source->path, &found, error));
    TL_STEP(choose_dataset(root, source, &found, file, &name, error));
    if (!source->wants_angles) {
        TL_STEP(hdf5_open_stack(root, source->path, (hdf5_request){.name = name}, file, &file->data,
                                error));
        name = io_catalog_angles(&found.catalog, file->data);
    }
    if (!name)
        goto done;
    TL_STEP(
        hdf5_open_stack(root, source->path, (hdf5_request){.name = name}, file, &vector, error));
    TL_STEP(
        io_take_angles(vector, name, hdf5_short_attribute(root, name, "units", text), file, error));
done:
    io_stack_close(&vector);
    io_catalog_free(&found.catalog);
    return status;
}

static bool is_dxchange(hid_t root, const io_source *source) {
    const char *asked = source->hints.dataset;
    return !source->wants_angles && hdf5_has(root, DXCHANGE_DATA) &&
           (!asked || strcmp(asked + (*asked == '/'), &DXCHANGE_DATA[1]) == 0);
}

tl_status hdf5_open_file(const char *path, hid_t *root, tl_error *error) {
    hdf5_prepare();
    char cause[HDF5_TEXT];
    *root = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (*root >= 0)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s is a truncated, damaged or locked HDF5 file (%s); close the program that "
                   "writes it, or copy it again",
                   path, hdf5_cause(cause));
}

tl_status io_open_hdf5(const io_source *source, io_file *file, tl_error *error) {
    hid_t root;
    TL_TRY(hdf5_open_file(source->path, &root, error));
    const tl_status status = is_dxchange(root, source) ? io_open_dxchange(root, source, file, error)
                                                       : open_any(root, source, file, error);
    char *metadata = status == TL_OK ? hdf5_attribute(root, "/", IO_METADATA_KEY) : NULL;
    if (metadata)
        io_take_metadata(file, source->path, metadata);
    free(metadata);
    hdf5_release(root);
    return status;
}
