/* The text of a MetaImage: lines of `key = value`, of which ElementDataFile is the last. */
#ifndef TL_IO_METAIMAGE_HEADER_H
#define TL_IO_METAIMAGE_HEADER_H

#include "io/format.h"

/* Tomolith's own keys. The metadata is cut into numbered pieces between bars, as older readers
 * take at most 499 characters for a value. The other has a 0 for each axis of unknown spacing. */
#define META_METADATA_KEY "Tomolith_%04d"
#define META_KNOWN_KEY "Tomolith_KnownSpacing"

typedef struct meta_header {
    const char *path;
    json_t *values;      /* by their keys in small letters */
    int64_t data_offset; /* where the header ends */
    json_t *names;       /* of the files that hold the values; none if they follow the header */
} meta_header;

/* The caller frees the header, also after a failure. */
tl_status meta_header_read(const io_source *source, meta_header *header, tl_error *error);
void meta_header_free(meta_header *header);

/* The value of the first of `keys`, which spaces separate, that the header has; else NULL. */
const char *meta_text(const meta_header *header, const char *keys);

bool meta_is_true(const meta_header *header, const char *keys);

/* Leaves `values` alone if the header has none of `keys`. */
tl_status meta_numbers(const meta_header *header, const char *keys, int count, double *values,
                       tl_error *error);

#endif
