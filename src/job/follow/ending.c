/* Weighing the counts, the writer's state and the time since the last change. A scan ends at once
 * only if nothing that its volume needs can still come. */
#include "job/follow/ending.h"
#include "core/clock.h"
#include "io/paths.h"

/* The shorter idle time must outlast moving the sample away for flats. The longer one is for a scan
 * that is known to lack something, and must outlast the refilling of a storage ring. */
static const double SHORT_IDLE_SECONDS = 30, LONG_IDLE_SECONDS = 600, IDLE_PAUSES = 5;

void ending_note_change(follower *self) {
    const double now = tl_seconds();
    if (self->arrived.views)
        self->longest_pause = fmax(self->longest_pause, now - self->changed_at);
    self->changed_at = now;
}

/* A closed file that lacks views and never grew is of a scan that was stopped earlier. */
static bool is_unfinished(const follower *self) {
    const io_writer_state writer = self->stamp.writer;
    if (self->why.status != TL_OK || !self->sides.are_there)
        return true;
    if (self->arrived.views < self->expected)
        return writer != IO_WRITER_CLOSED || self->has_grown || self->growth.is_linked ||
               !self->arrived.views;
    return writer == IO_WRITER_EXCLUSIVE || (writer == IO_WRITER_SWMR && !self->growth.is_fixed) ||
           (!self->arrived.views && io_is_folder(self->path.text));
}

bool ending_is_idle(const follower *self, const settings *set) {
    const double idle = tl_seconds() - self->changed_at;
    const double pause = fmax(self->longest_pause, self->stamp.seconds_apart);
    if (IS_SET(set, idle_time))
        return idle >= set->idle_time;
    if (self->spool ? self->arrived.views < self->expected : !self->stamp.files)
        return false;
    return idle >= (is_unfinished(self)
                        ? LONG_IDLE_SECONDS
                        : fmin(fmax(IDLE_PAUSES * pause, SHORT_IDLE_SECONDS), LONG_IDLE_SECONDS));
}

bool ending_has_side_files(const follower *self) {
    return self->sides.are_there && self->sides.hash == self->first_sides.hash;
}

/* Whether the user has said that the source will get no more flats or darks than it has. */
static bool has_stated_references(const follower *self, const settings *set) {
    if (set->expect.count == 2)
        return (double)self->arrived.references >= set->expect.values[1];
    return IS_GIVEN(set, flats) || (IS_GIVEN(set, values) && set->values != VALUES_COUNTS);
}

/* Some programs open a finished file again to add the flats or the angles. */
static bool is_self_sufficient(const follower *self, const settings *set) {
    const io_file *file = self->file;
    const bool has_angles = file->scan.trajectory.angles_rad || file->scan.trajectory.vectors ||
                            IS_SET(set, angles) || IS_SET(set, angle_step) || set->vectors;
    const bool needs_no_flats = file->data->type == TL_F32 || file->data->type == TL_F64;
    return has_angles && (has_stated_references(self, set) ||
                          (set->expect.count < 2 && (file->flats || needs_no_flats)));
}

static bool has_all_views(const follower *self) {
    return self->expected && self->arrived.views >= self->expected;
}

static bool gives_count(const settings *set) {
    return set->expect.count || set->angles.text || set->vectors || set->heights;
}

/* A file that was closed before, with fewer views, is opened for each write. Closing then says
 * nothing, and only a count that was announced beforehand does. */
static bool closed_file_has_ended(const follower *self, const settings *set) {
    if (!is_self_sufficient(self, set))
        return false;
    if (self->saw_swmr)
        return has_all_views(self) || !self->growth.is_linked;
    const bool is_count_firm =
        gives_count(set) || self->growth.is_fixed || self->awaited == self->expected;
    return has_all_views(self) && is_count_firm &&
           (!self->has_grown || has_stated_references(self, set));
}

/* The angles may lag behind the views. */
static bool open_file_has_ended(const follower *self, const settings *set) {
    const io_trajectory *own = &self->file->scan.trajectory;
    return has_all_views(self) && set->expect.count == 2 && is_self_sufficient(self, set) &&
           (!own->angles_rad || own->angle_count >= self->expected);
}

/* Only a folder can get flats after its views. */
static bool plain_files_have_ended(const follower *self, const settings *set) {
    const bool awaits_flats = io_is_folder(self->path.text) && !has_stated_references(self, set);
    return has_all_views(self) && (self->file->scan.is_from_scanner || self->growth.is_fixed ||
                                   (gives_count(set) && !awaits_flats));
}

static scan_end end_by_content(const follower *self, const settings *set) {
    if (!self->file || self->arrived.unfinished_files || !ending_has_side_files(self))
        return NOT_ENDED;
    switch (self->stamp.writer) {
    case IO_WRITER_CLOSED: return closed_file_has_ended(self, set) ? ENDED_BY_WRITER : NOT_ENDED;
    case IO_WRITER_UNKNOWN: return plain_files_have_ended(self, set) ? ENDED_BY_COUNT : NOT_ENDED;
    default: return open_file_has_ended(self, set) ? ENDED_BY_COUNT : NOT_ENDED;
    }
}

scan_end ending_of_files(const follower *self, const settings *set) {
    const scan_end end = end_by_content(self, set);
    return end || !ending_is_idle(self, set) ? end : ENDED_BY_IDLING;
}
