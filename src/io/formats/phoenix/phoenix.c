/* Reading a phoenix (GE, Waygate) scan from its .pca file and its TIFFs. */
#include "io/formats/common/scanner.h"
#include "io/paths.h"
#include <dirent.h>
#include <string.h>

enum { DIGITS = 5 };
static const double VOXEL_ROUNDING = 1e-4;

/* The voxel allows for every kind of binning, but has few digits. So a whole number of the
 * detector's pixels is used where that agrees with it. */
static double pitch_of(const scanner_scan *scan, double voxel_mm, double pixel_mm) {
    const double pitch_mm = voxel_mm * scan->source_detector_mm / scan->source_axis_mm;
    const double whole_mm = round(pitch_mm / pixel_mm) * pixel_mm;
    return fabs(whole_mm / pitch_mm - 1) < VOXEL_ROUNDING ? whole_mm : pitch_mm;
}

/* The central ray meets the middle of the detector, of which the images may be a window. */
static double center_row_of(const scanner_file *in, double rows) {
    const double top = scanner_number(in, "Image::Top", NAN);
    const double all = scanner_number(in, "Detector::NrPixelsY", NAN);
    const double bottom = scanner_number(in, "Image::Bottom", NAN);
    return bottom - top + 1 == rows && bottom < all ? (all - 1) / 2 - top : NAN;
}

static tl_status read_geometry(const scanner_file *in, scanner_scan *scan, tl_error *error) {
    double voxel_mm, row_voxel_mm = 0, pixel_mm = NAN, sector_deg;
    const scanner_key keys[] = {{"FOD", NEEDS_POSITIVE, &scan->source_axis_mm},
                                {"FDD", NEEDS_POSITIVE, &scan->source_detector_mm},
                                {"VoxelSizeX", NEEDS_POSITIVE, &voxel_mm},
                                {"VoxelSizeY", MAY_LACK, &row_voxel_mm},
                                {"DetectorRot", MAY_LACK, &scan->lean_deg},
                                {"Detector::PixelsizeX", MAY_LACK, &pixel_mm},
                                {"Image::DimX", NEEDS_COUNT, &scan->columns},
                                {"Image::DimY", NEEDS_COUNT, &scan->rows},
                                {"Image::FreeRay", MAY_LACK, &scan->white_level},
                                {"CT::NumberImages", NEEDS_COUNT, &scan->views},
                                {"CT::RotationSector", NEEDS_NUMBER, &sector_deg}};
    TL_TRY(scanner_read(in, keys, TL_COUNT(keys), error));
    if (io_comma_is_ambiguous(scanner_text(in, "Image::FreeRay")))
        scan->white_level = 0;
    scan->pitch_mm = pitch_of(scan, voxel_mm, pixel_mm);
    scan->row_pitch_mm = pitch_of(scan, row_voxel_mm > 0 ? row_voxel_mm : voxel_mm, pixel_mm);
    scan->center_row = center_row_of(in, scan->rows);
    scan->step_deg = sector_deg / scan->views;
    return TL_OK;
}

/* The file does not name its projections. So if it was renamed, and is the only one in its folder,
 * they are the one series there that has a file for the last view. */
static void find_other_prefix(const scanner_file *in, double views, char prefix[NAME_MAX + 1]) {
    char path[PATH_MAX], ending[32];
    const int length = snprintf(ending, sizeof ending, "%0*.0f.tif", DIGITS, views);
    DIR *folder = scanner_locate(in, "", path) ? opendir(path) : NULL;
    int files = 0, series = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        files += *name != '.' && io_has_extension(name, ".pca");
        if (*name != '.' && io_has_extension(name, ending) && !series++)
            snprintf(prefix, NAME_MAX + 1, "%.*s", (int)strlen(name) - length, name);
    }
    if (folder)
        closedir(folder);
    if (files != 1 || series != 1)
        *prefix = 0;
}

static tl_status name_projections(const scanner_file *in, scanner_scan *scan, tl_error *error) {
    char folder[PATH_MAX];
    json_t *names = json_array(), *numbers = json_array();
    scanner_stem(in, scan->prefixes[0]);
    scanner_stem(in, scan->prefixes[1]);
    io_append(scan->prefixes[1], NAME_MAX + 1, "_");
    const tl_status status = scanner_find_projections(in, scan, folder, names, numbers, error);
    if (!json_array_size(names))
        find_other_prefix(in, scan->views, scan->prefixes[2]);
    json_decref(names);
    json_decref(numbers);
    return status;
}

static tl_status interpret(scanner_file *in, tl_error *error) {
    static const scanner_limit limits[] = {
        {"Helixscan::Active", "0", "under [Helixscan], and the file is read only for a circle"},
        {"Trajectory::Active", "0", "under [Trajectory], and the file is read only for a circle"},
        {"CT::NoRotation", "0", "so the object did not turn"},
        {"Tilt", "0", "whose meaning is not known"},
        {"Image::Rotation", "0", "so it is not known which way up the images are"}};
    scanner_scan scan = {.folders = {""}, .digits = DIGITS};
    TL_TRY(read_geometry(in, &scan, error));
    TL_TRY(scanner_expect(in, limits, TL_COUNT(limits), error));
    TL_TRY(name_projections(in, &scan, error));
    if (scanner_differs(in, "Multiscan::Active", "0"))
        io_note(in->file,
                "this is one scan of a multiscan, which has %.20s of them %.20s mm apart; "
                "reconstruct each from its own .pca",
                scanner_text(in, "Multiscan::NrScans"), scanner_text(in, "Multiscan::Dist"));
    return scanner_take_scan(in, &scan, error);
}

static tl_status open_phoenix(const io_source *source, io_file *file, tl_error *error) {
    return scanner_open(source, file, "Geometry", interpret, error);
}

static bool recognizes(const io_source *source) {
    return io_has_extension(source->path, ".pca");
}

const io_format io_phoenix_format = {
    .name = "phoenix .pca file",
    .extensions = {".pca"},
    .recognizes = recognizes,
    .open = open_phoenix,
    .list_files = scanner_list_files,
    .is_parameter_file = true,
};
