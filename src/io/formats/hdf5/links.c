/* Finding the files that an HDF5 file leads to. */
#include "io/formats/hdf5/links.h"
#include "io/formats/hdf5/virtual.h"

enum { MOST_HOPS = 2 * HDF5_MOST_LEVELS }; /* along external links and to virtual sources */

typedef struct search {
    json_t *paths, *seen;
    int hops;
    bool *has_missed; /* a linked file did not open */
} search;

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *user);

/* NOLINTNEXTLINE(misc-no-recursion): the hops are counted */
static void add_object(hid_t object, bool is_entered, search state) {
    char file[PATH_MAX], name[PATH_MAX];
    if (state.hops > MOST_HOPS || H5Fget_name(object, file, sizeof file) <= 0 ||
        !hdf5_is_new(state.seen, object))
        return;
    io_add_path(state.paths, file);
    if (is_entered && H5Iget_type(object) == H5I_GROUP)
        H5Lvisit(object, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, &state);
    const hid_t properties = H5Dget_create_plist(object);
    size_t sources = 0;
    if (H5Pget_layout(properties) == H5D_VIRTUAL)
        H5Pget_virtual_count(properties, &sources);
    for (size_t i = 0; i < sources; i++) {
        const hid_t source = hdf5_open_source(object, properties, i, file, name);
        *state.has_missed |= source < 0;
        add_object(source, false,
                   (search){state.paths, state.seen, state.hops + 1, state.has_missed});
        hdf5_release(source);
    }
    for (int i = 0; i < H5Pget_external_count(properties); i++) {
        int64_t offset, bytes;
        hdf5_external_part(object, properties, i, file, &offset, &bytes);
        io_add_path(state.paths, file);
    }
    hdf5_release(properties);
}

/* H5Lvisit() enters the groups of this file by itself, so soft links need not be followed. */
static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *user) {
    const search *state = user;
    const bool leaves = link->type == H5L_TYPE_EXTERNAL;
    const hid_t object =
        link->type == H5L_TYPE_SOFT ? H5I_INVALID_HID : H5Oopen(group, name, H5P_DEFAULT);
    *state->has_missed |= leaves && object < 0;
    add_object(object, leaves,
               (search){state->paths, state->seen, state->hops + leaves, state->has_missed});
    hdf5_release(object);
    return 0;
}

/* Gives whether every link led somewhere. */
static bool add_linked(const char *path, bool is_growing, json_t *paths) {
    bool has_missed = false;
    search state = {paths, json_object(), 0, &has_missed};
    hid_t file;
    if ((is_growing ? hdf5_open_growing_file : hdf5_open_file)(path, &file, NULL) == TL_OK)
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, &state);
    hdf5_release(file);
    json_decref(state.seen);
    return file >= 0 && !has_missed;
}

/* A file that a writer has open for SWMR opens only in that mode. */
void hdf5_list_files(const io_source *source, bool for_reading, json_t *paths) {
    (void)for_reading;
    HDF5_LOCKED(if (!add_linked(source->path, false, paths)) add_linked(source->path, true, paths));
}
