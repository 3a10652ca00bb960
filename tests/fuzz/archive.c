/* Targets for Thorlabs archives. */
#include "targets.h"
#include <zip.h>

static bool read_archive(const char *path) {
    read_recording(path, &(io_spectra_hints){.keeps_damaged = true, .end_line = -1});
    read_recording(path, &(io_spectra_hints){.ascans = 1, .first_line = 1, .end_line = 4});
    return read_recording(path, NULL);
}

bool fuzz_zip(bytes input) {
    return !is_foreign(input) && read_archive(saved_as("input.oct", input));
}

/* Each part is an entry's name on a line, and its content. They are packed with sound checksums. */
bool fuzz_oct_header(bytes input) {
    if (is_foreign(input) || !input.size)
        return false;
    zip_t *zip = zip_open("input.oct", ZIP_CREATE | ZIP_TRUNCATE, NULL);
    REQUIRE(zip);
    while (input.size) {
        bytes content = cut_at(&input, '\f');
        const char *name = cut_at(&content, '\n').data;
        zip_source_t *source = zip_source_buffer(zip, content.data, content.size, 0);
        const zip_int64_t index = zip_file_add(zip, name, source, 0);
        if (index < 0)
            zip_source_free(source);
        else
            zip_set_file_compression(zip, index, ZIP_CM_STORE, 0);
    }
    REQUIRE(zip_close(zip) == 0);
    return read_archive("input.oct");
}
