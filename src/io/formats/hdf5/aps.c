/* Reading tomoscan's record of a scan: its planned angles, dropped frames and exposures. */
#include "io/formats/hdf5/aps.h"
#include "io/formats/hdf5/values.h"
#include "io/notes.h"
#include "io/text/words.h"
#include <inttypes.h>
#include <string.h>
#include <tomolith/ct.h>

#define ACQUISITION "/process/acquisition/"
#define ROTATION ACQUISITION "rotation/"
#define DETECTOR "/measurement/instrument/detector/"

/* The beamlines name a value differently. This gives the first name that the file has, or else the
 * last. */
#define EITHER(root, ...) first_present(root, (const char *[]){__VA_ARGS__, NULL})

static const char *first_present(hid_t root, const char *const *names) {
    while (names[1] && !hdf5_has(root, *names))
        names++;
    return *names;
}

/* NaN where it is absent or not above 0. */
static double seconds(hid_t root, const char *name) {
    char unit[HDF5_TEXT];
    double value;
    return !hdf5_scalar(root, name, &value) || value <= 0   ? NAN
           : strcmp(hdf5_unit(root, name, unit), "ms") == 0 ? value / 1000
                                                            : value;
}

/* The flats' time is stored also where it was not used, so a switch says whether it counts. */
static void read_exposure(hid_t root, io_file *file) {
    const char *name = EITHER(root, ACQUISITION "flat_fields/different_flat_exposure",
                              DETECTOR "different_flat_exposure");
    char *text = hdf5_text(root, name);
    double number;
    const bool differs = text ? io_has_word(text, "different yes true")
                              : hdf5_scalar(root, name, &number) && number == 1;
    free(text);
    if (!differs)
        return;
    const double views_s = seconds(root, DETECTOR "exposure_time");
    const double flats_s =
        seconds(root, EITHER(root, ACQUISITION "flat_fields/flat_exposure_time",
                             DETECTOR "exposure_time_flat", DETECTOR "brightfield_exposure_time"));
    if (!isnormal(flats_s / views_s)) {
        io_say(file->warnings,
               "the flats in %s have an exposure of their own, but it or that of the views is not "
               "stated; if the air is not 0, give --air-level",
               file->data->path);
    } else if (io_rounded(flats_s / views_s, 6) != 1) {
        file->flat_exposure = flats_s / views_s;
        io_note(file, "the flats in %s were exposed for %g s, and are scaled to the views' %g s",
                file->data->path, flats_s, views_s);
    }
}

void aps_read_levels(hid_t root, io_file *file) {
    const char *name =
        EITHER(root, ACQUISITION "dark_fields/dark_field_value", ACQUISITION "dark_fields/value");
    double level;
    if (!file->darks && hdf5_scalar(root, name, &level) && level > 0) {
        file->dark_level = level;
        io_note(file, "%s has no darks, and states a dark level of %g", file->data->path, level);
    }
    if (file->flats)
        read_exposure(root, file);
}

/* Each frame has the number of its trigger, and the name of the dataset that it went to. `steps`
 * gets the triggers from the first view to each, less those of flats and darks among the views.
 * False unless every view has a number, and those rise. */
static bool count_steps(hid_t root, int64_t views, double *steps) {
    int64_t frames, view = 0, others = 0;
    double *triggers = hdf5_numbers(root, "/defaults/NDArrayUniqueId", &frames);
    char *places = hdf5_text(root, "/defaults/HDF5FrameLocation"), *rest = places;
    double first = 0;
    bool rises = triggers != NULL;
    for (int64_t frame = 0; rises && rest && frame < frames; frame++) {
        if (strcmp(io_trim(strsep(&rest, ":")), "/exchange/data") != 0) {
            others += view > 0;
            continue;
        }
        first = view ? first : triggers[frame];
        const double step = triggers[frame] - first - (double)others;
        rises = view < views && isfinite(step) && (!view || step >= steps[view - 1] + 1);
        if (rises)
            steps[view++] = step;
    }
    free(triggers);
    free(places);
    return rises && view == views;
}

static bool read_angle(hid_t root, const char *name, io_file *file, double *angle_rad) {
    char unit[HDF5_TEXT];
    if (!hdf5_scalar(root, name, angle_rad))
        return false;
    const double stated = io_unit_rad(hdf5_unit(root, name, unit));
    if (*unit && !(stated > 0))
        io_note(file, "%s in %s has the unit '%s', which is taken as degrees", name,
                file->data->path, unit);
    *angle_rad *= stated > 0 ? stated : IO_DEGREE_RAD;
    return true;
}

/* The number of views that the scan was to have; infinite if the file does not say. */
static double count_planned(hid_t root, const io_trajectory *trajectory) {
    double planned;
    return trajectory->angles_rad                               ? (double)trajectory->angle_count
           : hdf5_scalar(root, ROTATION "num_angles", &planned) ? planned
                                                                : INFINITY;
}

tl_status aps_place_views(hid_t root, int64_t views, io_file *file, tl_error *error) {
    io_trajectory *trajectory = &file->scan.trajectory;
    const char *path = file->data->path;
    const double *theta = trajectory->angles_rad, planned = count_planned(root, trajectory);
    double start = 0, step = 0, *angles;
    file->growth.planned_views = planned > 0 && planned <= TL_CT_MAX_VIEWS ? (int64_t)planned : 0;
    if (theta ? planned <= (double)views
              : !read_angle(root, EITHER(root, ROTATION "rotation_start", ROTATION "start"), file,
                            &start) ||
                    !read_angle(root, EITHER(root, ROTATION "rotation_step", ROTATION "step"), file,
                                &step) ||
                    step == 0)
        return TL_OK;
    TL_TRY(TL_NEW(angles, views, "the angles", error));
    /* The stage fires one trigger more than there are planned angles. */
    const bool is_counted = planned > (double)views && count_steps(root, views, angles) &&
                            angles[views - 1] < planned + !theta;
    if (theta && !is_counted) {
        free(angles);
        return TL_OK;
    }
    const double dropped = is_counted ? angles[views - 1] + 1 - (double)views : 0;
    if (!theta)
        io_note(file,
                "%s has no theta; the angles start at %g degrees in steps of %g, from " ROTATION,
                path, start / IO_DEGREE_RAD, step / IO_DEGREE_RAD);
    file->growth.has_gaps = dropped > 0;
    if (dropped > 0)
        io_note(file, "%.0f frame(s) of %s were dropped; the views are placed by their triggers",
                dropped, path);
    else if (isfinite(planned) && planned != (double)views)
        io_note(file, "%s announces %.0f views and holds %" PRId64, path, planned, views);
    for (int64_t view = 0; view < views; view++) {
        const double steps = is_counted ? angles[view] : (double)view;
        angles[view] = theta ? theta[(int64_t)steps] : start + steps * step;
    }
    free(trajectory->angles_rad);
    trajectory->angles_rad = angles;
    trajectory->angle_count = views;
    return TL_OK;
}
