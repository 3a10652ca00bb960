/* A list of the indices that each thread of a kernel reads. */
#ifndef TL_IO_INDEX_LIST_H
#define TL_IO_INDEX_LIST_H

#include <jansson.h>
#include <tomolith/array.h>

/* [thread][read], from text or any array file. `dataset` may be NULL. What is assumed goes into
 * `notes`. The caller frees `indices->data`, also after a failure. */
tl_status io_read_indices(const char *path, const char *dataset, tl_array *indices, json_t *notes,
                          tl_error *error);

#endif
