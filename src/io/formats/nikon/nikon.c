/* Reading a Nikon (X-Tek) scan from its .xtekct file, its list of angles and its TIFFs. The signs
 * are those of CIL's reader: seen from the source, the first stored pixel is at the top right. */
#include "io/formats/common/scanner.h"
#include "io/paths.h"
#include "io/text/lists.h"
#include "io/text/table.h"
#include <inttypes.h>
#include <string.h>

enum { CTDATA_HEADER_LINES = 3, NEWTON_STEPS = 20 };
/* A turn of the detector that moves no sample by this many pixels is not worth resampling for. */
static const double VISIBLE_PIXELS = 0.5;

static tl_status read_geometry(const scanner_file *in, scanner_scan *scan, tl_error *error) {
    const scanner_key keys[] = {{"SrcToObject", NEEDS_POSITIVE, &scan->source_axis_mm},
                                {"SrcToDetector", NEEDS_POSITIVE, &scan->source_detector_mm},
                                {"DetectorPixelsX", NEEDS_COUNT, &scan->columns},
                                {"DetectorPixelsY", NEEDS_COUNT, &scan->rows},
                                {"DetectorPixelSizeX", NEEDS_POSITIVE, &scan->pitch_mm},
                                {"DetectorPixelSizeY", NEEDS_POSITIVE, &scan->row_pitch_mm},
                                {"Projections", NEEDS_COUNT, &scan->views},
                                {"AngularStep", NEEDS_NUMBER, &scan->step_deg},
                                {"InitialAngle", MAY_LACK, &scan->start_deg},
                                {"InputDigits", MAY_LACK, &scan->digits},
                                {"WhiteLevel", MAY_LACK, &scan->white_level}};
    const scanner_limit limits[] = {{"Units", "mm", "and only lengths in mm are read"},
                                    {"ObjectOffsetY", "0", "whose direction is not known"}};
    TL_TRY(scanner_read(in, keys, TL_COUNT(keys), error));
    /* Scanners write decimal commas, as in 49,930 mm, but 60,000 counts are hardly 60. */
    if (io_comma_is_ambiguous(scanner_text(in, "WhiteLevel")))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s: WhiteLevel is '%.20s'; write it without a comma", in->source->path,
                       scanner_text(in, "WhiteLevel"));
    scan->start_deg -= 180;
    return scanner_expect(in, limits, TL_COUNT(limits), error);
}

/* Where the object is moved aside, the ray through the axis meets the detector at a slant. */
static void aim_at_axis(scanner_scan *scan, double offset_mm, io_detector *detector) {
    const double slope = offset_mm / scan->source_detector_mm, half = scan->columns / 2;
    if (fabs(slope) * half * half * scan->pitch_mm / scan->source_detector_mm < VISIBLE_PIXELS)
        return;
    detector->yaw_deg = atan(slope) / IO_DEGREE_RAD;
    scan->source_axis_mm *= hypot(1, slope);
    scan->source_detector_mm *= hypot(1, slope);
}

/* Older files place the axis by its two ends on the detector, and newer ones by the object. */
static tl_status read_offsets(const scanner_file *in, scanner_scan *scan, tl_error *error) {
    double detector_x = 0, detector_y = 0, object_x = NAN, roll = NAN, tilt = 0, top = 0,
           bottom = 0;
    const scanner_key keys[] = {{"DetectorOffsetX", MAY_LACK, &detector_x},
                                {"DetectorOffsetY", MAY_LACK, &detector_y},
                                {"ObjectOffsetX", MAY_LACK, &object_x},
                                {"ObjectRoll", MAY_LACK, &roll},
                                {"ObjectTilt", MAY_LACK, &tilt},
                                {"CentreOfRotationTop", MAY_LACK, &top},
                                {"CentreOfRotationBottom", MAY_LACK, &bottom}};
    TL_TRY(scanner_read(in, keys, TL_COUNT(keys), error));
    io_scan *own = &in->file->scan;
    const double offset_mm = isnan(object_x)
                                 ? (top + bottom) / 2
                                 : object_x * scan->source_detector_mm / scan->source_axis_mm;
    scan->axis_offset_mm = offset_mm - detector_x;
    scan->center_row = (scan->rows - 1) / 2 + detector_y / scan->row_pitch_mm;
    scan->lean_deg =
        isnan(roll) ? atan2(bottom - top, scan->rows * scan->row_pitch_mm) / IO_DEGREE_RAD : roll;
    aim_at_axis(scan, offset_mm, &own->detector);
    own->trajectory.laminography_deg = tilt != 0 ? tilt : NAN;
    own->is_mirrored = own->has_signs = true;
    return TL_OK;
}

/* A line integral p becomes Scale (CoefX0 + CoefX1 p + ...). That is a polynomial without a
 * constant in p - root, and so the constant only changes the open beam's level. */
static tl_status read_hardening(const scanner_file *in, scanner_scan *scan, tl_error *error) {
    double terms[] = {0, 1, 0, 0, 0}, scale = 1, root = 0;
    const scanner_key keys[] = {{"CoefX0", MAY_LACK, &terms[0]}, {"CoefX1", MAY_LACK, &terms[1]},
                                {"CoefX2", MAY_LACK, &terms[2]}, {"CoefX3", MAY_LACK, &terms[3]},
                                {"CoefX4", MAY_LACK, &terms[4]}, {"Scale", MAY_LACK, &scale}};
    const int highest = TL_COUNT(terms) - 1;
    TL_TRY(scanner_read(in, keys, TL_COUNT(keys), error));
    for (int i = 0; i < NEWTON_STEPS && terms[0] != 0; i++) {
        const double step = -terms[0] / terms[1];
        for (int done = 0; done < highest; done++)
            for (int power = highest - 1; power >= done; power--)
                terms[power] += step * terms[power + 1];
        root += step;
    }
    const double at_one = scale * (terms[1] + terms[2] + terms[3] + terms[4]);
    if (!(fabs(terms[0]) < 1e-9 && fabs(root) < 10 && scale * terms[1] >= 0 && at_one > 0 &&
          at_one < 1e9))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s: Scale and CoefX0 to CoefX4 make no polynomial that rises through "
                       "0; correct them, or remove them and give --beam-hardening",
                       in->source->path);
    scan->white_level *= exp(-root);
    if (scale * terms[1] == 1 && terms[2] == 0 && terms[3] == 0 && terms[4] == 0)
        return TL_OK;
    for (int power = 1; power <= highest; power++)
        in->file->scan.hardening[power - 1] = io_rounded(scale * terms[power], 12);
    io_note(in->file, "the file corrects beam hardening by its CoefX keys and Scale; "
                      "--beam-hardening 1 turns that off");
    return TL_OK;
}

static void name_projections(const scanner_file *in, scanner_scan *scan) {
    char stem[NAME_MAX + 1];
    scanner_stem(in, stem);
    const char *const names[] = {scanner_text(in, "InputName"), scanner_text(in, "Name"), stem};
    const char *separator = scanner_text(in, "InputSeparator");
    for (int i = 0, used = 0; i < 2 * TL_COUNT(names); i++)
        if (*names[i % TL_COUNT(names)])
            io_append(scan->prefixes[used++], NAME_MAX + 1, "%s%s", names[i % TL_COUNT(names)],
                      i < TL_COUNT(names) ? separator : "_");
    scan->folders[0] = scanner_text(in, "InputFolderName");
    scan->folders[1] = "";
    scan->folders[2] = ".."; /* a reconstruction's folder has a copy of the file */
}

static tl_status read_ctdata(const char *path, io_file *file, tl_error *error) {
    tl_status status;
    io_table table = {0};
    TL_STEP(scanner_read_table(path, CTDATA_HEADER_LINES, &table, error));
    if (table.columns < 2)
        TL_STEP(TL_FAIL(error, TL_ERROR_DATA, "%.900s has no second column, for the angles", path));
    for (int64_t view = 0; view < table.rows; view++)
        table.values[view] = table.values[view * table.columns + 1] * M_PI / 180;
    file->scan.trajectory.angles_rad = table.values;
    file->scan.trajectory.angle_count = table.rows;
    table.values = NULL;
done:
    free(table.values);
    return status;
}

static bool find_angle_file(const scanner_file *in, char path[PATH_MAX]) {
    char stem[NAME_MAX + 1], name[PATH_MAX];
    scanner_stem(in, stem);
    const char *const starts[] = {stem, scanner_text(in, "Name"), ""};
    for (int i = 0; i < 2 * TL_COUNT(starts); i++) {
        snprintf(name, sizeof name, "%s%s", starts[i / 2], i % 2 ? "_ctdata.txt" : ".ang");
        if (scanner_locate(in, name, path))
            return true;
    }
    return false;
}

/* The list may count from 0 or from InitialAngle, so it is shifted to the stated start. */
static tl_status read_angles(const scanner_file *in, const scanner_scan *scan, tl_error *error) {
    io_file *file = in->file;
    char path[PATH_MAX];
    if (in->source->hints.has_angles || !find_angle_file(in, path))
        return TL_OK;
    if (strcasecmp(scanner_text(in, "CTPro::AngleFile_Use"), "False") == 0) {
        io_note(file, "passed over %s, as AngleFile_Use is False", path);
        return TL_OK;
    }
    TL_TRY(io_has_extension(path, ".ang")
               ? io_read_text_angles(path, &file->scan.trajectory.angles_rad,
                                     &file->scan.trajectory.angle_count, error)
               : read_ctdata(path, file, error));
    if (file->scan.trajectory.angle_count != (int64_t)scan->views &&
        file->scan.trajectory.angle_count != (int64_t)scan->views + 1)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has %" PRId64 " angles for %.0f projections; complete it, move it "
                       "away or give --angles",
                       path, file->scan.trajectory.angle_count, scan->views);
    const double shift = scan->start_deg * M_PI / 180 - file->scan.trajectory.angles_rad[0];
    for (int64_t view = 0; view < file->scan.trajectory.angle_count; view++)
        file->scan.trajectory.angles_rad[view] += shift;
    io_note(file, "the angles are those of %s", path);
    return TL_OK;
}

static void warn_of_values(const scanner_file *in) {
    static const char *const keys[][2] = {{"Scattering", "0"}, {"BeamHardeningLUTFile", ""}};
    for (int i = 0; i < TL_COUNT(keys); i++)
        if (scanner_differs(in, keys[i][0], keys[i][1]))
            io_say(in->file->warnings,
                   "not applied: %s=%.80s; the values will differ from the vendor's", keys[i][0],
                   scanner_text(in, keys[i][0]));
}

static tl_status interpret(scanner_file *in, tl_error *error) {
    scanner_scan scan = {0};
    io_file *file = in->file;
    TL_TRY(read_geometry(in, &scan, error));
    TL_TRY(read_offsets(in, &scan, error));
    TL_TRY(read_hardening(in, &scan, error));
    name_projections(in, &scan);
    TL_TRY(read_angles(in, &scan, error));
    warn_of_values(in);
    TL_TRY(scanner_take_scan(in, &scan, error));
    if (file->lacks_data || fabs(file->scan.trajectory.laminography_deg) > IO_SLIGHT_SLANT_DEG)
        scanner_fix_axis(file);
    return TL_OK;
}

static tl_status open_nikon(const io_source *source, io_file *file, tl_error *error) {
    return scanner_open(source, file, "XTekCT", interpret, error);
}

static bool is_companion(const char *name) {
    return io_has_extension(name, ".ang") || io_has_word(name, "ctdata xtekct");
}

static bool recognizes(const io_source *source) {
    return io_has_extension(source->path, ".xtekct");
}

const io_format io_nikon_format = {
    .name = "Nikon .xtekct file",
    .extensions = {".xtekct"},
    .recognizes = recognizes,
    .open = open_nikon,
    .list_files = scanner_list_files,
    .is_companion = is_companion,
    .is_parameter_file = true,
};
