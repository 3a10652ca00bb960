/* Listing the arrays, NXtomo entries and image keys of an HDF5 file. */
#include "io/formats/hdf5/contents.h"
#include "io/formats/hdf5/values.h"

typedef struct listing {
    hdf5_contents *contents;
    json_t *seen;
    tl_status status;
    tl_error *error;
} listing;

static herr_t visit_link(hid_t root, const char *relative, const H5L_info_t *link, void *user) {
    (void)link;
    listing *found = user;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "/%s", relative);
    const char *last = strrchr(name, '/');
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    const bool is_too_new = object < 0 && hdf5_is_too_new();
    tl_type type;
    int ndim;
    int64_t shape[H5S_MAX_RANK];
    const bool is_group = H5Iget_type(object) == H5I_GROUP;
    const bool may_be_entry = last == name && strncmp(last, "/entry", 6) == 0;
    if (!is_group && strcmp(last, "/image_key") == 0)
        json_array_append_new(found->contents->image_keys, json_string_nocheck(name));
    if (object < 0 && (strncmp(last, "/data", 5) == 0 || may_be_entry || is_too_new))
        memcpy(found->contents->broken_link, name, sizeof name);
    /* An entry whose linked file is missing is listed too. Otherwise another entry would be read in
     * its place. */
    if ((object < 0 && may_be_entry) ||
        (is_group && hdf5_is_nxtomo(root, name) && hdf5_is_new(found->seen, object)))
        json_array_append_new(found->contents->nxtomo_entries, json_string_nocheck(name));
    else if (hdf5_describe(object, &type, &ndim, shape) && hdf5_is_new(found->seen, object)) {
        if (found->contents->takes_entries)
            io_join_entries(&ndim, shape);
        found->status = io_catalog_add(&found->contents->catalog, name, ndim, shape, found->error);
    }
    hdf5_release(object);
    return found->status == TL_OK ? 0 : -1;
}

tl_status hdf5_list(hid_t root, const char *path, hdf5_contents *contents, tl_error *error) {
    listing found = {.contents = contents, .seen = json_object(), .error = error};
    char cause[HDF5_TEXT];
    if (H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, visit_link, &found) < 0 && found.status == TL_OK)
        found.status = TL_FAIL(error, TL_ERROR_DATA, "%s has a damaged group (%s)" IO_COPY_AGAIN,
                               path, hdf5_cause(cause));
    json_decref(found.seen);
    return found.status;
}
