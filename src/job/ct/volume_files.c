/* Choosing the slices, and describing the files, of a reconstructed volume. */
#include "job/ct/volume_files.h"
#include "core/error.h"
#include "io/metadata.h"
#include "job/ct/volume_values.h"

tl_status volume_resolve_slices(const setup *made, job *work, tl_error *error) {
    return resolve_range(&work->settings.slices, made->grid.slices, "--slices",
                         made->geometry.beam == TL_BEAM_CONE ? "slices (see --slice-count)"
                         : setup_averages_rows(made)         ? "slices (see --slice-spacing)"
                         : made->bin_rows > 1                ? "binned rows"
                                                             : "rows",
                         error);
}

/* Hounsfield units are taken to fit in i16 without a trial. The review widens the range if not. */
static void choose_clinical_values(const scan *input, const setup *made, settings *set) {
    const double water = io_units_of(input->file->metadata).water_per_mm;
    if (water > 0 && made->has_pitch)
        STATE(set, hounsfield, water);
    DEFAULT_TO(set, output_type, STORED_I16);
    if (IS_SET(set, hounsfield) && !IS_SET(set, range) && volume_type(set) == TL_I16)
        SETTLE(set, range, ORIGIN_FOUND, two_numbers(INT16_MIN, INT16_MAX));
}

tl_status volume_choose_slices(const scan *input, const setup *made, job *work, tl_error *error) {
    index_range *slices = &work->settings.slices;
    const bool is_picture = io_traits_of(work->settings.output).is_picture;
    if (io_traits_of(work->settings.output).is_clinical)
        choose_clinical_values(input, made, &work->settings);
    TL_TRY(volume_check_values(&work->settings, is_picture, error));
    if (IS_SET(&work->settings, preview_planes) && !work->settings.preview)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--preview-planes needs --preview FILE.png");
    if (is_picture && work->settings.preview_planes == PREVIEW_THREE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--preview-planes 3 needs the volume, and a picture is one slice; give -o "
                       "another format");
    TL_TRY(volume_resolve_slices(made, work, error));
    if (is_picture) {
        slices->first += (slices->end - slices->first) / 2;
        slices->end = slices->first + 1;
    }
    return TL_OK;
}

int64_t volume_file_bytes(const settings *set, const tl_ct_grid *grid) {
    const int64_t slice = 4 * tl_grid_area(grid);
    const int64_t sections = 4 * (set->slices.end - set->slices.first) * (grid->size + grid->lines);
    return (set->preview ? 3 * slice : 0) +
           (set->preview_planes == PREVIEW_THREE ? 3 * sections : 0) +
           io_output_bytes(set->output, set->slices.end - set->slices.first, grid->lines,
                           grid->size);
}

/* Of the slices that are written. Without a pitch, a voxel is 1. */
static json_t *middle_of(const setup *made, const index_range *slices) {
    const double unit = made->has_pitch ? 1 : made->grid.voxel_mm;
    tl_ct_grid grid = made->grid;
    if (grid.slice_spacing_mm == 0)
        grid.slice_spacing_mm =
            made->has_pitch ? tl_slice_spacing_mm(&made->geometry, &grid) : unit;
    tl_grid_take_slices(&grid, slices->first, slices->end - slices->first);
    return json_pack("[fff]", grid.center_x_mm / unit, grid.center_y_mm / unit,
                     grid.center_z_mm / unit);
}

/* What a clinical scan says about its volume. No slice is thinner than a row at the axis. */
static void carry_over(const json_t *stated, const setup *made, const settings *set,
                       json_t *metadata) {
    const double row_mm = made->geometry.row_pitch_mm / tl_ct_magnification(&made->geometry);
    const double water = io_units_of(stated).water_per_mm;
    if (water > 0)
        json_object_set_new(metadata, IO_WATER_KEY, json_real(water));
    io_carry_patient(metadata, stated);
    if (IS_SET(set, slice_thickness))
        json_object_set_new(metadata, IO_THICKNESS_KEY,
                            json_real(fmax(set->slice_thickness, row_mm)));
    io_place_in_patient(metadata, stated);
}

io_output_spec volume_spec(const scan *input, const setup *made, const job *work) {
    const settings *set = &work->settings;
    json_t *metadata = job_metadata(work, "volume");
    io_output_spec spec = {.type = volume_type(set),
                           .ndim = made->grid.slices > 1 ? 3 : input->file->data->ndim,
                           .frames = set->slices.end - set->slices.first,
                           .rows = made->grid.lines,
                           .columns = made->grid.size,
                           .metadata = metadata,
                           .has_air = true,
                           .air = volume_air(set)};
    setup_spacing(made, spec.spacing_mm);
    json_object_set_new(metadata, IO_MIDDLE_KEY, middle_of(made, &set->slices));
    carry_over(input->file->metadata, made, set, metadata);
    if (spec.type != TL_F32)
        volume_record_range(work, metadata);
    return spec;
}
