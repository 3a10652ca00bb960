/* Choosing a folder's projections among its series, and giving the others their roles. */
#ifndef TL_IO_FOLDER_ROLES_H
#define TL_IO_FOLDER_ROLES_H

#include "io/formats/folder/listing.h"

/* Sets the role of every other series. It refuses a folder where several series could be the
 * projections. */
tl_status choose_projections(listing *found, series **chosen, tl_error *error);

/* Appends "NAME (N files)" to a list of LIST_TEXT bytes. */
void describe_series(const series *group, char *list);

/* The stack that `second` continues, where a camera has split one recording in two; or NULL. */
series *first_of_two_parts(listing *found, series *second);

#endif
