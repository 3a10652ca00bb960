/* What the first page of a TIFF file says about the whole file. */
#ifndef TL_IO_TIFF_DESCRIPTION_H
#define TL_IO_TIFF_DESCRIPTION_H

#include "io/formats/tiff/page.h"
#include "io/formats/tiff/planes.h"
#include "io/placement.h"

typedef struct tiff_description {
    int64_t planes;    /* that the file must hold, even if only the first has a directory */
    int64_t following; /* planes that tifffile stored behind the page, without a directory */
    tiff_layout layout;
    bool is_offset; /* signed 16-bit values are stored with 32768 added */
    io_scale scale;
} tiff_description;

/* Also gives the file its spacing and metadata. The caller frees `found->layout.runs`, also after a
 * failure. */
tl_status tiff_read_description(tiff_handle *handle, io_file *file, tiff_description *found,
                                tl_error *error);

/* The planes that follow the current page. Each array that tifffile appends may have some. */
tl_status tiff_count_following(const tiff_handle *handle, const tiff_page *page, int64_t *following,
                               tl_error *error);

/* The same as tiff_read_description for OME's XML. Other XML is passed over. */
tl_status tiff_read_ome(const char *path, const char *text, io_file *file, tiff_layout *layout,
                        tl_error *error);

#endif
