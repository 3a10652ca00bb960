/* The files of a folder that may be DICOM. Their names need no extension and no order. */
#ifndef TL_IO_DICOM_LISTING_H
#define TL_IO_DICOM_LISTING_H

#include "io/format.h"
#include "io/paths.h"

enum { DICOM_MOST_FILES = 1 << 21 };

/* A single file is listed by its whole path, with a `folder` of "". */
typedef struct dicom_listing {
    char *folder; /* ends with a slash */
    int descriptor;
    char *names; /* one after another, each with its zero */
    int64_t name_bytes, room, count;
} dicom_listing;

/* The caller frees the listing, also after a failure. */
tl_status dicom_list(const io_source *source, dicom_listing *listing, tl_error *error);
void dicom_listing_free(dicom_listing *listing);

void dicom_path(const dicom_listing *listing, const char *name, io_path *path);

/* The descriptor of a listed file, or -1. */
int dicom_open_file(const dicom_listing *listing, const char *name);

bool dicom_recognizes_file(const io_source *source);
bool dicom_recognizes_folder(const io_source *source);

/* As io_format.digest. */
uint64_t dicom_digest(const io_source *source);

static const uint64_t DICOM_HASH_START = 0xCBF29CE484222325;
uint64_t dicom_hash(uint64_t hash, const void *bytes, size_t count);

#endif
