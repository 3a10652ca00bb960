/* The JSON object that Tomolith stores in the files it writes. */
#ifndef TL_IO_METADATA_H
#define TL_IO_METADATA_H

#include "io/reader.h"

/* The name of the HDF5 attribute, the PNG text chunk and the line of the TIFF description. */
#define IO_METADATA_KEY "tomolith"

/* One line of ASCII without '=', to be freed. `metadata` may be NULL. */
tl_status io_metadata_text(const char *path, const json_t *metadata, char **text, tl_error *error);

/* Fills in the file's metadata and settings from the object at the start of `text`. Metadata that
 * cannot be used only earns a note, as the pixels do not depend on it. */
void io_take_metadata(io_file *file, const char *path, const char *text);

#endif
