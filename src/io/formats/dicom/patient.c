/* The carried attributes are strings in the metadata, by keyword. Text in UTF-8 is kept as it is.
 * In any other character set each byte is the character of that number, so that the same bytes come
 * out again. */
#include "io/formats/dicom/patient.h"
#include "io/metadata.h"
#include "io/notes.h"
#include <math.h>
#include <string.h>

#define UTF_8 "ISO_IR 192"
/* No valid value of these attributes is as long. */
enum { MOST_BYTES = 1024 };

static json_t *string_of(const dicom_value *value, bool is_utf_8) {
    char text[2 * MOST_BYTES + 1], *end = text;
    size_t length = strnlen(value->bytes, (size_t)tl_min(value->length, MOST_BYTES));
    while (length && value->bytes[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)value->bytes[i];
        if (byte >= 0x80 && !is_utf_8)
            *end++ = (char)(0xC0 | byte >> 6);
        *end++ = (char)(byte >= 0x80 && !is_utf_8 ? byte & 0xBF : byte);
    }
    *end = 0;
    return io_json_text(text);
}

void dicom_take_metadata(const dicom_header *header, const char *path, io_file *file) {
    const dicom_value *own = &header->values[DCM_TomolithMetadata];
    char *text = dicom_text_is(header, DCM_TomolithCreator, DICOM_OWN_CREATOR) && own->length
                     ? strndup(own->bytes, own->length)
                     : NULL;
    if (text)
        io_take_metadata(file, path, text);
    free(text);
    if (!file->metadata)
        file->metadata = json_object();
    json_t *carried = json_object();
    const bool is_utf_8 = dicom_text_is(header, DCM_SpecificCharacterSet, UTF_8);
    for (int key = 0; key < DICOM_KEYS; key++)
        if (dicom_attributes[key].traits & DICOM_CARRIED && dicom_has(header, key))
            json_object_set_new(carried, dicom_attributes[key].keyword,
                                string_of(&header->values[key], is_utf_8));
    json_object_set_new(file->metadata, IO_PATIENT_KEY, carried);
}

static void to_bytes(const char *text, bool is_utf_8, char bytes[MOST_BYTES + 1]) {
    const unsigned char *from = (const unsigned char *)text;
    int length = 0;
    for (; *from && length < MOST_BYTES; from++)
        if (*from < 0x80 || is_utf_8)
            bytes[length++] = (char)*from;
        else if (*from >= 0xC0)
            bytes[length++] = (char)(*from <= 0xC3 ? *from << 6 | (from[1] & 0x3F) : '?');
    bytes[length] = 0;
}

void dicom_put_patient(const json_t *metadata, dicom_draft *draft) {
    const json_t *carried = json_object_get(metadata, IO_PATIENT_KEY);
    const char *set = io_text_of(carried, dicom_attributes[DCM_SpecificCharacterSet].keyword);
    for (int key = 0; key < DICOM_KEYS; key++) {
        const dicom_attribute *attribute = &dicom_attributes[key];
        char bytes[MOST_BYTES + 1] = "";
        if (attribute->traits & DICOM_CARRIED)
            to_bytes(io_text_of(carried, attribute->keyword), strcmp(set, UTF_8) == 0, bytes);
        if (*bytes || attribute->traits & DICOM_ALWAYS)
            dicom_put_text(draft, key, bytes);
    }
}

bool dicom_posture_of(const char *position, dicom_posture *posture) {
    /* Supine, on the right side, prone, and on the left side: each a quarter turn from the last. */
    static const char *const rolls[] = {"S", "DR", "P", "DL"};
    const bool is_feet_first = strncmp(position, "FF", 2) == 0;
    *posture = (dicom_posture){1, 0};
    for (int i = 0; i < TL_COUNT(rolls) && (is_feet_first || strncmp(position, "HF", 2) == 0); i++)
        if (strcmp(position + 2, rolls[i]) == 0) {
            *posture = (dicom_posture){is_feet_first ? -1 : 1, i * M_PI / 2};
            return true;
        }
    return false;
}
