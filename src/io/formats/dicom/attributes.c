/* The table of attributes. */
#include "io/formats/dicom/attributes.h"
#include <string.h>

#define DESCRIBE(keyword, tag, vr, traits) {#keyword, tag, #vr, traits},
const dicom_attribute dicom_attributes[DICOM_KEYS] = {DICOM_ATTRIBUTES(DESCRIBE)};

bool dicom_has_long_length(const char *vr) {
    static const char types[] = "OBODOFOLOVOWSQSVUCUNURUTUV";
    for (const char *type = types; *type; type += 2)
        if (memcmp(type, vr, 2) == 0)
            return true;
    return false;
}
