/* What the files of any series that Tomolith writes have in common, and writing them. */
#include "io/formats/dicom/write.h"
#include "io/formats/dicom/loop.h"
#include "io/metadata.h"
#include "io/notes.h"
#include "io/sink/folder.h"
#include <endian.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <tomolith/tomolith.h>

/* The UIDs of an output count on from one random number, and those of its files come last. */
enum { SERIES_UID, STUDY_UID, FRAME_UID, FIRST_FILE_UID };
/* The output's mark has that number, the date and the time. */
enum {
    HALF_DIGITS = 16,
    DATE_AT = 2 * HALF_DIGITS,
    TIME_AT = DATE_AT + 8,
    MARK_LENGTH = TIME_AT + 6
};
/* Scanners number their series from 1, and PACS show later ones last. */
enum { SERIES_NUMBER = 1000 };

static void put_uid(const dicom_writing *state, dicom_draft *draft, dicom_key key, int64_t number) {
    dicom_put_text(draft, key,
                   dicom_uid(state->random[0], state->random[1] + (uint64_t)number).text);
}

static tl_status make_mark(io_output *output, tl_error *error) {
    uint64_t random[2];
    struct tm now;
    if (getentropy(random, sizeof random) != 0 || !localtime_r(&(time_t){time(NULL)}, &now))
        return IO_CANNOT_WRITE(output->path, errno, error);
    snprintf(output->mark, sizeof output->mark, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    strftime(output->mark + DATE_AT, sizeof output->mark - DATE_AT, "%Y%m%d%H%M%S", &now);
    return TL_OK;
}

static tl_status put_identity(io_output *output, dicom_writing *state, tl_error *error) {
    dicom_draft *shared = &state->shared;
    char part[HALF_DIGITS + 1];
    if (!output->is_joined)
        TL_TRY(make_mark(output, error));
    if (strlen(output->mark) != MARK_LENGTH)
        return IO_LOST_FRAMES(output->temporary_path, "has no record of its series", error);
    for (size_t i = 0; i < 2; i++) {
        snprintf(part, sizeof part, "%.*s", HALF_DIGITS, output->mark + i * HALF_DIGITS);
        state->random[i] = strtoull(part, NULL, 16);
    }
    snprintf(part, sizeof part, "%.*s", TIME_AT - DATE_AT, output->mark + DATE_AT);
    dicom_put_text(shared, DCM_SeriesDate, part);
    dicom_put_text(shared, DCM_SeriesTime, output->mark + TIME_AT);
    dicom_put_text(shared, DCM_ContentDate, part);
    dicom_put_text(shared, DCM_ContentTime, output->mark + TIME_AT);
    put_uid(state, shared, DCM_SeriesInstanceUID, SERIES_UID);
    put_uid(state, shared, DCM_StudyInstanceUID, STUDY_UID);
    put_uid(state, shared, DCM_FrameOfReferenceUID, FRAME_UID);
    dicom_put_patient(output->spec.metadata, shared);
    /* The table of a computed scan does not count from the origin of the input's images. */
    if (output->spec.scan) {
        put_uid(state, shared, DCM_FrameOfReferenceUID, FRAME_UID);
        dicom_put_text(shared, DCM_PositionReferenceIndicator, "");
    }
    if (json_object_get(output->spec.metadata, IO_PATIENT_KEY))
        return TL_OK;
    /* A new study begins with this series. */
    dicom_put_text(shared, DCM_StudyDate, part);
    dicom_put_text(shared, DCM_StudyTime, output->mark + TIME_AT);
    dicom_put_text(shared, DCM_StudyID, "1");
    return TL_OK;
}

static tl_status check_content(const io_output *output, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    const char *content = io_text_of(spec->metadata, "content");
    const char *modality = io_text_of(spec->metadata, IO_MODALITY_KEY);
    const bool is_ct = spec->scan || !*content || strcmp(content, "volume") == 0;
    if (!is_ct || spec->is_complex || spec->is_rgba || output->is_open_ended ||
        (*modality && strcmp(modality, "CT") != 0))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s would be DICOM, which Tomolith writes only for a CT volume, or for "
                       "a scan with its geometry; choose another format",
                       output->path);
    if (tl_max(spec->rows, spec->columns) > UINT16_MAX || spec->rows * spec->columns > INT32_MAX)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s: a DICOM image has at most %d rows and columns, and under 4 GiB",
                       output->path, UINT16_MAX);
    return TL_OK;
}

static tl_status start(io_output *output, tl_error *error) {
    dicom_writing *state;
    TL_TRY(check_content(output, error));
    TL_TRY(TL_NEW(state, 1, output->path, error));
    output->state = state;
    dicom_draft *shared = &state->shared;
    TL_TRY(put_identity(output, state, error));
    /* Without a body part, it is unknown whether that is one of a pair. */
    if (!shared->values[DCM_BodyPartExamined] && !shared->values[DCM_Laterality])
        dicom_put_text(shared, DCM_Laterality, "");
    dicom_put_text(shared, DCM_Modality, "CT");
    dicom_put_text(shared, DCM_Manufacturer, "Tomolith");
    dicom_put_text(shared, DCM_SoftwareVersions, tl_version());
    dicom_put_number(shared, DCM_SeriesNumber, SERIES_NUMBER);
    dicom_put_number(shared, DCM_SamplesPerPixel, 1);
    dicom_put_text(shared, DCM_PhotometricInterpretation, "MONOCHROME2");
    dicom_put_number(shared, DCM_BitsAllocated, 16);
    dicom_put_number(shared, DCM_BitsStored, 16);
    dicom_put_number(shared, DCM_HighBit, 15);
    return (output->spec.scan ? dicom_start_views : dicom_start_images)(output, state, error);
}

typedef struct frames_to_write {
    const io_output *output;
    int64_t first;
    const char *frames;
} frames_to_write;

static tl_status write_file(void *context, int64_t offset, int thread, tl_error *error) {
    const frames_to_write *all = context;
    const io_output *output = all->output;
    const dicom_writing *state = output->state;
    const int64_t index = all->first + offset, count = output->spec.rows * output->spec.columns;
    tl_status status;
    dicom_draft draft = {.shared = &state->shared};
    char name[40], *header = NULL;
    int64_t header_bytes;
    io_output member;
    (void)thread;
    float *values = malloc((size_t)count * (sizeof(float) + sizeof(uint16_t)));
    if (!values)
        return IO_CANNOT_WRITE(output->path, ENOMEM, error);
    uint16_t *pixels = (uint16_t *)(values + count);
    const tl_array floats = tl_array_1d(values, TL_F32, count);
    const tl_array given =
        tl_array_1d((void *)(all->frames + offset * output->frame_bytes), output->spec.type, count);
    TL_STEP(tl_array_copy(&floats, &given, error));
    TL_STEP((state->poses ? dicom_make_view : dicom_make_image)(output, index, values, pixels,
                                                                &draft, error));
    for (int64_t i = 0; IO_HOST_IS_BIG_ENDIAN && i < count; i++)
        pixels[i] = htole16(pixels[i]);
    put_uid(state, &draft, DCM_SOPInstanceUID, FIRST_FILE_UID + index);
    dicom_put_number(&draft, DCM_InstanceNumber, (double)index + 1);
    /* Readers of DICOM-CT-PD expect implicit files, and bring their own dictionary. */
    TL_STEP(dicom_encode(&draft, !state->poses, 2 * count, &header, &header_bytes, error));
    snprintf(name, sizeof name, state->poses ? "view_%07" PRId64 ".dcm" : "slice_%05" PRId64 ".dcm",
             index);
    TL_STEP(io_member_open(output, name, &member, error));
    status = io_write_at(&member, 0, header, header_bytes, error);
    if (status == TL_OK)
        status = io_write_at(&member, header_bytes, pixels, 2 * count, error);
    status = io_member_close(&member, status, error);
done:
    dicom_draft_free(&draft);
    free(header);
    free(values);
    return status;
}

static int64_t writing_bytes(int64_t frames, int64_t rows, int64_t columns) {
    (void)frames;
    return tl_times3(rows, columns, sizeof(float) + sizeof(uint16_t));
}

/* The threads beyond the first hold at most 16 MiB together. A job's I/O threads each write alone,
 * as loops do not nest. */
static tl_status write_frames(io_output *output, int64_t first, const void *frames, int64_t count,
                              tl_error *error) {
    const io_output_spec *spec = &output->spec;
    const int64_t threads = tl_min(tl_max(spec->threads, 1),
                                   1 + 16 * TL_MIB / writing_bytes(1, spec->rows, spec->columns));
    return dicom_for_each((int)threads, count, write_file,
                          &(frames_to_write){output, first, frames}, error);
}

/* Other programs may use the same names, so a file counts only if Tomolith wrote it. */
static bool is_member(const char *path, int depth, bool is_folder) {
    return depth == 1 && !is_folder &&
           fnmatch("@(slice|view)_+([0-9]).dcm", basename(path), FNM_EXTMATCH) == 0 &&
           io_member_has_mark(path, DICOM_OWN_IMPLEMENTATION);
}

static void release(io_output *output) {
    dicom_writing *state = output->state;
    if (!state)
        return;
    dicom_draft_free(&state->shared);
    free(state->poses);
    free(state->fields[0]);
    free(state->fields[1]);
}

const io_writer io_dicom_writer = {.start = start,
                                   .write = write_frames,
                                   .is_member = is_member,
                                   .release = release,
                                   .memory = writing_bytes,
                                   .traits = {.holds_scan = true, .is_clinical = true}};
