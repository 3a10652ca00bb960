/* The JSON object that Tomolith stores in the files it writes. */
#include "io/metadata.h"
#include "io/notes.h"
#include "io/scan_text.h"
#include <string.h>

#define VERSION_KEY "format_version"
enum { VERSION = 1 };

void io_carry_patient(json_t *metadata, const json_t *input_metadata) {
    json_t *patient = json_object_get(input_metadata, IO_PATIENT_KEY);
    if (patient)
        json_object_set(metadata, IO_PATIENT_KEY, patient);
}

tl_status io_metadata_text(const char *path, const io_output_spec *spec, char **text,
                           tl_error *error) {
    static const char equals_sign[] = "\\u003d";
    tl_status status = TL_OK;
    json_t *stored = spec->metadata ? json_deep_copy(spec->metadata) : json_object();
    for (json_t *record = stored; record; record = json_object_get(record, "source"))
        json_object_del(record, IO_PATIENT_KEY);
    if (spec->scan)
        json_object_set_new(stored, IO_SCAN_KEY, io_scan_text(spec->scan, IO_EXACT_DIGITS));
    else if (spec->repeats)
        json_object_set_new(
            stored, IO_SCAN_KEY,
            json_pack("{so}", "repeats", json_sprintf("%lld", (long long)spec->repeats)));
    json_object_set_new(stored, VERSION_KEY, json_integer(VERSION));
    char *plain = json_dumps(stored, JSON_ENSURE_ASCII);
    if (!plain)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT,
                        "the metadata for %s is not UTF-8; make its strings with io_json_text()",
                        path));
    /* Readers of ImageJ's description split its lines at every '='. */
    TL_STEP(TL_NEW(*text, tl_times((int64_t)strlen(plain), sizeof equals_sign), path, error));
    char *end = *text;
    for (const char *letter = plain; *letter; letter++)
        if (*letter == '=')
            end = stpcpy(end, equals_sign);
        else
            *end++ = *letter;
done:
    free(plain);
    json_decref(stored);
    return status;
}

bool io_may_be_metadata(const char *text) {
    return *text == '{' && strstr(text, "\"" VERSION_KEY "\":");
}

void io_take_metadata(io_file *file, const char *path, const char *text) {
    json_t *stored = json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    const json_int_t version = json_integer_value(json_object_get(stored, VERSION_KEY));
    if (version > VERSION) {
        io_note(file,
                "%s has metadata of format version %lld, from a later Tomolith; it is not used",
                path, (long long)version);
    } else if (version < 1) {
        io_note(file, "%s has damaged Tomolith metadata; it is not used", path);
    } else {
        json_object_del(stored, VERSION_KEY);
        file->metadata = json_incref(stored);
    }
    json_decref(stored);
}
