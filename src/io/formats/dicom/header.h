/* The header of one DICOM file: its known top-level attributes, up to the pixels. */
#ifndef TL_IO_DICOM_HEADER_H
#define TL_IO_DICOM_HEADER_H

#include "io/bytes.h"
#include "io/formats/dicom/attributes.h"

enum { DICOM_MOST_HEADER_BYTES = 16 << 20, DICOM_MOST_DEPTH = 32 };

/* `bytes` is NULL where the attribute is absent. */
typedef struct dicom_value {
    const char *bytes;
    uint32_t length;
    const char *vr; /* two letters */
} dicom_value;

/* One that starts as all zero can read file after file, and keeps its buffer. */
typedef struct dicom_header {
    dicom_value values[DICOM_KEYS];
    int64_t pixel_offset, pixel_bytes; /* both 0 if the file has no pixels */
    bool is_dicom;
    char *buffer;
    int64_t capacity;
} dicom_header;

enum { DICOM_START_BYTES = DICOM_PREAMBLE_BYTES + sizeof DICOM_MAGIC - 1 };

/* Whether a file that starts with these bytes is DICOM, with or without the preamble. */
bool dicom_is_start(const char *bytes, int64_t count);

/* Succeeds without `is_dicom` for a file of another kind. `path` is for messages. */
tl_status dicom_header_read(int descriptor, const char *path, dicom_header *header,
                            tl_error *error);
void dicom_header_free(dicom_header *header);

static inline bool dicom_has(const dicom_header *header, dicom_key key) {
    return header->values[key].length > 0;
}

/* A short text without its padding, and with '?' for what is not printable ASCII; "" if absent. */
typedef struct dicom_word {
    char text[68];
} dicom_word;
dicom_word dicom_text(const dicom_header *header, dicom_key key);
bool dicom_text_is(const dicom_header *header, dicom_key key, const char *text);

/* False unless the attribute starts with so many finite numbers. */
bool dicom_numbers(const dicom_header *header, dicom_key key, int count, double *numbers);
double dicom_number_or(const dicom_header *header, dicom_key key, double fallback);

/* dicom_numbers(), with a message that names the file and the attribute. */
tl_status dicom_expect_numbers(const dicom_header *header, const char *path, dicom_key key,
                               int count, double *numbers, tl_error *error);

/* Whether it is a view in DICOM-CT-PD. Its class and its creator strings do not tell. */
static inline bool dicom_is_view(const dicom_header *header) {
    return dicom_has(header, DCM_NumberofDetectorRows) &&
           dicom_has(header, DCM_DetectorFocalCenterAngularPosition);
}

#endif
