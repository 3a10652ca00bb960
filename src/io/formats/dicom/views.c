/* A series of DICOM-CT-PD views as a scan.
 *
 * The format's frame is left-handed. Seen from the table, x runs right, y up and z into the gantry,
 * and the detector's focal center is at (-rho sin phi, rho cos phi, z). Channels run along
 * (cos phi, sin phi), rows toward -z, and both count from 1. patient.h has the frame that this
 * becomes. For a patient who lies head first, both axes of the detector are reversed on the way. */
#include "io/formats/dicom/level.h"
#include "io/formats/dicom/patient.h"
#include "io/formats/dicom/series.h"
#include "io/metadata.h"
#include "io/placement.h"
#include <math.h>
#include <tomolith/ct.h>

/* No focal spot flies further than this, which is about a centimeter. */
static const double MOST_SHIFT_RAD = 0.02;
static const double NEGLIGIBLE_PIXELS = 0.05;
/* Water attenuates about 0.02 in a mm, and so 0.2 in a cm. */
static const double MOST_WATER_PER_MM = 0.07;

/* The views of one spectrum may alternate with those of the others. */
static tl_status expect_unbroken(const dicom_series *series, tl_error *error) {
    const dicom_member *members = series->members;
    const double spectra = dicom_number_or(&series->header, DCM_NumberofSpectra, 1);
    const double step =
        series->count > 1 && spectra > 1 && members[1].instance - members[0].instance == spectra
            ? spectra
            : 1;
    for (const dicom_member *view = members + 1; view < members + series->count; view++) {
        if (view->instance == view[-1].instance)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.400s%.250s is a duplicate: it is view %.0f, and so is %.250s; remove "
                           "one of them",
                           series->listing.folder, view->frame.name, view->instance,
                           view[-1].frame.name);
        if (view->instance - view[-1].instance != step)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.300s has a gap: views are missing between %.250s (view %.0f) and "
                           "%.250s (view %.0f); copy or download the series again",
                           series->listing.folder, view[-1].frame.name, view[-1].instance,
                           view->frame.name, view->instance);
    }
    return TL_OK;
}

static double level_of(const dicom_member *member) {
    return member->frame.slope * member->view.level + member->frame.intercept;
}

static tl_status positive(const dicom_series *series, dicom_key key, double *value,
                          tl_error *error) {
    TL_TRY(dicom_expect_numbers(&series->header, series->path.text, key, 1, value, error));
    *value = io_rounded(*value, 7);
    return *value > 0 ? TL_OK
                      : TL_FAIL(error, TL_ERROR_DATA, "the %s of %.800s is %g, but must be above 0",
                                dicom_attributes[key].keyword, series->path.text, *value);
}

static tl_status state_detector(const dicom_series *series, io_file *file, dicom_layout *layout,
                                tl_error *error) {
    const dicom_header *header = &series->header;
    const char *path = series->path.text;
    io_detector *detector = &file->scan.detector;
    double rows, channels, across_mm, down_mm, center[2];
    TL_TRY(positive(series, DCM_NumberofDetectorRows, &rows, error));
    TL_TRY(positive(series, DCM_NumberofDetectorColumns, &channels, error));
    TL_TRY(positive(series, DCM_DetectorElementTransverseSpacing, &across_mm, error));
    TL_TRY(positive(series, DCM_DetectorElementAxialSpacing, &down_mm, error));
    TL_TRY(dicom_expect_numbers(header, path, DCM_DetectorCentralElement, 2, center, error));
    const double stored[] = {dicom_number_or(header, DCM_Rows, 0),
                             dicom_number_or(header, DCM_Columns, 0)};
    /* A square matrix is taken to be as scanners' files are. */
    layout->is_transposed = stored[0] == channels && stored[1] == rows;
    if (!layout->is_transposed && (stored[0] != rows || stored[1] != channels))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has %g x %g pixels, but a detector of %g rows and %g channels", path,
                       stored[0], stored[1], rows, channels);
    const bool is_flat = dicom_text_is(header, DCM_DetectorShape, "FLAT");
    if (!is_flat && !dicom_text_is(header, DCM_DetectorShape, "CYLINDRICAL"))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the DetectorShape of %.800s is '%s'; Tomolith takes CYLINDRICAL and FLAT",
                       path, dicom_text(header, DCM_DetectorShape).text);
    detector->shape = is_flat ? TL_DETECTOR_FLAT : TL_DETECTOR_CURVED;
    detector->center_column = layout->is_reversed ? channels - center[0] : center[0] - 1;
    detector->center_row = layout->is_reversed ? rows - center[1] : center[1] - 1;
    detector->lean_deg = 0;
    io_state_pixel(file, across_mm, down_mm);
    return TL_OK;
}

/* Which of the first two shifts is the angle: 0 in the dictionary of version 10, and 1 in that of
 * version 8. The attribute for water tells them apart, unless the shifts themselves do. */
static int angular_shift(const dicom_series *series, io_file *file) {
    const dicom_header *header = &series->header;
    const int stated = dicom_has(header, DCM_HUCalibrationFactor) &&
                       !dicom_has(header, DCM_WaterAttenuationCoefficient) &&
                       !dicom_has(header, DCM_Timestamp);
    float largest[2] = {0}, swing[2] = {0};
    for (int64_t view = 0; view < series->count; view++)
        for (int i = 0; i < 2; i++) {
            const float shift = series->members[view].view.shifts[i];
            largest[i] = fmaxf(largest[i], fabsf(shift));
            swing[i] = fmaxf(swing[i], fabsf(shift - series->members->view.shifts[i]));
        }
    const bool is_swapped = largest[!stated] <= MOST_SHIFT_RAD &&
                            (largest[stated] > MOST_SHIFT_RAD ||
                             (dicom_text_is(header, DCM_FlyingFocalSpotMode, "FFSXY") &&
                              swing[!stated] > 10 * swing[stated]));
    if (is_swapped)
        io_note(file, "by their sizes, the focal spot's shifts follow the dictionary of version %d",
                stated ? 10 : 8);
    return stated ^ is_swapped;
}

static tl_status state_shifts(const dicom_series *series, int sign, io_file *file,
                              tl_error *error) {
    io_trajectory *views = &file->scan.trajectory;
    const int angular = angular_shift(series, file);
    bool has_any = false;
    for (int64_t view = 0; view < series->count; view++)
        for (int i = 0; i < 3; i++)
            has_any |= series->members[view].view.shifts[i] != 0;
    if (!has_any)
        return TL_OK;
    TL_TRY(TL_NEW(views->spot_shifts_mm, TL_CT_SPOT_VALUES * series->count, "the views", error));
    views->spot_count = series->count;
    for (int64_t view = 0; view < series->count; view++) {
        const float *shifts = series->members[view].view.shifts;
        const double radius = views->source_axis_mm + shifts[2], angle = shifts[angular];
        double *shift = views->spot_shifts_mm + TL_CT_SPOT_VALUES * view;
        if (fabs(angle) > MOST_SHIFT_RAD)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.400s%.250s shifts the focal spot by %g radians, which no tube does",
                           series->listing.folder, series->members[view].frame.name, angle);
        shift[0] = radius * sin(sign * angle);
        shift[1] = views->source_axis_mm - radius * cos(angle);
        shift[2] = -sign * (double)shifts[!angular];
    }
    return TL_OK;
}

/* Scanners state a small shift even for a spot that stands still. On a circle, one across the beam
 * only turns the views and moves the axis, which leaves a scan that FDK can take. */
static void absorb_still_spot(io_scan *scan, int64_t channels) {
    io_trajectory *views = &scan->trajectory;
    const double *shifts = views->spot_shifts_mm, pitch_mm = scan->detector.pitch_mm;
    const double half_fan = (double)channels * pitch_mm / 2 / views->source_detector_mm;
    bool is_still = shifts && !views->heights_mm;
    for (int64_t i = TL_CT_SPOT_VALUES; is_still && i < TL_CT_SPOT_VALUES * views->spot_count; i++)
        is_still = shifts[i] == shifts[i - TL_CT_SPOT_VALUES];
    if (!is_still || fabs(shifts[0]) * half_fan * half_fan + fabs(shifts[1]) + fabs(shifts[2]) >
                         NEGLIGIBLE_PIXELS * pitch_mm)
        return;
    const double turn_rad = shifts[0] / views->source_axis_mm;
    for (int64_t view = 0; view < views->angle_count; view++)
        views->angles_rad[view] += turn_rad;
    scan->detector.center_column -=
        turn_rad * (views->source_detector_mm - views->source_axis_mm) / pitch_mm;
    free(views->spot_shifts_mm);
    views->spot_shifts_mm = NULL;
    views->spot_count = 0;
}

/* Heights count from the middle of the table's travel. */
static tl_status state_orbit(const dicom_series *series, dicom_posture posture, io_file *file,
                             tl_error *error) {
    const dicom_member *members = series->members;
    io_trajectory *views = &file->scan.trajectory;
    views->beam = TL_BEAM_CONE;
    TL_TRY(positive(series, DCM_DetectorFocalCenterRadialDistance, &views->source_axis_mm, error));
    TL_TRY(positive(series, DCM_ConstantRadialDistance, &views->source_detector_mm, error));
    TL_TRY(TL_NEW(views->angles_rad, series->count, "the views", error));
    views->angle_count = series->count;
    double before = 0, low = members->view.z_mm, high = low;
    for (int64_t view = 0; view < series->count; view++) {
        const double angle = M_PI + posture.sign * (double)members[view].view.angle_rad;
        before += remainder(angle - posture.roll_rad - before, 2 * M_PI);
        views->angles_rad[view] = before;
        low = fmin(low, members[view].view.z_mm);
        high = fmax(high, members[view].view.z_mm);
    }
    json_object_set_new(file->metadata, IO_TABLE_KEY, json_real(posture.sign * (low + high) / 2));
    if (high > low) {
        TL_TRY(TL_NEW(views->heights_mm, series->count, "the views", error));
        views->height_count = series->count;
    }
    for (int64_t view = 0; view < views->height_count; view++)
        views->heights_mm[view] = posture.sign * ((low + high) / 2 - members[view].view.z_mm);
    return state_shifts(series, posture.sign, file, error);
}

/* The scanner's own images may count from another origin, such as the table's top. So the frame of
 * reference is a new one, and the same for every volume from this series. */
static void state_metadata(const dicom_series *series, io_file *file) {
    const dicom_header *header = &series->header;
    const dicom_word uid = dicom_text(header, DCM_SeriesInstanceUID);
    dicom_take_metadata(header, series->path.text, file);
    json_object_del(file->metadata, IO_SCAN_KEY);
    json_object_set_new(file->metadata, "content", json_string("scan"));
    json_t *carried = json_object_get(file->metadata, IO_PATIENT_KEY);
    const char *frame_key = dicom_attributes[DCM_FrameOfReferenceUID].keyword;
    json_object_del(carried, frame_key);
    json_object_del(carried, dicom_attributes[DCM_PositionReferenceIndicator].keyword);
    if (*uid.text) {
        const uint64_t high = dicom_hash(DICOM_HASH_START, uid.text, strlen(uid.text));
        const uint64_t low = dicom_hash(~high, uid.text, strlen(uid.text));
        json_object_set_new(carried, frame_key, json_string(dicom_uid(high, low).text));
    }
    const double water = dicom_number_or(header, DCM_WaterAttenuationCoefficient,
                                         dicom_number_or(header, DCM_HUCalibrationFactor, 0));
    if (water > 0)
        json_object_set_new(
            file->metadata, IO_WATER_KEY,
            json_real(io_rounded(water > MOST_WATER_PER_MM ? water / 10 : water, 12)));
}

tl_status dicom_open_views(const io_source *source, dicom_series *series, io_file *file,
                           tl_error *error) {
    const dicom_header *header = &series->header;
    dicom_posture posture;
    file->format = "DICOM-CT-PD";
    file->scan.is_scan = true;
    file->scan.layout = IO_LAYOUT_PROJECTIONS;
    TL_TRY(expect_unbroken(series, error));
    if (!dicom_posture_of(dicom_text(header, DCM_PatientPosition).text, &posture))
        io_note(file,
                "%s does not say how the patient lies, so positions are those of one who lies head "
                "first and supine",
                source->path);
    dicom_layout layout = {.is_reversed = posture.sign > 0};
    state_metadata(series, file);
    TL_TRY(state_detector(series, file, &layout, error));
    TL_TRY(state_orbit(series, posture, file, error));
    file->holds_integrals = !dicom_text_is(header, DCM_LogFlag, "NO");
    file->has_open_signs = true;
    for (const dicom_member *view = series->members + 1; view < series->members + series->count;
         view++)
        file->has_sudden_view |= dicom_is_sudden(level_of(view - 1), level_of(view));
    if (!file->holds_integrals)
        io_doubt(file, IO_DOUBT_FLATS,
                 "the LogFlag of %.700s is NO, so its values are not line integrals; give --flats "
                 "LEVEL or --values transmission",
                 series->path.text);
    TL_TRY(dicom_stack(source, series, layout, &file->data, error));
    absorb_still_spot(&file->scan, file->data->columns);
    return TL_OK;
}
