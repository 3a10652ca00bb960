/* Telling from names alone whether a sub-folder holds flats or darks. */
#ifndef TL_IO_FOLDER_SUB_FOLDERS_H
#define TL_IO_FOLDER_SUB_FOLDERS_H

#include "io/format.h"

enum { NAME_TEXT = 4 * (NAME_MAX + 1) };

/* Its name says so, or those of nearly all its images and of all its folders, which `inner` gets.
 */
bool may_hold_references(const io_source *source, const char *folder, json_t *inner);

#endif
