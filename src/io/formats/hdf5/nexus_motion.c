/* Reading the flips of the detector and the translations of the sample, along NeXus's axes or along
 * those that ESRF's files had before. */
#include "io/formats/hdf5/nexus_motion.h"
#include "io/formats/hdf5/nexus_layout.h"
#include "io/formats/hdf5/values.h"
#include "io/text/words.h"
#include <strings.h>

/* These move no pixel of the largest detectors by more than a third of its width. */
static const double UNSEEN_ROLL_DEG = 0.01, UNSEEN_TILT_DEG = 0.5;
static const double MOST_BESIDE_FLIP_DEG = 45;

/* Which of x, y and z lies across the beam, and which points up. */
typedef struct axes {
    int across, up;
} axes;

static axes axes_of(hid_t root, const char *entry) {
    char text[HDF5_TEXT];
    double version;
    if (!hdf5_number_attribute(root, entry, "version", 1, &version) &&
        !io_scan_number(hdf5_short_attribute(root, entry, "version", text), &version))
        version = INFINITY;
    const bool is_esrf = *hdf5_short_attribute(root, entry, "NeXus_Coordinate_System", text)
                             ? strcasecmp(text, "ESRF") == 0
                             : version < 2;
    return is_esrf ? (axes){1, 2} : (axes){0, 1};
}

typedef struct mirrors {
    bool rows, columns;
} mirrors;

typedef struct turning {
    axes frame;
    mirrors flips;
    io_file *file;
} turning;

/* Half a turn about one axis reverses the other two. NXtomo does not say where the first pixel
 * lies, so the sense of any other turn is open. */
static herr_t take_transformation(hid_t group, const char *name, const H5L_info_t *link,
                                  void *user) {
    (void)link;
    turning *state = user;
    char text[HDF5_TEXT];
    double angle, vector[3];
    if (strcasecmp(hdf5_short_attribute(group, name, "transformation_type", text), "rotation") !=
            0 ||
        !hdf5_scalar(group, name, &angle))
        return 0;
    const double unit_rad = io_unit_rad(hdf5_unit(group, name, text));
    const double degrees = remainder(unit_rad > 0 ? angle * unit_rad / IO_DEGREE_RAD : angle, 360);
    const bool is_along_axis = hdf5_number_attribute(group, name, "vector", 3, vector) &&
                               (vector[0] != 0) + (vector[1] != 0) + (vector[2] != 0) == 1;
    const bool is_tilt =
        is_along_axis && (vector[state->frame.across] != 0 || vector[state->frame.up] != 0);
    const bool flips = is_along_axis && fabs(degrees) > 180 - MOST_BESIDE_FLIP_DEG;
    state->flips.columns ^= flips && vector[state->frame.across] == 0;
    state->flips.rows ^= flips && vector[state->frame.up] == 0;
    if (!(fabs(fabs(degrees) - 180 * flips) < (is_tilt ? UNSEEN_TILT_DEG : UNSEEN_ROLL_DEG)) &&
        !*state->file->doubts[IO_DOUBT_LEAN])
        io_doubt(state->file, IO_DOUBT_LEAN,
                 "%.500s turns its detector by %g degrees (%.100s), and of such turns only flips "
                 "are applied; give --lean auto to find a slight turn about the beam, or --lean 0 "
                 "if the axis stands upright in the stored frames",
                 state->file->data->path, degrees, name);
    return 0;
}

static bool is_true(hid_t root, const char *entry, const char *member) {
    char name[PATH_MAX];
    double value;
    if (!nexus_member(root, entry, member, name))
        return false;
    char *text = hdf5_text(root, name);
    const bool is_set = text ? io_has_word(text, "true yes on") || *text == '1'
                             : hdf5_scalar(root, name, &value) && value != 0;
    free(text);
    return is_set;
}

static tl_status read_flips(hid_t root, const char *entry, axes frame, io_file *file,
                            tl_error *error) {
    char name[PATH_MAX];
    turning state = {frame, .file = file};
    if (nexus_member(root, entry, "instrument/detector/transformations", name)) {
        const hid_t group = H5Gopen2(root, name, H5P_DEFAULT);
        H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, take_transformation, &state);
        hdf5_release(group);
    }
    mirrors flips = state.flips;
    flips.columns |= is_true(root, entry, "instrument/detector/x_flipped");
    flips.rows |= is_true(root, entry, "instrument/detector/y_flipped");
    if (flips.rows || flips.columns)
        io_note(file, "the frames of %s are mirrored %s%s%s, as its detector was", file->data->path,
                flips.columns ? "left to right" : "", flips.rows && flips.columns ? " and " : "",
                flips.rows ? "top to bottom" : "");
    file->scan.is_mirrored = flips.columns;
    return flips.rows ? io_flip_rows(file, error) : TL_OK;
}

/* Fills in every second of `shifts` in mm, and says whether they differ. A stage has any origin, so
 * positions that do not pass 0 count from the middle of their range. */
static bool read_translation(hid_t root, const char *entry, int axis, double sign,
                             const io_file *file, double *shifts) {
    const io_stack *views = file->data;
    char member[32], name[PATH_MAX], unit[HDF5_TEXT];
    snprintf(member, sizeof member, "sample/%c_translation", "xyz"[axis]);
    int64_t count = 0;
    double *positions =
        nexus_member(root, entry, member, name) ? hdf5_numbers(root, name, &count) : NULL;
    const bool is_by_frame = count > views->places[views->frames - 1];
    const double unit_mm = *hdf5_unit(root, name, unit) ? io_unit_mm(unit) : 1;
    bool is_usable = positions && (is_by_frame || count == views->frames);
    double low = INFINITY, high = -INFINITY;
    for (int64_t view = 0; is_usable && view < views->frames; view++) {
        const double position = positions[is_by_frame ? views->places[view] : view];
        is_usable = isfinite(position);
        low = fmin(low, position);
        high = fmax(high, position);
    }
    const bool moves = high > low && is_usable && unit_mm > 0;
    const double origin = low <= 0 && high >= 0 ? 0 : (low + high) / 2;
    for (int64_t view = 0; moves && view < views->frames; view++)
        shifts[2 * view] =
            sign * unit_mm * (positions[is_by_frame ? views->places[view] : view] - origin);
    if (high > low && !moves)
        io_say(file->warnings,
               "%s in %s is not applied, as it has an unknown unit or a value that is no number",
               name, views->path);
    free(positions);
    return moves;
}

tl_status nexus_read_motion(hid_t root, const char *entry, io_file *file, tl_error *error) {
    const axes frame = axes_of(root, entry);
    double *shifts;
    TL_TRY(read_flips(root, entry, frame, file, error));
    TL_TRY(TL_NEW(shifts, 2 * file->data->frames, "the shifts", error));
    const bool moves_across =
        read_translation(root, entry, frame.across, file->scan.is_mirrored ? -1 : 1, file, shifts);
    if (read_translation(root, entry, frame.up, -1, file, shifts + 1) || moves_across)
        file->shifts = (io_shifts){shifts, .are_mm = true};
    else
        free(shifts);
    return TL_OK;
}
