/* Listing what an HDF5 file holds. */
#ifndef TL_IO_HDF5_CONTENTS_H
#define TL_IO_HDF5_CONTENTS_H

#include "io/formats/common/catalog.h"
#include "io/formats/hdf5/objects.h"

typedef struct hdf5_contents {
    io_catalog catalog;
    json_t *nxtomo_entries, *image_keys; /* the caller's arrays for such names, or NULL */
    char broken_link[PATH_MAX];          /* one named "data" that leads nowhere */
    bool takes_entries; /* the caller sets this to have arrays of four axes listed */
} hdf5_contents;

/* Adds to `contents`, which starts as zeros. */
tl_status hdf5_list(hid_t root, const char *path, hdf5_contents *contents, tl_error *error);

#endif
