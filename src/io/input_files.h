/* The files that an input is made of. */
#ifndef TL_IO_INPUT_FILES_H
#define TL_IO_INPUT_FILES_H

#include <jansson.h>

/* A new object whose keys are paths: the file itself, with what an HDF5 file links to or a
 * scanner's file has beside it; or the images and angle lists of a folder. */
json_t *io_input_files(const char *path);

#endif
