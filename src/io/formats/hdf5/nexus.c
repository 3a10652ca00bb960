/* Sorting the frames of a NeXus scan into projections, flats and darks by their image keys. */
#include "io/formats/hdf5/nexus.h"
#include "io/formats/common/angle_unit.h"
#include "io/formats/hdf5/monitor.h"
#include "io/formats/hdf5/nexus_motion.h"
#include "io/formats/hdf5/nexus_units.h"
#include "io/formats/hdf5/stack.h"
#include "io/formats/hdf5/values.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ALIGNMENT = -1, PROJECTION, FLAT, DARK, INVALID };

typedef struct frame_lists {
    nexus_list keys, angles;
    int64_t used; /* the frames before this one were recorded in full */
} frame_lists;

static int64_t count_keys(const frame_lists *lists, int64_t end, int key) {
    int64_t count = 0;
    for (int64_t frame = 0; frame < end; frame++)
        count += lists->keys.values[frame] == key;
    return count;
}

/* NaN is what a stopped scan leaves in a list of floats. */
static tl_status check_keys(const char *path, const char *name, nexus_list *keys, tl_error *error) {
    for (int64_t frame = 0; frame < keys->count; frame++) {
        const double stored = keys->values[frame], key = isnan(stored) ? INVALID : round(stored);
        if (key < ALIGNMENT || key > INVALID || fabs(stored - key) > 1e-3)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s: %.300s marks frame %" PRId64 " with %g, which is not 0 "
                           "(projection), 1 (flat), 2 (dark) or 3 (invalid); see --key-dataset",
                           path, name, frame, stored);
        keys->values[frame] = key;
    }
    return TL_OK;
}

/* ESRF's image_key_control, beside the keys, tells alignment views from projections. */
static tl_status load_keys(hid_t root, const char *path, const char *name, io_file *file,
                           nexus_list *keys, tl_error *error) {
    char control_name[PATH_MAX] = "";
    nexus_list control = {0};
    TL_TRY(nexus_load(root, path, name, file, keys, error));
    TL_TRY(check_keys(path, name, keys, error));
    io_append(control_name, sizeof control_name, "%s_control", name);
    if (!hdf5_has(root, control_name))
        return TL_OK;
    const tl_status status = nexus_load(root, path, control_name, file, &control, error);
    for (int64_t frame = 0; status == TL_OK && frame < tl_min(control.count, keys->count); frame++)
        if (control.values[frame] == ALIGNMENT)
            keys->values[frame] = ALIGNMENT;
    free(control.values);
    return status;
}

/* Some files list angles for the projections alone; this makes them one a frame. */
static tl_status spread_angles(frame_lists *lists, int64_t frames, tl_error *error) {
    const nexus_list listed = lists->angles, keys = lists->keys;
    if (!listed.values || listed.count == keys.count || listed.count == frames ||
        listed.count != count_keys(lists, keys.count, PROJECTION))
        return TL_OK;
    double *spread;
    TL_TRY(TL_NEW(spread, keys.count, "the angles", error));
    for (int64_t frame = 0, view = 0; frame < keys.count; frame++)
        if (keys.values[frame] == PROJECTION)
            spread[frame] = listed.values[view++];
    free(listed.values);
    lists->angles = (nexus_list){spread, keys.count};
    return TL_OK;
}

static void drop_unwritten(frame_lists *lists, io_file *file) {
    int64_t dropped = 0;
    for (int64_t frame = 0; frame < tl_min(file->recorded->frames, lists->keys.count); frame++)
        if (lists->keys.values[frame] != INVALID && hdf5_is_unwritten(file->recorded, frame)) {
            lists->keys.values[frame] = INVALID;
            dropped++;
        }
    if (dropped)
        io_say(file->warnings, "%" PRId64 " frames of %s were never written, and are left out",
               dropped, file->recorded->path);
}

/* A stopped scan leaves arrays of unequal lengths, or frames of zeros where room was set aside. */
static tl_status find_end(frame_lists *lists, io_file *file, tl_error *error) {
    io_stack *frames = file->recorded;
    const int64_t keys = lists->keys.count, keyed = tl_min(frames->frames, keys);
    char angles[64] = "";
    if (lists->angles.values)
        snprintf(angles, sizeof angles, ", %" PRId64 " angles", lists->angles.count);
    if (keys != frames->frames || (*angles && lists->angles.count != keys))
        io_say(file->warnings,
               "%s has %" PRId64 " frames%s and %" PRId64
               " keys, as if the scan was stopped; they are matched from the first",
               frames->path, frames->frames, angles, keys);
    bool has_values = false;
    int64_t blank = 0, darks = 0;
    for (lists->used = keyed; lists->used > 0; lists->used--) {
        const double key = lists->keys.values[lists->used - 1];
        if (key == INVALID)
            continue;
        TL_TRY(io_find_nonzero(frames, io_span(lists->used - 1, 1), &has_values, error));
        if (has_values)
            break;
        blank++;
        darks += key == DARK;
    }
    /* A photon-counting detector has darks that are all zero, so they are no sign of a stopped
     * scan. */
    if (blank > darks)
        io_say(file->warnings,
               "the last %" PRId64
               " frames of %s are all zero, as if the scan was stopped; they are left out",
               blank, frames->path);
    return TL_OK;
}

static void drop_views_without_angle(frame_lists *lists, io_file *file) {
    int64_t dropped = 0;
    for (int64_t frame = 0; lists->angles.values && frame < lists->used; frame++)
        if (lists->keys.values[frame] == PROJECTION &&
            (frame >= lists->angles.count || !isfinite(lists->angles.values[frame]))) {
            lists->keys.values[frame] = INVALID;
            dropped++;
        }
    if (dropped)
        io_say(file->warnings, "%" PRId64 " projections of %s have no angle, and are left out",
               dropped, file->recorded->path);
}

/* Leaves `*stack` NULL where no frame has the key. */
static tl_status pick(const frame_lists *lists, int key, io_stack *recorded, io_stack **stack,
                      tl_error *error) {
    int64_t *places, count = 0;
    TL_TRY(TL_NEW(places, lists->used + 1, "the list of frames", error));
    for (int64_t frame = 0; frame < lists->used; frame++)
        if (lists->keys.values[frame] == key)
            places[count++] = frame;
    const tl_status status = count ? io_picked_stack(recorded, places, count, stack, error) : TL_OK;
    free(places);
    return status;
}

/* Describes the order of the frames, as in "5 darks, 5 flats, 91 projections". */
static void tell_order(const frame_lists *lists, char *text, size_t size) {
    enum { TOLD = 10 };
    static const char *const names[] = {"unused alignment view", "projection", "flat", "dark",
                                        "unused frame"};
    const double *keys = lists->keys.values;
    int64_t series = 0;
    for (int64_t first = 0, end = 0; first < lists->used; first = end) {
        while (end < lists->used && keys[end] == keys[first])
            end++;
        if (series++ < TOLD)
            io_append(text, size, "%s%" PRId64 " %s%s", first ? ", " : "", end - first,
                      names[(int)keys[first] - ALIGNMENT], end - first > 1 ? "s" : "");
    }
    if (series > TOLD)
        io_append(text, size, " and %" PRId64 " more series", series - TOLD);
}

static tl_status sort_frames(const io_source *source, const nexus_layout *layout,
                             const frame_lists *lists, io_file *file, tl_error *error) {
    char order[512] = "";
    tell_order(lists, order, sizeof order);
    TL_TRY(pick(lists, PROJECTION, file->recorded, &file->data, error));
    TL_TRY(pick(lists, FLAT, file->recorded, &file->flats, error));
    TL_TRY(pick(lists, DARK, file->recorded, &file->darks, error));
    io_note(file, "by %s, %s holds %s", layout->keys, source->path, order);
    /* Flats or darks may have a file to themselves. */
    if (!file->data && (!source->hints.is_scan || source->hints.takes_no_data))
        TL_TRY(pick(lists, file->flats ? FLAT : DARK, file->recorded, &file->data, error));
    if (file->data)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s has no projection with a key of 0, values and a finite angle; it holds %s",
                   source->path, *order ? order : "only zeros");
}

static void take_angles(hid_t root, const nexus_layout *layout, frame_lists *lists, io_file *file) {
    file->scan.trajectory.angles_rad = lists->angles.values;
    lists->angles.values = NULL;
    file->scan.trajectory.angle_count = file->data->frames;
    for (int64_t view = 0; view < file->scan.trajectory.angle_count; view++)
        file->scan.trajectory.angles_rad[view] =
            file->scan.trajectory.angles_rad[file->data->places[view]];
    if (!*layout->entry)
        io_note(file, "took the angles from %s in %s", layout->angles, file->data->path);
    char unit[HDF5_TEXT];
    io_convert_angles(file->data->path, layout->angles, hdf5_unit(root, layout->angles, unit), true,
                      file);
}

tl_status nexus_open(hid_t root, const io_source *source, const nexus_layout *layout, io_file *file,
                     tl_error *error) {
    tl_status status;
    frame_lists lists = {0};
    const char *path = source->path;
    file->format = *layout->entry ? "NXtomo" : "NeXus";
    TL_TRY(hdf5_open_stack(root, path,
                           (hdf5_request){.name = layout->frames, .drops_unwritten = true}, file,
                           &file->recorded, error));
    if (file->recorded->ndim != 3)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s: %.300s is not [frame][row][column]; name the frames with --dataset",
                       path, layout->frames);
    TL_STEP(load_keys(root, path, layout->keys, file, &lists.keys, error));
    if (*layout->angles && !source->hints.has_angles)
        TL_STEP(nexus_load(root, path, layout->angles, file, &lists.angles, error));
    else if (source->hints.is_scan && !source->hints.has_angles)
        io_say(file->warnings, "found no angles in %s; name them with --angle-dataset", path);
    TL_STEP(spread_angles(&lists, file->recorded->frames, error));
    file->growth.planned_views = count_keys(&lists, lists.keys.count, PROJECTION);
    drop_unwritten(&lists, file);
    TL_STEP(find_end(&lists, file, error));
    drop_views_without_angle(&lists, file);
    TL_STEP(sort_frames(source, layout, &lists, file, error));
    if (lists.angles.values && count_keys(&lists, lists.used, PROJECTION))
        take_angles(root, layout, &lists, file);
    if (*layout->entry) {
        char monitor[PATH_MAX];
        if (nexus_member(root, layout->entry, "control/data", monitor))
            TL_STEP(hdf5_read_monitor(root, monitor, file->data->frames, file, error));
        nexus_read_scan(root, layout->entry, file);
        status = nexus_read_motion(root, layout->entry, file, error);
    }
done:
    free(lists.keys.values);
    free(lists.angles.values);
    return status;
}
