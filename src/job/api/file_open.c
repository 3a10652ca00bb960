/* Opening a file of the public API: telling what kind it is, and describing it. */
#include "core/sizes.h"
#include "io/notes.h"
#include "io/paths.h"
#include "job/api/call.h"
#include "job/api/file_scan.h"
#include "job/api/file_spectra.h"
#include "job/options/value.h"

enum { READING = READS_INPUT | PLACES_RAYS };

/* The path is text 0, and names and values follow it. NULL is past the last. */
static const char *text_at(const tl_file *file, size_t index) {
    return json_string_value(json_array_get(file->texts, index));
}

/* The first of the flags by which that command reads no source, or NULL. */
static const char *foreign_flag(const tl_file *file, unsigned command) {
    for (size_t i = 1; text_at(file, i); i += 2) {
        const option_row *row = option_named(text_at(file, i), command);
        if (!row || !(row->traits & READING))
            return text_at(file, i);
    }
    return NULL;
}

static tl_status start_job(tl_file *file, unsigned command, tl_error *error) {
    const char *foreign = foreign_flag(file, command);
    const char *content = command == OCT  ? "spectra"
                          : command == CT ? "a scan"
                          : command       ? "an array"
                                          : "a calibration";
    if (foreign)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--%.80s is no flag for reading %s", foreign,
                       content);
    request_start(&file->asked, command, content);
    file->asked.source.path = text_at(file, 0);
    for (size_t i = 1; text_at(file, i); i += 2)
        TL_TRY(request_set(&file->asked, option_named(text_at(file, i), command),
                           text_at(file, i + 1), error));
    job_start(&file->work, &file->asked);
    return TL_OK;
}

static tl_status open_calibration(tl_file *file, tl_error *error) {
    TL_TRY(start_job(file, 0, error));
    TL_TRY(io_calibration_read(text_at(file, 0), &file->tables, error));
    file->info.kind = TL_FILE_CALIBRATION;
    file->info.format = "Tomolith calibration";
    file->info.samples = file->tables.samples;
    return TL_OK;
}

static tl_file_kind kind_shown(const io_file *file) {
    const char *content = io_text_of(file->metadata, "content");
    if (*content)
        return strcmp(content, "scan") == 0          ? TL_FILE_SCAN
               : strcmp(content, "OCT spectra") == 0 ? TL_FILE_SPECTRA
                                                     : TL_FILE_ARRAY;
    /* Tomolith writes plain arrays in the layout of a scan too. */
    return file->flats || file->darks || file->scan.trajectory.angles_rad ||
                   file->scan.trajectory.vectors || (file->scan.is_scan && !file->metadata)
               ? TL_FILE_SCAN
               : TL_FILE_ARRAY;
}

/* Flags that describe any array leave it to the file. */
static tl_file_kind kind_of_flags(const tl_file *file) {
    return !foreign_flag(file, PLAIN_ARRAY) ? TL_FILE_AUTO
           : !foreign_flag(file, OCT)       ? TL_FILE_SPECTRA
                                            : TL_FILE_SCAN;
}

static tl_status open_spectra(tl_file *file, tl_error *error) {
    scan_close(&file->input);
    TL_TRY(start_job(file, OCT, error));
    return file_open_spectra(file, error);
}

static tl_status open_any(tl_file *file, const tl_file_options *options, tl_error *error) {
    const char *path = text_at(file, 0);
    tl_file_kind kind = options->kind != TL_FILE_AUTO     ? options->kind
                        : io_has_extension(path, ".json") ? TL_FILE_CALIBRATION
                        : io_names_spectra(path)          ? TL_FILE_SPECTRA
                                                          : kind_of_flags(file);
    if (kind == TL_FILE_CALIBRATION)
        return open_calibration(file, error);
    if (kind == TL_FILE_SPECTRA)
        return open_spectra(file, error);
    TL_TRY(start_job(file, kind == TL_FILE_ARRAY ? PLAIN_ARRAY : CT, error));
    const tl_status status = scan_open(&file->input, &file->work, true, error);
    if (status != TL_OK) /* an archive or text, which only the reader of spectra knows */
        return kind == TL_FILE_AUTO && status == TL_ERROR_DATA &&
                       open_spectra(file, &(tl_error){0}) == TL_OK
                   ? TL_OK
                   : status;
    kind = kind == TL_FILE_AUTO ? kind_shown(file->input.file) : kind;
    if (kind == TL_FILE_SPECTRA)
        return open_spectra(file, error);
    if (kind == TL_FILE_SCAN)
        return file_take_scan(file, !options->skips_survey, error);
    return file_take_array(file, error);
}

static tl_status start(tl_file *file, const char *path, const tl_file_options *options,
                       tl_error *error) {
    tl_file_options wanted;
    file->work = (job){ONE_RANK, .monitor = &file->monitor};
    file->info = (tl_file_info){.flat_level = NAN, .dark_level = NAN, .scale = 1};
    TL_TRY(TL_ADOPT(tl_file_options, &wanted, options, error));
    if (wanted.kind > TL_FILE_CALIBRATION)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%d is no kind of file", (int)wanted.kind);
    TL_TRY(expect_pairs(wanted.flags, error));
    bool is_kept = keep_text(file->texts = json_array(), path);
    for (const char *const *flag = wanted.flags; flag && *flag; flag++)
        is_kept = is_kept && keep_text(file->texts, *flag);
    if (!is_kept)
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the flags");
    TL_TRY(open_any(file, &wanted, error));
    file->info.positions = file->tables.positions;
    file->info.phase_rad = file->tables.phase_rad;
    return TL_OK;
}

tl_status tl_file_open(const char *path, const tl_file_options *options, tl_file **file,
                       const tl_call *call, tl_error *error) {
    if (!path || !file)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the path or the place for the file is NULL");
    TL_TRY(TL_NEW(*file, 1, "a file", error));
    api_call scope;
    tl_status status = api_begin(&scope, call, &(*file)->monitor);
    if (status == TL_OK)
        status = start(*file, path, options, &scope.why);
    if (status != TL_OK) {
        tl_file_close(*file);
        *file = NULL;
    }
    return api_end(&scope, status, error);
}

/* Keeps of an object keyed by flag what is set and either says how to read or was stated. */
static json_t *of_reading(const tl_file *file, json_t *by_flag) {
    EACH_OPTION (row, file->spectra.file ? OCT : CT)
        if (json_is_null(json_object_get(by_flag, row->name)) ||
            !(row->traits & READING || option_origin(row, &file->work.settings) == ORIGIN_STATED))
            json_object_del(by_flag, row->name);
    return by_flag;
}

const tl_file_info *tl_file_describe(tl_file *file) {
    const io_file *arrays = file->input.file;
    const io_spectra *spectra = file->spectra.file;
    const job *work = &file->work;
    const unsigned command = spectra ? OCT : arrays ? CT : 0;
    const locale_t callers = enter_plain_locale();
    json_t *details =
        json_pack("{sO sO so so sO?}", "notes", work->notes, "warnings", work->warnings, "settings",
                  of_reading(file, settings_values(&work->settings, command, 0)), "origins",
                  of_reading(file, settings_origins(&work->settings, command, 0)), "metadata",
                  arrays    ? arrays->metadata
                  : spectra ? spectra->metadata
                            : file->tables.details);
    free(file->details);
    file->details = json_dumps(details, JSON_ENSURE_ASCII);
    json_decref(details);
    leave_plain_locale(callers);
    file->info.details = file->details ? file->details : "{}";
    return &file->info;
}

void tl_file_close(tl_file *file) {
    if (!file)
        return;
    scan_close(&file->input);
    setup_free(&file->made);
    io_scan_free(&file->part);
    recording_close(&file->spectra);
    io_calibration_free(&file->tables);
    job_close(&file->work);
    json_decref(file->texts);
    free(file->flat_series);
    free(file->backgrounds);
    free(file->has_background);
    free(file->details);
    free(file);
}
