/* Putting a DICOM header together. Attributes are set in any order, and written by rising tag. */
#ifndef TL_IO_DICOM_ENCODE_H
#define TL_IO_DICOM_ENCODE_H

#include "io/formats/dicom/attributes.h"
#include <tomolith/status.h>

/* Marks the files that Tomolith wrote. */
#define DICOM_OWN_IMPLEMENTATION "2.25.183094717226835309412473055418702968127"

/* One that is all zero is empty. It owns its values, apart from those that it has from `shared`,
 * which may be NULL. */
typedef struct dicom_draft {
    const struct dicom_draft *shared;
    char *values[DICOM_KEYS];
    uint32_t lengths[DICOM_KEYS];
    bool lacks_memory;
} dicom_draft;

void dicom_draft_free(dicom_draft *draft);

void dicom_put_text(dicom_draft *draft, dicom_key key, const char *text);

/* Up to six numbers, in the attribute's own representation. */
void dicom_put_numbers(dicom_draft *draft, dicom_key key, int count, const double *numbers);

static inline void dicom_put_number(dicom_draft *draft, dicom_key key, double number) {
    dicom_put_numbers(draft, key, 1, &number);
}

/* The number as it is read back from a decimal string, which has at most 16 characters. */
double dicom_decimal(double number);

/* The start of a file, up to its pixels, which take `pixel_bytes`. The caller frees `*bytes`. */
tl_status dicom_encode(const dicom_draft *draft, bool is_explicit, int64_t pixel_bytes,
                       char **bytes, int64_t *count, tl_error *error);

/* A UID that needs no registered root: "2.25." and a UUID with these bits. */
typedef struct dicom_uid_text {
    char text[48];
} dicom_uid_text;
dicom_uid_text dicom_uid(uint64_t high, uint64_t low);

#endif
