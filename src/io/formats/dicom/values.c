/* The values of a header's attributes, as text and as numbers. */
#include "io/formats/dicom/header.h"
#include <endian.h>
#include <locale.h>
#include <math.h>
#include <string.h>

static dicom_word word_of(const char *bytes, size_t length) {
    dicom_word word = {""};
    while (length && (bytes[length - 1] == ' ' || !bytes[length - 1]))
        length--;
    for (; length && *bytes == ' '; length--)
        bytes++;
    for (size_t i = 0; i < length && i < sizeof word.text - 1; i++)
        word.text[i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '?');
    return word;
}

dicom_word dicom_text(const dicom_header *header, dicom_key key) {
    return word_of(header->values[key].bytes, header->values[key].length);
}

bool dicom_text_is(const dicom_header *header, dicom_key key, const char *text) {
    return strcmp(dicom_text(header, key).text, text) == 0;
}

static size_t binary_size(const char *vr) {
    return memcmp(vr, "US", 2) == 0                               ? 2
           : memcmp(vr, "FL", 2) == 0 || memcmp(vr, "UL", 2) == 0 ? 4
           : memcmp(vr, "FD", 2) == 0                             ? 8
                                                                  : 0;
}

static double binary_number(const char *vr, const char *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    bits = le64toh(bits);
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return *vr == 'U' ? (double)bits : size == 4 ? narrow.value : wide.value;
}

/* Headers are read on threads whose locale may be the host program's. */
static double decimal_number(const char *bytes, size_t length) {
    const dicom_word word = word_of(bytes, length);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end;
    const double value = strtod_l(word.text, &end, plain);
    freelocale(plain);
    return end > word.text && !*end ? value : NAN;
}

bool dicom_numbers(const dicom_header *header, dicom_key key, int count, double *numbers) {
    const dicom_value *value = &header->values[key];
    const size_t size = value->length ? binary_size(value->vr) : 0;
    size_t at = 0;
    for (int i = 0; i < count; i++) {
        if (at + tl_max((int64_t)size, 1) > value->length)
            return false;
        const char *start = value->bytes + at, *bar = memchr(start, '\\', value->length - at);
        const size_t length = size ? size : bar ? (size_t)(bar - start) : value->length - at;
        numbers[i] = size ? binary_number(value->vr, start, size) : decimal_number(start, length);
        if (!(fabs(numbers[i]) < 1e30))
            return false;
        at += length + !size;
    }
    return true;
}

double dicom_number_or(const dicom_header *header, dicom_key key, double fallback) {
    double number;
    return dicom_numbers(header, key, 1, &number) ? number : fallback;
}

tl_status dicom_expect_numbers(const dicom_header *header, const char *path, dicom_key key,
                               int count, double *numbers, tl_error *error) {
    const dicom_attribute *attribute = &dicom_attributes[key];
    return dicom_numbers(header, key, count, numbers)
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_DATA, "%.800s has %s %s (%04X,%04X)" IO_COPY_AGAIN, path,
                         dicom_has(header, key) ? "a damaged" : "no", attribute->keyword,
                         attribute->tag >> 16, attribute->tag & 0xFFFF);
}
