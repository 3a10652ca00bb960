/* A series of images as a volume: its slices sorted by position, its grid and its units. */
#include "io/formats/dicom/patient.h"
#include "io/formats/dicom/series.h"
#include "io/placement.h"
#include <math.h>

/* Positions are printed with few digits, so a slice may miss its place by this share of a step. */
static const double MOST_MISS = 0.02, LEAST_MISS_MM = 0.011;

static double dot(const double one[3], const double other[3]) {
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
}

static tl_status expect_same_plane(const dicom_series *series, const dicom_member *member,
                                   tl_error *error) {
    const dicom_member *first = series->members;
    bool is_turned = member->image.has_position != first->image.has_position, is_scaled = false;
    for (int i = 0; i < 6; i++)
        is_turned |= fabsf(member->image.orientation[i] - first->image.orientation[i]) > 1e-4F;
    for (int i = 0; i < 2; i++)
        is_scaled |= fabsf(member->image.spacing_mm[i] - first->image.spacing_mm[i]) >
                     1e-4F * first->image.spacing_mm[i];
    if (!is_turned && !is_scaled)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.400s%.250s has another %s than %.250s, so they make no volume; remove what "
                   "does not belong",
                   series->listing.folder, member->frame.name,
                   is_turned ? "orientation" : "pixel spacing", first->frame.name);
}

static double distance(const dicom_member *one, const dicom_member *other) {
    const double *a = one->image.position, *b = other->image.position;
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

/* The message names the step that differs most from the mean. */
static tl_status expect_even_steps(const dicom_series *series, const double step[3],
                                   tl_error *error) {
    const dicom_member *members = series->members, *odd = members + 1;
    const double length = sqrt(dot(step, step));
    double miss = 0;
    for (int64_t i = 1; i < series->count; i++) {
        const dicom_member *member = &members[i];
        if (fabs(member->order - member[-1].order) <= 1e-3 * length)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.400s%.250s lies in the same plane as %.250s; remove the copy, or "
                           "put each phase in a folder of its own",
                           series->listing.folder, member->frame.name, member[-1].frame.name);
        for (int axis = 0; axis < 3; axis++)
            miss = fmax(miss, fabs(member->image.position[axis] - members->image.position[axis] -
                                   (double)i * step[axis]));
        if (fabs(distance(member, member - 1) - length) >= fabs(distance(odd, odd - 1) - length))
            odd = member;
    }
    if (miss <= fmax(MOST_MISS * length, fmin(LEAST_MISS_MM, 0.2 * length)))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "the slices in %.300s are unevenly spaced: %.250s is %.4g mm from %.250s, and "
                   "the mean step is %.4g mm; add the slices that are missing, or put an even part "
                   "in a folder of its own",
                   series->listing.folder, odd->frame.name, distance(odd, odd - 1),
                   odd[-1].frame.name, length);
}

/* Slices rise along the normal, which makes the array right-handed. Those of Tomolith's own series
 * stay in the order of the array that was written. */
static void sort_slices(dicom_series *series, const double normal[3], bool keeps_order) {
    const dicom_member *first = series->members, *last = first + series->count - 1;
    const bool falls = dot(last->image.position, normal) < dot(first->image.position, normal);
    for (int64_t i = 0; i < series->count; i++)
        series->members[i].order =
            (keeps_order && falls ? -1 : 1) * dot(series->members[i].image.position, normal);
    dicom_series_sort(series);
}

static tl_status find_grid(dicom_series *series, io_file *file, io_grid *grid, tl_error *error) {
    const dicom_member *first = series->members, *last = first + series->count - 1;
    double cosines[6], normal[3], step[3];
    const double *across = cosines, *down = cosines + 3;
    TL_TRY(dicom_expect_numbers(&series->header, series->path.text, DCM_ImageOrientationPatient, 6,
                                cosines, error));
    memcpy(grid->axes, cosines, sizeof cosines);
    if (fabs(dot(across, across) - 1) + fabs(dot(down, down) - 1) + fabs(dot(across, down)) > 0.01)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the ImageOrientationPatient of %.800s is not two unit vectors at a right "
                       "angle" IO_COPY_AGAIN,
                       series->path.text);
    for (int i = 0; i < 3; i++)
        normal[i] =
            across[(i + 1) % 3] * down[(i + 2) % 3] - across[(i + 2) % 3] * down[(i + 1) % 3];
    sort_slices(series, normal, json_object_get(file->metadata, "version") != NULL);
    const double thickness = dicom_number_or(&series->header, DCM_SliceThickness, 0);
    for (int i = 0; i < 3; i++) {
        grid->origin[i] = first->image.position[i];
        step[i] = last > first
                      ? (last->image.position[i] - grid->origin[i]) / (double)(last - first)
                      : normal[i] * (thickness > 0 ? thickness : 1);
    }
    TL_TRY(expect_even_steps(series, step, error));
    grid->spacing[2] = io_rounded(sqrt(dot(step, step)), 9);
    for (int i = 0; i < 3; i++)
        grid->axes[2][i] = step[i] / sqrt(dot(step, step));
    file->spacing_mm[0] = last > first || thickness > 0 ? grid->spacing[2] : 0;
    if (io_shear_deg(grid) > 0)
        io_note(file,
                "the slices in %s step at %.3g degrees to their normal, as from a tilted gantry; "
                "they are read as they are stored, and the volume's axes keep the shear",
                series->listing.folder, io_shear_deg(grid));
    return TL_OK;
}

/* The values come scaled, and the header has the last word on their units. */
static void state_units(const dicom_header *header, json_t *metadata) {
    json_object_del(metadata, IO_SLOPE_KEY);
    json_object_del(metadata, IO_INTERCEPT_KEY);
    json_object_set_new(metadata, "content", json_string("volume"));
    json_object_set_new(metadata, IO_HOUNSFIELD_KEY,
                        json_boolean(dicom_has(header, DCM_RescaleType)
                                         ? dicom_text_is(header, DCM_RescaleType, "HU")
                                         : dicom_text_is(header, DCM_Modality, "CT")));
    const double thickness = dicom_number_or(header, DCM_SliceThickness, 0);
    if (thickness > 0)
        json_object_set_new(metadata, IO_THICKNESS_KEY, json_real(thickness));
}

tl_status dicom_open_images(const io_source *source, dicom_series *series, io_file *file,
                            tl_error *error) {
    const dicom_header *header = &series->header;
    const bool has_position = series->members->image.has_position;
    io_grid grid = {.spacing = {1, 1, 1}};
    double mm[2];
    for (int64_t i = 1; i < series->count; i++)
        TL_TRY(expect_same_plane(series, &series->members[i], error));
    dicom_take_metadata(header, series->path.text, file);
    state_units(header, file->metadata);
    if (dicom_has(header, DCM_Modality))
        json_object_set_new(file->metadata, IO_MODALITY_KEY,
                            json_string(dicom_text(header, DCM_Modality).text));
    if (dicom_numbers(header, DCM_PixelSpacing, 2, mm) && mm[0] > 0 && mm[1] > 0)
        for (int i = 0; i < 2; i++)
            file->spacing_mm[1 + i] = grid.spacing[1 - i] = mm[i];
    if (has_position)
        TL_TRY(find_grid(series, file, &grid, error));
    else if (series->count > 1)
        io_note(file, "the images in %s have no positions, so they are sorted by InstanceNumber",
                source->path);
    TL_TRY(dicom_stack(source, series, (dicom_layout){0}, &file->data, error));
    grid.extents[0] = file->data->columns;
    grid.extents[1] = file->data->rows;
    grid.extents[2] = file->data->frames;
    io_turn_grid(&grid);
    if (has_position)
        io_state_grid(file, &grid);
    /* Where the size of a voxel was unknown, 1 mm was written in its place. */
    if (json_is_true(json_object_get(file->metadata, IO_LACKS_SPACING_KEY)))
        memset(file->spacing_mm, 0, sizeof file->spacing_mm);
    json_object_del(file->metadata, IO_LACKS_SPACING_KEY);
    return TL_OK;
}
