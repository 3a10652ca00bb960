/* Turning the signs that were found into a mended file, and into notes. */
#include "job/ct/estimate/conventions.h"
#include "core/clock.h"
#include "io/notes.h"
#include "job/ct/estimate/scan_signs.h"

static void note_signs(io_file *file, const scan_signs *found) {
    static const char *const subjects[] = {"the direction of the rows", "in angle", "in radius",
                                           "along z"};
    char lists[SIGN_OPPOSITE + 1][256] = {""};
    for (int i = 0; i < TL_COUNT(subjects); i++) {
        char *list = lists[(i ? found->shifts[i - 1] : found->rows).verdict];
        io_append(list, sizeof *lists, "%s%s%s", *list ? " and " : "",
                  i && !strstr(list, "shift") ? "the sign of the spot's shift " : "", subjects[i]);
    }
    if (*lists[SIGN_AS_STATED])
        io_note(file, "rays that were measured twice confirm %s", lists[SIGN_AS_STATED]);
    if (*lists[SIGN_UNDECIDED])
        io_note(file, "the data do not show %s, so the format's manual is followed",
                lists[SIGN_UNDECIDED]);
    if (*lists[SIGN_OPPOSITE])
        io_note(file,
                "rays that were measured twice contradict the format's manual on %s, so the "
                "opposite is taken; see --conventions",
                lists[SIGN_OPPOSITE]);
}

tl_status check_conventions(io_file *file, job *work, tl_error *error) {
    io_trajectory *orbit = &file->scan.trajectory;
    double since = tl_seconds();
    scan_signs found;
    if (!file->has_open_signs || work->settings.conventions == CONVENTIONS_STATED)
        return TL_OK;
    TL_TRY(find_scan_signs(file->data, &file->scan, job_threads(work), job_memory(work) / 4, &found,
                           error));
    file->has_open_signs = false;
    for (int64_t i = 0; i < TL_CT_SPOT_VALUES * orbit->spot_count; i++)
        if (found.shifts[i % TL_CT_SPOT_VALUES].verdict == SIGN_OPPOSITE)
            orbit->spot_shifts_mm[i] = 0 - orbit->spot_shifts_mm[i];
    if (found.rows.verdict == SIGN_OPPOSITE) {
        file->scan.detector.center_row =
            (double)(file->data->rows - 1) - file->scan.detector.center_row;
        TL_TRY(io_flip_rows(file, error));
    }
    note_signs(file, &found);
    job_add_remarks(work, file->notes, NULL);
    job_lap(work, "read", &since);
    return TL_OK;
}
