/* Opening an HDF5 file, and finding the data in one that follows no known layout. */
#include "io/formats/common/fields.h"
#include "io/formats/hdf5/dxchange.h"
#include "io/formats/hdf5/links.h"
#include "io/formats/hdf5/nexus.h"
#include "io/formats/hdf5/stack.h"
#include "io/formats/hdf5/values.h"
#include "io/formats/hdf5/write.h"
#include "io/metadata.h"
#include <string.h>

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
        /* A broken link may be the data, so it is chosen: opening it then reports the missing file.
         */
        *name = found->broken_link;
        if (**name)
            return TL_OK;
    }
    return io_catalog_choose(&found->catalog, source, file, name, error);
}

static tl_status open_array(hid_t root, const io_source *source, const hdf5_contents *found,
                            io_file *file, tl_error *error) {
    tl_status status;
    io_stack *vector = NULL;
    const char *name;
    char text[HDF5_TEXT];
    TL_STEP(choose_dataset(root, source, found, file, &name, error));
    if (!source->wants_angles) {
        const hdf5_request request = {name, .takes_entries = source->hints.takes_entries};
        TL_STEP(hdf5_open_stack(root, source->path, request, file, &file->data, error));
        TL_STEP(io_take_fields(&found->catalog, name, source, file, error));
        name = source->hints.angle_dataset ? source->hints.angle_dataset
                                           : io_catalog_angles(&found->catalog, file->data);
    }
    if (!name)
        goto done;
    TL_STEP(
        hdf5_open_stack(root, source->path, (hdf5_request){.name = name}, file, &vector, error));
    TL_STEP(io_take_angles(vector, name, hdf5_unit(root, name, text), file, error));
done:
    io_stack_close(&vector);
    return status;
}

static tl_status open_any(hid_t root, const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    hdf5_contents found = {.nxtomo_entries = json_array(),
                           .image_keys = json_array(),
                           .takes_entries = source->hints.takes_entries};
    nexus_layout layout = {0};
    TL_STEP(hdf5_list(root, source->path, &found, error));
    if (!source->wants_angles)
        TL_STEP(nexus_find(root, source, &found, file, &layout, error));
    status = *layout.keys ? nexus_open(root, source, &layout, file, error)
                          : open_array(root, source, &found, file, error);
done:
    json_decref(found.nxtomo_entries);
    json_decref(found.image_keys);
    io_catalog_free(&found.catalog);
    return status;
}

static tl_status expect_named(hid_t root, const char *path, const char *flag, const char *name,
                              tl_error *error) {
    return !name || (*name && hdf5_has(root, name))
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_DATA, "%s has nothing named '%.300s'; check %s", path,
                         name, flag);
}

static bool is_dxchange(hid_t root, const io_source *source) {
    const char *asked = source->hints.dataset;
    return !source->wants_angles && !source->hints.key_dataset && hdf5_has(root, DXCHANGE_DATA) &&
           (!asked || strcmp(asked + (*asked == '/'), &DXCHANGE_DATA[1]) == 0);
}

static tl_status open_locked(const io_source *source, io_file *file, tl_error *error) {
    hid_t root;
    TL_TRY((source->hints.is_growing ? hdf5_open_growing_file : hdf5_open_file)(source->path, &root,
                                                                                error));
    tl_status status;
    const io_hints *hints = &source->hints;
    TL_STEP(expect_named(root, source->path, "--key-dataset", hints->key_dataset, error));
    TL_STEP(expect_named(root, source->path, "--angle-dataset", hints->angle_dataset, error));
    TL_STEP(is_dxchange(root, source) ? dxchange_open(root, source, file, error)
                                      : open_any(root, source, file, error));
    char *metadata = hdf5_attribute(root, "/", IO_METADATA_KEY);
    if (metadata)
        io_take_metadata(file, source->path, metadata);
    free(metadata);
done:
    hdf5_release(root);
    return status;
}

static tl_status open_hdf5(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    HDF5_LOCKED(status = open_locked(source, file, error));
    return status;
}

static bool recognizes(const io_source *source) {
    /* The signature may follow a user block of 512 bytes times a power of two. */
    for (int64_t offset = 0; offset < source->size; offset = tl_max(512, offset * 2)) {
        char start[8];
        if (io_read_at(source->descriptor, source->path, offset, sizeof start, start, NULL) ==
                TL_OK &&
            memcmp(start, IO_HDF5_SIGNATURE, sizeof start) == 0)
            return true;
    }
    return false;
}

const io_format io_hdf5_format = {
    .name = "HDF5",
    .extensions = {".h5", ".hdf5"},
    .recognizes = recognizes,
    .open = open_hdf5,
    .list_files = hdf5_list_files,
    .has_named_lists = true,
    .writer = &io_hdf5_writer,
};
