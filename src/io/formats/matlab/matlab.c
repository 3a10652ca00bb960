/* Reading an array from a MATLAB file, with the indices that MATLAB shows. Version 7.3 is HDF5 with
 * the axes reversed. matio is not used for it, as it loses variables that other programs wrote. */
#include "io/formats/common/fields.h"
#include "io/formats/hdf5/contents.h"
#include "io/formats/hdf5/links.h"
#include "io/formats/hdf5/objects.h"
#include "io/formats/hdf5/stack.h"
#include "io/formats/hdf5/values.h"
#include "io/formats/matlab/version5.h"
#include <string.h>

static char *replace_all(char *text, char from, char to) {
    for (char *found = text; (found = strchr(found, from));)
        *found = to;
    return text;
}

static tl_status matlab7_list(const io_source *source, io_catalog *catalog, tl_error *error) {
    tl_status status;
    hid_t root;
    hdf5_contents found = {0};
    TL_STEP(hdf5_open_file(source->path, &root, error));
    TL_STEP(hdf5_list(root, source->path, &found, error));
    for (int i = 0; i < found.catalog.count; i++) {
        io_entry *entry = &found.catalog.entries[i];
        char class[HDF5_TEXT];
        int64_t shape[3];
        /* Groups such as #refs# hold the insides of cells and objects. Text is stored as numbers.
         */
        hdf5_short_attribute(root, entry->name, "MATLAB_class", class);
        if (entry->name[1] == '#' || strcmp(class, "char") == 0)
            continue;
        io_reverse_shape(entry->ndim, entry->shape, shape);
        TL_STEP(io_catalog_add(catalog, replace_all(entry->name + 1, '/', '.'), entry->ndim, shape,
                               error));
    }
done:
    io_catalog_free(&found.catalog);
    hdf5_release(root);
    return status;
}

static tl_status matlab7_open(const io_source *source, const char *name, io_file *file,
                              io_stack **stack, tl_error *error) {
    char dataset[MATLAB_NAME];
    snprintf(dataset, sizeof dataset, "/%s", name);
    const hdf5_request request = {.name = replace_all(dataset, '.', '/')};
    tl_status status;
    hid_t root;
    TL_STEP(hdf5_open_file(source->path, &root, error));
    TL_STEP(hdf5_open_stack(root, source->path, request, file, stack, error));
    TL_STEP(io_column_major_stack(false, stack, error));
done:
    hdf5_release(root);
    return status;
}

static tl_status open_array(char version, const io_source *source, const char *name, io_file *file,
                            io_stack **stack, tl_error *error) {
    return version == '5' ? matlab5_open(source, name, stack, error)
                          : matlab7_open(source, name, file, stack, error);
}

static tl_status open_version(char version, const io_source *source, io_file *file,
                              tl_error *error) {
    tl_status status;
    io_catalog catalog = {0};
    io_stack *vector = NULL;
    const char *name;
    TL_STEP((version == '5' ? matlab5_list : matlab7_list)(source, &catalog, error));
    TL_STEP(io_catalog_choose(&catalog, source, file, &name, error));
    if (!source->wants_angles) {
        TL_STEP(open_array(version, source, name, file, &file->data, error));
        TL_STEP(io_take_fields(&catalog, name, source, file, error));
        name = io_catalog_angles(&catalog, file->data);
    }
    if (name) {
        TL_STEP(open_array(version, source, name, file, &vector, error));
        TL_STEP(io_take_angles(vector, name, "", file, error));
    }
done:
    io_stack_close(&vector);
    io_catalog_free(&catalog);
    return status;
}

static tl_status open_matlab(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    const char version =
        source->start[7]; /* from the header's text, "MATLAB 5.0" or "MATLAB 7.3" */
    file->is_matrix = true;
    if (version == '5')
        return open_version(version, source, file, error);
    HDF5_LOCKED(status = open_version(version, source, file, error));
    return status;
}

static bool recognizes(const io_source *source) {
    return IO_STARTS_WITH(source, "MATLAB 5") || IO_STARTS_WITH(source, "MATLAB 7");
}

const io_format io_matlab_format = {
    .name = "MATLAB",
    .extensions = {".mat"},
    .recognizes = recognizes,
    .open = open_matlab,
    .list_files = hdf5_list_files,
};
