/* The flats and darks among the named arrays of a file that follows no known layout. */
#ifndef TL_IO_COMMON_FIELDS_H
#define TL_IO_COMMON_FIELDS_H

#include "io/formats/common/catalog.h"

/* Gives the file the flats and darks that it lacks. Its data are the array named `data`. */
tl_status io_take_fields(const io_catalog *catalog, const char *data, const io_source *source,
                         io_file *file, tl_error *error);

#endif
