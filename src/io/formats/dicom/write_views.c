/* The views of a scan in DICOM-CT-PD, with the dictionary of version 10. This undoes what views.c
 * does. As in scanners' files, the pixels are line integrals, stored as [channel][row]. */
#include "io/formats/dicom/write.h"
#include "io/metadata.h"
#include "io/notes.h"
#include <math.h>
#include <tomolith/ct.h>

static double or_else(double stated, double fallback) {
    return isnan(stated) ? fallback : stated;
}

static tl_status expect_gantry(const io_output *output, tl_error *error) {
    const io_trajectory *views = &output->spec.scan->trajectory;
    const io_detector *detector = &output->spec.scan->detector;
    const bool is_turned = fabs(detector->lean_deg) > 0 || fabs(detector->tilt_deg) > 0 ||
                           fabs(detector->yaw_deg) > 0 || fabs(views->laminography_deg) > 0;
    if (views->beam != TL_BEAM_CONE || views->vectors || is_turned ||
        views->angle_count != output->spec.frames)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.700s would be DICOM-CT-PD, which holds only a cone beam on a circle or a "
                       "helix, with an upright detector; write a .h5 file",
                       output->path);
    if (!(detector->pitch_mm > 0))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s would be DICOM-CT-PD, whose lengths are in mm; give --pixel",
                       output->path);
    return TL_OK;
}

static dicom_pose pose_of(const io_trajectory *views, int64_t view, dicom_posture posture,
                          double table_mm) {
    const double *angles = views->angles_rad, sign = posture.sign;
    const double turns =
        (angles[view] - (angles[0] + angles[views->angle_count - 1]) / 2) / (2 * M_PI);
    const double height =
        views->heights_mm ? views->heights_mm[view] : or_else(views->helix_mm, 0) * turns;
    const double angle = sign * (angles[view] + posture.roll_rad - M_PI);
    dicom_pose pose = {
        angle - 2 * M_PI * floor(angle / (2 * M_PI)), sign * (table_mm - height), {0}};
    if (!views->spot_shifts_mm)
        return pose;
    const double *shift = views->spot_shifts_mm + TL_CT_SPOT_VALUES * (view % views->spot_count);
    pose.shifts[0] = sign * atan2(shift[0], views->source_axis_mm - shift[1]);
    pose.shifts[1] = -sign * shift[2];
    pose.shifts[2] = hypot(shift[0], views->source_axis_mm - shift[1]) - views->source_axis_mm;
    return pose;
}

static void describe_motion(const io_output *output, dicom_writing *state, double width_mm) {
    static const char *const modes[] = {"FFSNONE", "FFSXY", "FFSZ", "FFSXYZ"};
    const int64_t last = output->spec.frames - 1;
    const double *angles = output->spec.scan->trajectory.angles_rad;
    const double turns = fabs(angles[last] - angles[0]) / (2 * M_PI);
    const double travel_mm = fabs(state->poses[last].z_mm - state->poses->z_mm);
    int mode = 0;
    for (int64_t view = 1; view <= last; view++)
        for (int i = 0; i < 2; i++)
            mode |= (state->poses[view].shifts[i] != state->poses->shifts[i]) << i;
    dicom_put_text(&state->shared, DCM_FlyingFocalSpotMode, modes[mode]);
    dicom_put_text(&state->shared, DCM_TypeofProjectionData, travel_mm > 0 ? "HELICAL" : "AXIAL");
    if (!(turns > 0))
        return;
    dicom_put_number(&state->shared, DCM_NumberofSourceAngularSteps,
                     fmin(round((double)last / turns), UINT16_MAX));
    dicom_put_number(&state->shared, DCM_SpiralPitchFactor,
                     io_rounded(travel_mm / turns / width_mm, 6));
}

static void describe_detector(const io_output *output, dicom_writing *state) {
    const io_detector *detector = &output->spec.scan->detector;
    const io_trajectory *views = &output->spec.scan->trajectory;
    const double extents[] = {(double)output->spec.columns, (double)output->spec.rows};
    const double row_pitch_mm = or_else(detector->row_pitch_mm, detector->pitch_mm);
    double center[] = {detector->center_column, detector->center_row};
    dicom_draft *shared = &state->shared;
    for (int i = 0; i < 2; i++) {
        center[i] = or_else(center[i], (extents[i] - 1) / 2);
        center[i] = state->is_reversed ? extents[i] - center[i] : center[i] + 1;
    }
    dicom_put_number(shared, DCM_Rows, extents[0]);
    dicom_put_number(shared, DCM_Columns, extents[1]);
    dicom_put_number(shared, DCM_NumberofDetectorColumns, extents[0]);
    dicom_put_number(shared, DCM_NumberofDetectorRows, extents[1]);
    dicom_put_numbers(shared, DCM_DetectorCentralElement, 2, center);
    dicom_put_number(shared, DCM_DetectorElementTransverseSpacing, detector->pitch_mm);
    dicom_put_number(shared, DCM_DetectorElementAxialSpacing, row_pitch_mm);
    dicom_put_text(shared, DCM_DetectorShape,
                   detector->shape == TL_DETECTOR_CURVED ? "CYLINDRICAL" : "FLAT");
    dicom_put_number(shared, DCM_DetectorFocalCenterRadialDistance, views->source_axis_mm);
    dicom_put_number(shared, DCM_ConstantRadialDistance, views->source_detector_mm);
    describe_motion(output, state,
                    extents[1] * row_pitch_mm * views->source_axis_mm / views->source_detector_mm);
}

static tl_status take_mean(const tl_array *frames, float **mean, tl_error *error) {
    const int64_t count = frames->shape[1] * frames->shape[2];
    TL_TRY(TL_NEW(*mean, 2 * count, "the flats and darks", error));
    const tl_array one = tl_array_3d(*mean + count, TL_F32, 1, frames->shape[1], frames->shape[2]);
    for (int64_t frame = 0; frame < frames->shape[0]; frame++) {
        const tl_array stored = tl_array_range(frames, 0, frame, 1);
        TL_TRY(tl_array_copy(&one, &stored, error));
        for (int64_t i = 0; i < count; i++)
            (*mean)[i] += (*mean)[count + i] / (float)frames->shape[0];
    }
    return TL_OK;
}

tl_status dicom_start_views(const io_output *output, dicom_writing *state, tl_error *error) {
    static const struct {
        dicom_key key;
        const char *text;
    } texts[] = {{DCM_SOPClassUID, DICOM_RAW_DATA_CLASS},
                 {DCM_SeriesDescription, "Tomolith, projections for research"},
                 {DCM_CreatorVersionUID, DICOM_OWN_IMPLEMENTATION},
                 {DCM_AcquisitionContextSequence, ""},
                 {DCM_DetectorCreator, "DetectorSystemArrangementModule"},
                 {DCM_DynamicsCreator, "DetectorDynamicsModule"},
                 {DCM_SourceCreator, "SourceDynamicsModule"},
                 {DCM_DefinitionsCreator, "ProjectionDataDefinitions"},
                 {DCM_FlagsCreator, "PreprocessingFlagsModule"},
                 {DCM_WaterCreator, "WaterAttenuationModule"},
                 {DCM_TypeofProjectionGeometry, "FANBEAM"},
                 {DCM_LogFlag, "YES"}};
    const io_output_spec *spec = &output->spec;
    const char *position = io_text_of(json_object_get(spec->metadata, IO_PATIENT_KEY),
                                      dicom_attributes[DCM_PatientPosition].keyword);
    const double water = io_units_of(spec->metadata).water_per_mm;
    dicom_draft *shared = &state->shared;
    dicom_posture posture;
    TL_TRY(expect_gantry(output, error));
    if (!dicom_posture_of(position, &posture))
        dicom_put_text(shared, DCM_PatientPosition, "HFS");
    state->is_reversed = posture.sign > 0;
    TL_TRY(TL_NEW(state->poses, spec->frames, "the views", error));
    for (int64_t view = 0; view < spec->frames; view++)
        state->poses[view] = pose_of(&spec->scan->trajectory, view, posture,
                                     io_number_of(spec->metadata, IO_TABLE_KEY));
    for (int i = 0; i < TL_COUNT(texts); i++)
        dicom_put_text(shared, texts[i].key, texts[i].text);
    dicom_put_number(shared, DCM_PixelRepresentation, 0);
    dicom_put_number(shared, DCM_NumberofSpectra, 1);
    dicom_put_number(shared, DCM_SpectrumIndex, 1);
    if (water > 0)
        dicom_put_number(shared, DCM_WaterAttenuationCoefficient, water);
    describe_detector(output, state);
    if (!spec->flats)
        return spec->darks
                   ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "%.800s would hold line integrals, which need the scan's flats",
                             output->path)
                   : TL_OK;
    TL_TRY(take_mean(spec->flats, &state->fields[0], error));
    return spec->darks ? take_mean(spec->darks, &state->fields[1], error) : TL_OK;
}

/* A ray that no photon passed counts as half of one. */
static void take_logarithms(const dicom_writing *state, float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const float dark = state->fields[1] ? state->fields[1][i] : 0;
        const float open = state->fields[0][i] - dark;
        values[i] = logf(open / (values[i] > dark ? values[i] - dark : fminf(0.5F, 1e-4F * open)));
    }
}

tl_status dicom_make_view(const io_output *output, int64_t index, float *values, uint16_t *pixels,
                          dicom_draft *draft, tl_error *error) {
    const dicom_writing *state = output->state;
    const dicom_pose *pose = &state->poses[index];
    const int64_t rows = output->spec.rows, columns = output->spec.columns;
    const int64_t sign = state->is_reversed ? -1 : 1;
    double extremes[2];
    if (state->fields[0])
        take_logarithms(state, values, rows * columns);
    TL_TRY(dicom_extremes(output, index, values, extremes, error));
    const double slope = fmax(extremes[1] - extremes[0], 1e-25) / UINT16_MAX;
    const float low = (float)extremes[0], gain = (float)(1 / slope);
    uint16_t *first = state->is_reversed ? pixels + rows * columns - 1 : pixels;
    for (int64_t column = 0; column < columns; column++)
        for (int64_t row = 0; row < rows; row++)
            first[sign * (column * rows + row)] =
                (uint16_t)((values[row * columns + column] - low) * gain + 0.5F);
    dicom_put_number(draft, DCM_RescaleSlope, slope);
    dicom_put_number(draft, DCM_RescaleIntercept, low);
    dicom_put_number(draft, DCM_DetectorFocalCenterAngularPosition, pose->angle_rad);
    dicom_put_number(draft, DCM_DetectorFocalCenterAxialPosition, pose->z_mm);
    for (int i = 0; i < 3; i++)
        dicom_put_number(draft, (dicom_key)(DCM_SourceAngularPositionShift + i), pose->shifts[i]);
    return TL_OK;
}
