/* The bytes of a little-endian DICOM header without sequences. */
#include "io/formats/dicom/encode.h"
#include "core/sizes.h"
#include <endian.h>
#include <locale.h>
#include <string.h>

enum { MOST_NUMBERS = 6, DECIMAL_LENGTH = 16, ELEMENT_BYTES = 12 };

void dicom_draft_free(dicom_draft *draft) {
    for (int key = 0; key < DICOM_KEYS; key++)
        free(draft->values[key]);
    *draft = (dicom_draft){0};
}

/* Values have an even length. */
static void put_bytes(dicom_draft *draft, dicom_key key, const char *bytes, size_t count) {
    free(draft->values[key]);
    draft->lengths[key] = (uint32_t)(count + count % 2);
    if (!(draft->values[key] = malloc(count + 1))) {
        draft->lacks_memory = true;
        return;
    }
    memcpy(draft->values[key], bytes, count);
    draft->values[key][count] = strcmp(dicom_attributes[key].vr, "UI") == 0 ? 0 : ' ';
}

void dicom_put_text(dicom_draft *draft, dicom_key key, const char *text) {
    put_bytes(draft, key, text, strlen(text));
}

static char *put_little(char *to, uint64_t value, size_t size) {
    value = htole64(value);
    return mempcpy(to, &value, size);
}

/* Files are written on threads whose locale may be the host program's. */
static double print_decimal(double number, char text[2 * DECIMAL_LENGTH]) {
    const locale_t callers = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    for (int digits = 12;
         snprintf(text, 2 * (size_t)DECIMAL_LENGTH, "%.*g", digits, number + 0.0) > DECIMAL_LENGTH;)
        digits--;
    number = strtod(text, NULL);
    freelocale(uselocale(callers));
    return number;
}

double dicom_decimal(double number) {
    char text[2 * DECIMAL_LENGTH];
    return print_decimal(number, text);
}

static char *put_number(char *to, const char *vr, double number, bool is_first) {
    const union {
        float value;
        uint32_t bits;
    } narrow = {(float)number};
    const union {
        double value;
        uint64_t bits;
    } wide = {number};
    if (*vr == 'U')
        return put_little(to, (uint64_t)number, vr[1] == 'S' ? 2 : 4);
    if (*vr == 'F')
        return vr[1] == 'L' ? put_little(to, narrow.bits, 4) : put_little(to, wide.bits, 8);
    if (!is_first)
        *to++ = '\\';
    print_decimal(number, to);
    return to + strlen(to);
}

void dicom_put_numbers(dicom_draft *draft, dicom_key key, int count, const double *numbers) {
    char bytes[(MOST_NUMBERS + 1) * (DECIMAL_LENGTH + 1)], *end = bytes;
    for (int i = 0; i < count; i++)
        end = put_number(end, dicom_attributes[key].vr, numbers[i], i == 0);
    put_bytes(draft, key, bytes, (size_t)(end - bytes));
}

static char *put_element(char *to, dicom_key key, bool is_explicit, uint32_t length) {
    const dicom_attribute *attribute = &dicom_attributes[key];
    to = put_little(put_little(to, attribute->tag >> 16, 2), attribute->tag & 0xFFFF, 2);
    if (!is_explicit)
        return put_little(to, length, 4);
    to = mempcpy(to, attribute->vr, 2);
    return dicom_has_long_length(attribute->vr) ? put_little(put_little(to, 0, 2), length, 4)
                                                : put_little(to, length, 2);
}

static const dicom_draft *owner_of(const dicom_draft *draft, dicom_key key) {
    return draft->values[key] || !draft->shared ? draft : draft->shared;
}

/* Writes the value of `from` as the attribute `key`. */
static char *put_value(char *to, const dicom_draft *draft, dicom_key key, dicom_key from,
                       bool is_explicit) {
    const dicom_draft *owner = owner_of(draft, from);
    return owner->values[from] ? mempcpy(put_element(to, key, is_explicit, owner->lengths[from]),
                                         owner->values[from], owner->lengths[from])
                               : to;
}

static char *put_uid(char *to, dicom_key key, const char *uid) {
    const size_t length = (strlen(uid) + 1) / 2 * 2;
    return mempcpy(put_element(to, key, true, (uint32_t)length), uid, length);
}

/* The group that describes the file is always explicit, and starts with its length. */
static char *put_file_meta(char *to, const dicom_draft *draft, bool is_explicit) {
    char *length = put_element(to, DCM_FileMetaInformationGroupLength, true, 4);
    to = put_little(put_element(length + 4, DCM_FileMetaInformationVersion, true, 2), 0x100, 2);
    to = put_value(to, draft, DCM_MediaStorageSOPClassUID, DCM_SOPClassUID, true);
    to = put_value(to, draft, DCM_MediaStorageSOPInstanceUID, DCM_SOPInstanceUID, true);
    to = put_uid(to, DCM_TransferSyntaxUID,
                 is_explicit ? DICOM_EXPLICIT_SYNTAX : DICOM_IMPLICIT_SYNTAX);
    to = put_uid(to, DCM_ImplementationClassUID, DICOM_OWN_IMPLEMENTATION);
    put_little(length, (uint64_t)(to - length - 4), 4);
    return to;
}

tl_status dicom_encode(const dicom_draft *draft, bool is_explicit, int64_t pixel_bytes,
                       char **bytes, int64_t *count, tl_error *error) {
    enum { FILE_META_BYTES = 512 };
    int64_t room = DICOM_PREAMBLE_BYTES + FILE_META_BYTES;
    for (int key = 0; key < DICOM_KEYS; key++)
        room += ELEMENT_BYTES + owner_of(draft, key)->lengths[key];
    if (draft->lacks_memory || (draft->shared && draft->shared->lacks_memory))
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for a DICOM header");
    TL_TRY(TL_NEW(*bytes, room, "a DICOM header", error));
    char *end =
        put_file_meta(stpcpy(*bytes + DICOM_PREAMBLE_BYTES, DICOM_MAGIC), draft, is_explicit);
    for (int key = DCM_SpecificCharacterSet; key < DCM_PixelData; key++)
        end = put_value(end, draft, key, key, is_explicit);
    *count = put_element(end, DCM_PixelData, is_explicit, (uint32_t)pixel_bytes) - *bytes;
    return TL_OK;
}

/* The version and the variant are those of a random UUID. */
dicom_uid_text dicom_uid(uint64_t high, uint64_t low) {
    high = (high & ~0xF000ULL) | 0x4000;
    low = (low & ~(3ULL << 62)) | 1ULL << 63;
    uint64_t words[] = {high >> 32, high & UINT32_MAX, low >> 32, low & UINT32_MAX};
    char digits[40] = "", *first = digits + sizeof digits - 1;
    while (words[0] | words[1] | words[2] | words[3]) {
        uint64_t rest = 0;
        for (int i = 0; i < TL_COUNT(words); i++) {
            const uint64_t part = rest << 32 | words[i];
            words[i] = part / 10;
            rest = part % 10;
        }
        *--first = (char)('0' + rest);
    }
    dicom_uid_text uid;
    snprintf(uid.text, sizeof uid.text, "2.25.%s", first);
    return uid;
}
