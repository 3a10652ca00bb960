/* Walking the elements of a little-endian DICOM file. Sequences are only passed over. */
#include "io/formats/dicom/header.h"
#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The header of a view in DICOM-CT-PD, with its table of photons, fits in this. */
enum { FIRST_BYTES = 6144 };
enum { META_GROUP = 2, ITEM_GROUP = 0xFFFE };
static const uint32_t UNDEFINED = 0xFFFFFFFF, ITEM = 0xFFFEE000, ITEM_END = 0xFFFEE00D,
                      SEQUENCE_END = 0xFFFEE0DD;

typedef enum outcome { SOUND, CUT_SHORT, DAMAGED, TOO_DEEP, OTHER_SYNTAX } outcome;

typedef struct cursor {
    const char *bytes;
    int64_t at, end;
} cursor;

typedef struct element {
    uint32_t tag, length;
    const char *vr; /* NULL if implicit */
} element;

static uint32_t little(const char *bytes, size_t count) {
    uint32_t value = 0;
    memcpy(&value, bytes, count);
    return le32toh(value);
}

static bool is_type(const char *bytes) {
    return bytes[0] >= 'A' && bytes[0] <= 'Z' && bytes[1] >= 'A' && bytes[1] <= 'Z';
}

static bool has_preamble(const char *bytes, int64_t count) {
    return count >= DICOM_START_BYTES && !memcmp(bytes + DICOM_PREAMBLE_BYTES, DICOM_MAGIC, 4);
}

/* A bare data set opens with the length of group 8, its character set, its type or its class. */
bool dicom_is_start(const char *bytes, int64_t count) {
    if (count < DICOM_START_BYTES || little(bytes, 2) != 8 || has_preamble(bytes, count))
        return has_preamble(bytes, count);
    const uint32_t first = little(bytes + 2, 2);
    const uint32_t length = is_type(bytes + 4) ? little(bytes + 6, 2) : little(bytes + 4, 4);
    return first == 0 ? length == 4 && little(bytes + 12, 2) == 8
                      : (first == 5 || first == 8 || first == 0x16) && length <= 128 &&
                            bytes[8] >= '1' && bytes[8] <= 'Z';
}

static outcome next_element(cursor *in, bool is_explicit, element *found) {
    const char *bytes = in->bytes + in->at;
    if (in->end - in->at < 8)
        return CUT_SHORT;
    *found = (element){little(bytes, 2) << 16 | little(bytes + 2, 2), little(bytes + 4, 4), NULL};
    in->at += 8;
    if (!is_explicit || found->tag >> 16 == ITEM_GROUP)
        return SOUND;
    found->vr = bytes + 4;
    found->length = little(bytes + 6, 2);
    if (!is_type(found->vr))
        return DAMAGED;
    if (!dicom_has_long_length(found->vr))
        return SOUND;
    if (in->end - in->at < 4)
        return CUT_SHORT;
    found->length = little(bytes + 8, 4);
    in->at += 4;
    return SOUND;
}

/* A value of undefined length is a sequence of items or an item of elements, and ends with its own
 * mark. Whatever lies in one of unknown type is implicit. */
static outcome skip_value(cursor *in, element first, bool is_explicit) {
    uint32_t ends[2 * DICOM_MOST_DEPTH];
    int depth = 0, implicit_from = is_explicit ? INT32_MAX : 0;
    for (element next = first;;) {
        if (depth && next.tag == ends[depth - 1]) {
            implicit_from = is_explicit && depth == implicit_from ? INT32_MAX : implicit_from;
            depth--;
        } else if (depth % 2 ? next.tag != ITEM : next.tag >> 16 == ITEM_GROUP) {
            return DAMAGED;
        } else if (next.length != UNDEFINED) {
            if (next.length > in->end - in->at)
                return CUT_SHORT;
            in->at += next.length;
        } else if (depth == TL_COUNT(ends)) {
            return TOO_DEEP;
        } else {
            ends[depth++] = next.tag == ITEM ? ITEM_END : SEQUENCE_END;
            implicit_from = next.vr && memcmp(next.vr, "UN", 2) == 0 ? depth : implicit_from;
        }
        if (!depth)
            return SOUND;
        const outcome step = next_element(in, depth < implicit_from, &next);
        if (step != SOUND)
            return step;
    }
}

static int compare_tags(const void *tag, const void *attribute) {
    const uint32_t one = *(const uint32_t *)tag, other = ((const dicom_attribute *)attribute)->tag;
    return (one > other) - (one < other);
}

static void keep(dicom_header *header, element found, const char *bytes) {
    const dicom_attribute *known =
        bsearch(&found.tag, dicom_attributes, DICOM_KEYS, sizeof *known, compare_tags);
    if (known && found.length != UNDEFINED)
        header->values[known - dicom_attributes] = (dicom_value){
            bytes, found.length, found.vr && memcmp(found.vr, "UN", 2) != 0 ? found.vr : known->vr};
}

static bool has_plain_syntax(const dicom_header *header) {
    return !dicom_has(header, DCM_TransferSyntaxUID) ||
           dicom_text_is(header, DCM_TransferSyntaxUID, DICOM_IMPLICIT_SYNTAX) ||
           dicom_text_is(header, DCM_TransferSyntaxUID, DICOM_EXPLICIT_SYNTAX);
}

/* Some writers name the wrong one of the two syntaxes, so the first element decides. */
static outcome walk(cursor *in, int64_t file_bytes, dicom_header *header) {
    bool is_meta = true, is_explicit = true;
    while (in->at < file_bytes) {
        if (in->end - in->at < 8)
            return CUT_SHORT;
        if (is_meta && little(in->bytes + in->at, 2) != META_GROUP) {
            if (!has_plain_syntax(header))
                return OTHER_SYNTAX;
            is_meta = false;
            is_explicit = is_type(in->bytes + in->at + 4);
        }
        element found;
        outcome step = next_element(in, is_explicit, &found);
        const char *value = in->bytes + in->at;
        if (step == SOUND && found.tag == dicom_attributes[DCM_PixelData].tag) {
            header->pixel_offset = in->at;
            header->pixel_bytes = found.length;
            return found.length == UNDEFINED ? DAMAGED : SOUND;
        }
        if (step != SOUND || (step = skip_value(in, found, is_explicit)) != SOUND)
            return step;
        keep(header, found, value);
    }
    return SOUND;
}

static const char *syntax_name(const char *uid) {
    static const char *const names[][2] = {
        {".1.99", "deflated"},      {".2", "big-endian"}, {".4.57", "lossless JPEG"},
        {".4.70", "lossless JPEG"}, {".4.8", "JPEG-LS"},  {".4.9", "JPEG 2000"},
        {".4.20", "JPEG 2000"},     {".4.5", "JPEG"},     {".5", "run-length encoded"}};
    const size_t stem = strlen(DICOM_IMPLICIT_SYNTAX);
    for (int i = 0; i < TL_COUNT(names) && strncmp(uid, DICOM_IMPLICIT_SYNTAX, stem) == 0; i++)
        if (strncmp(uid + stem, names[i][0], strlen(names[i][0])) == 0)
            return names[i][1];
    return "encoded";
}

static tl_status explain(outcome result, const dicom_header *header, const char *path,
                         int64_t offset, tl_error *error) {
    const dicom_word syntax = dicom_text(header, DCM_TransferSyntaxUID);
    if (result == OTHER_SYNTAX)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "%.700s is %s DICOM (transfer syntax %s); Tomolith reads only uncompressed "
                       "little-endian files, which `gdcmconv --raw` makes",
                       path, syntax_name(syntax.text), syntax.text);
    if (result == TOO_DEEP)
        return TL_FAIL(error, TL_ERROR_DATA, "%.800s has sequences more than %d deep", path,
                       DICOM_MOST_DEPTH);
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.800s is DICOM that is %s near byte %" PRId64 IO_COPY_AGAIN, path,
                   result == CUT_SHORT ? "cut short" : "damaged", offset);
}

tl_status dicom_header_read(int descriptor, const char *path, dicom_header *header,
                            tl_error *error) {
    struct stat facts;
    *header = (dicom_header){.buffer = header->buffer, .capacity = header->capacity};
    if (fstat(descriptor, &facts) != 0)
        return IO_CANNOT_READ(path, error);
    if (!S_ISREG(facts.st_mode))
        return TL_OK;
    for (int64_t wanted = FIRST_BYTES;; wanted = tl_min(8 * wanted, DICOM_MOST_HEADER_BYTES)) {
        const int64_t count = tl_min(wanted, facts.st_size);
        memset(header->values, 0, sizeof header->values);
        if (count > header->capacity) {
            dicom_header_free(header);
            TL_TRY(TL_NEW(header->buffer, count, path, error));
            header->capacity = count;
        }
        TL_TRY(io_read_at(descriptor, path, 0, count, header->buffer, error));
        if (!(header->is_dicom = dicom_is_start(header->buffer, count)))
            return TL_OK;
        cursor in = {header->buffer, has_preamble(header->buffer, count) ? DICOM_START_BYTES : 0,
                     count};
        const outcome result = walk(&in, facts.st_size, header);
        if (result == SOUND)
            return io_expect_size(path, facts.st_size, header->pixel_offset + header->pixel_bytes,
                                  error);
        if (result != CUT_SHORT || count == facts.st_size)
            return explain(result, header, path, in.at, error);
        if (count == DICOM_MOST_HEADER_BYTES)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.800s has a header of over %d MiB, or is damaged", path,
                           DICOM_MOST_HEADER_BYTES >> 20);
    }
}

void dicom_header_free(dicom_header *header) {
    free(header->buffer);
    *header = (dicom_header){0};
}
