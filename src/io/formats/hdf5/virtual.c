/* Following a virtual or external dataset to its sources, no further than the limits. */
#include "io/formats/hdf5/virtual.h"
#include "io/notes.h"
#include "io/paths.h"
#include <string.h>

bool hdf5_descend(hdf5_descent *descent, size_t sources) {
    descent->product = tl_times(tl_max(descent->product, 1), (int64_t)sources);
    return ++descent->levels <= HDF5_MOST_LEVELS && descent->product <= HDF5_MOST_SOURCES;
}

static hid_t open_beside(hid_t dataset, const char *path, const char *source) {
    char beside[2 * PATH_MAX] = "";
    io_append(beside, sizeof beside, "%.*s%s", io_folder_length(path), path, source);
    return hdf5_open_like(dataset, beside);
}

/* Looks where HDF5 does: at an absolute path, beside the virtual dataset's file, in the working
 * folder, and beside what that file is a symbolic link to. An absolute path that fails is cut to
 * its last part. */
static hid_t open_source_file(hid_t dataset, const char *source) {
    if (strcmp(source, ".") == 0)
        return H5Iget_file_id(dataset);
    hid_t file = source[0] == '/' ? hdf5_open_like(dataset, source) : H5I_INVALID_HID;
    if (source[0] == '/')
        source = strrchr(source, '/') + 1;
    char own[PATH_MAX] = "", resolved[PATH_MAX];
    H5Fget_name(dataset, own, sizeof own);
    if (file < 0)
        file = open_beside(dataset, own, source);
    if (file < 0)
        file = hdf5_open_like(dataset, source);
    return file < 0 && realpath(own, resolved) ? open_beside(dataset, resolved, source) : file;
}

hid_t hdf5_open_source(hid_t dataset, hid_t properties, size_t index, char file[PATH_MAX],
                       char name[PATH_MAX]) {
    *file = *name = 0;
    H5Pget_virtual_filename(properties, index, file, PATH_MAX);
    H5Pget_virtual_dsetname(properties, index, name, PATH_MAX);
    const hid_t root = open_source_file(dataset, file), part = H5Dopen2(root, name, H5P_DEFAULT);
    const hid_t failures = H5Eget_current_stack();
    hdf5_release(root);
    H5Eset_current_stack(failures);
    return part;
}

void hdf5_external_part(hid_t dataset, hid_t properties, int index, char file[PATH_MAX],
                        int64_t *offset, int64_t *bytes) {
    char name[PATH_MAX] = "";
    off_t start = 0;
    hsize_t size = 0;
    H5Pget_external(properties, (unsigned)index, sizeof name - 1, name, &start, &size);
    const hid_t access = H5Dget_access_plist(dataset);
    *file = 0;
    if (*name != '/')
        H5Pget_efile_prefix(access, file, PATH_MAX);
    hdf5_release(access);
    io_append(file, PATH_MAX, "%s%s", *file ? "/" : "", name);
    *offset = tl_max(start, 0);
    *bytes = size < (hsize_t)TL_TOO_LARGE ? (int64_t)size : TL_TOO_LARGE;
}
