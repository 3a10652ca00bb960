/* Reading a scan in the Data Exchange layout of HDF5: projections, flats, darks, angles, pitch. */
#include "io/formats/hdf5/dxchange.h"
#include "io/formats/common/angle_unit.h"
#include "io/formats/common/fields.h"
#include "io/formats/hdf5/aps.h"
#include "io/formats/hdf5/contents.h"
#include "io/formats/hdf5/monitor.h"
#include "io/formats/hdf5/nexus_units.h"
#include "io/formats/hdf5/stack.h"
#include "io/formats/hdf5/values.h"
#include "io/text/words.h"
#include <math.h>
#include <string.h>

#define INSTRUMENT "/measurement/instrument/"

/* Sets `*rows_first` where the dataset's axes attribute, such as "y:theta:x", gives an order. */
static tl_status read_axes(hid_t root, const char *path, const char *name, bool *rows_first,
                           tl_error *error) {
    char text[HDF5_TEXT], axes[3][HDF5_TEXT];
    hdf5_short_attribute(root, name, "axes", text);
    if (sscanf(text, "%255[^:, ]%*[:, ]%255[^:, ]%*[:, ]%255s", axes[0], axes[1], axes[2]) != 3)
        return TL_OK;
    if (io_has_word(axes[2], "theta y"))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s: %s has the axes %s; save it as theta:y:x or y:theta:x", path, name,
                       text);
    *rows_first = io_has_word(axes[1], "theta");
    return TL_OK;
}

/* Leaves `*stack` NULL where the dataset is absent, or a placeholder. */
static tl_status open_unless_blank(hid_t root, hdf5_request request, io_file *file,
                                   io_stack **stack, tl_error *error) {
    if (!hdf5_has(root, request.name))
        return TL_OK;
    bool has_values = false;
    request.optional = true;
    TL_TRY(hdf5_open_stack(root, file->data->path, request, file, stack, error));
    if (*stack)
        TL_TRY(io_find_nonzero(*stack, io_span(0, (*stack)->frames), &has_values, error));
    if (!has_values) {
        io_stack_close(stack);
        io_note(file, "%s in %s is empty or all zero, and is taken as absent", request.name,
                file->data->path);
    }
    return TL_OK;
}

/* Flats and darks without an axes attribute are taken to be in the data's order, unless their shape
 * rules that out. */
static tl_status open_references(hid_t root, const char *name, bool sinograms, io_file *file,
                                 io_stack **stack, tl_error *error) {
    hdf5_request request = {.name = name};
    const hid_t dataset = H5Oopen(root, name, H5P_DEFAULT);
    tl_type type;
    int ndim;
    int64_t shape[H5S_MAX_RANK];
    if (sinograms && hdf5_describe(dataset, &type, &ndim, shape) && ndim == 3)
        request.rows_first = shape[0] == file->data->frames;
    hdf5_release(dataset);
    TL_TRY(read_axes(root, file->data->path, name, &request.rows_first, error));
    return open_unless_blank(root, request, file, stack, error);
}

/* Some beamlines have names of their own, such as data_white_pre or data_flat. */
static tl_status find_other_references(hid_t root, const io_source *source, io_file *file,
                                       tl_error *error) {
    hdf5_contents found = {0};
    tl_status status = hdf5_list(root, source->path, &found, error);
    if (status == TL_OK)
        status = io_take_fields(&found.catalog, DXCHANGE_DATA, source, file, error);
    io_catalog_free(&found.catalog);
    return status;
}

static tl_status read_angles(hid_t root, const char *asked, int64_t views, io_file *file,
                             tl_error *error) {
    tl_status status;
    io_stack *theta = NULL;
    char unit[HDF5_TEXT];
    const hdf5_request request = {.name = asked ? asked : DXCHANGE_ANGLES};
    TL_STEP(open_unless_blank(root, request, file, &theta, error));
    if (theta) {
        TL_STEP(io_load_angles(theta, 1, file, error));
        io_convert_angles(theta->path, request.name, hdf5_unit(root, request.name, unit), false,
                          file);
    }
    status = aps_place_views(root, views, file, error);
done:
    io_stack_close(&theta);
    return status;
}

typedef tl_status table_loader(io_stack *table, io_file *file, tl_error *error);

static tl_status read_table(hid_t root, const char *name, table_loader *load, io_file *file,
                            tl_error *error) {
    tl_status status;
    io_stack *table = NULL;
    TL_STEP(open_unless_blank(root, (hdf5_request){.name = name}, file, &table, error));
    if (table)
        status = load(table, file, error);
done:
    io_stack_close(&table);
    return status;
}

static tl_status read_orbit(hid_t root, io_file *file, tl_error *error) {
    TL_TRY(read_table(root, DXCHANGE_HEIGHTS, io_load_heights, file, error));
    TL_TRY(read_table(root, DXCHANGE_SPOT_SHIFTS, io_load_spot_shifts, file, error));
    return read_table(root, DXCHANGE_VECTORS, io_load_view_vectors, file, error);
}

/* The camera's pitch is the pixel size at the sample only if there are no optics and no binning. */
static bool camera_pitch_applies(hid_t root) {
    static const char *const factors[] = {
        INSTRUMENT "detector/binning_x", INSTRUMENT "detector/x_binning",
        INSTRUMENT "detector/binning_y", INSTRUMENT "detector/y_binning"};
    double factor;
    for (int i = 0; i < TL_COUNT(factors); i++)
        if (hdf5_scalar(root, factors[i], &factor) && factor != 1)
            return false;
    return !hdf5_has(root, INSTRUMENT "objective") &&
           !hdf5_has(root, INSTRUMENT "detection_system");
}

static void read_pixel_size(hid_t root, io_file *file) {
    static const struct {
        const char *across, *down;
        bool is_camera_pitch;
    } places[] = {{INSTRUMENT "detector/actual_pixel_size_x",
                   INSTRUMENT "detector/actual_pixel_size_y", false},
                  {INSTRUMENT "detector/x_actual_pixel_size",
                   INSTRUMENT "detector/y_actual_pixel_size", false},
                  {INSTRUMENT "detection_system/objective/resolution", NULL, false},
                  {INSTRUMENT "objective/resolution", NULL, false},
                  {INSTRUMENT "detector/pixel_size_x", INSTRUMENT "detector/pixel_size_y", true},
                  {INSTRUMENT "detector/x_pixel_size", INSTRUMENT "detector/y_pixel_size", true},
                  {INSTRUMENT "detector/pixel_size", NULL, true}};
    const char *doubtful = NULL;
    for (int i = 0; i < TL_COUNT(places); i++) {
        if (!hdf5_has(root, places[i].across))
            continue;
        const double across_mm = hdf5_length_mm(root, places[i].across);
        if (across_mm == 0 || (places[i].is_camera_pitch && !camera_pitch_applies(root))) {
            doubtful = places[i].across;
            continue;
        }
        const double down_mm = places[i].down ? hdf5_length_mm(root, places[i].down) : 0;
        io_state_pixel(file, across_mm, down_mm);
        return;
    }
    if (doubtful)
        io_note(file, "%s in %s is not used, as its unit or magnification is unknown; give --pixel",
                doubtful, file->data->path);
}

tl_status dxchange_open(hid_t root, const io_source *source, io_file *file, tl_error *error) {
    bool sinograms = false;
    file->format = "DXchange HDF5";
    file->scan.is_scan = file->scan.includes_end_view = true;
    const hdf5_request request = {.name = DXCHANGE_DATA,
                                  .takes_complex = source->hints.takes_complex,
                                  .takes_entries = source->hints.takes_entries};
    TL_TRY(hdf5_open_stack(root, source->path, request, file, &file->data, error));
    if (file->data->ndim == 3 && !file->data->entry_frames)
        TL_TRY(read_axes(root, source->path, DXCHANGE_DATA, &sinograms, error));
    if (sinograms)
        file->scan.layout = IO_LAYOUT_SINOGRAMS;
    TL_TRY(open_references(root, DXCHANGE_FLATS, sinograms, file, &file->flats, error));
    TL_TRY(open_references(root, DXCHANGE_DARKS, sinograms, file, &file->darks, error));
    if (!sinograms && !hdf5_has(root, DXCHANGE_FLATS))
        TL_TRY(find_other_references(root, source, file, error));
    aps_read_levels(root, file);
    read_pixel_size(root, file);
    hdf5_read_beam(root, "/measurement/instrument", (const char *[]){"monochromator/energy", NULL},
                   (const char *[]){"sample/detector_distance",
                                    "sample_motor_stack/detector_distance", "detector/distance",
                                    "camera_motor_stack/setup/camera_distance", NULL},
                   file);
    TL_TRY(read_orbit(root, file, error));
    const bool views_are_rows = sinograms || file->data->ndim < 3;
    const int64_t views = views_are_rows             ? file->data->rows
                          : file->data->entry_frames ? file->data->entry_frames
                                                     : file->data->frames;
    TL_TRY(
        hdf5_read_monitor(root, INSTRUMENT "source/beam_intensity_incident", views, file, error));
    TL_TRY(hdf5_read_monitor(root, INSTRUMENT "source/current", views, file, error));
    return read_angles(root, source->hints.angle_dataset, views, file, error);
}
