/* The files that an input is made of. */
#ifndef TL_IO_INPUT_FILES_H
#define TL_IO_INPUT_FILES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A new object whose keys are paths: the file itself, with what it links to or a
 * scanner's file has beside it; or the images and angle lists of a folder. */
json_t *io_input_files(const char *path);

/* The files that reading may need. Of a folder, only the images that are read, where `dataset` may
 * pick the series; of a scanner's file, the numbered images of any name. */
json_t *io_files_read(const char *path, const char *dataset);

/* For a folder whose files are too many to list: a hash that changes with any of them. False for
 * any other input. */
bool io_input_digest(const char *path, int threads, uint64_t *digest);

/* Whether the name is that of a scanner's parameter file. */
bool io_is_scanner_name(const char *path);

#endif
