/* Opening a source that is followed, with the remarks on how its scan ended. */
#include "job/follow/follower.h"
#include "io/notes.h"
#include "io/source.h"
#include <inttypes.h>

static tl_status open_pipe(const follower *self, const io_hints *hints, io_file **file,
                           tl_error *error) {
    TL_TRY(io_spool_open_array(self->spool, hints, file, error));
    if (self->arrived.views < self->expected && !self->is_rehearsing)
        (*file)->growth =
            (io_growth){.arrived_views = self->arrived.views, .described_views = self->expected};
    return TL_OK;
}

/* A range of angles is spread over all views, so their number must be known. */
static bool can_place_views(const follower *self, const settings *set, const io_file *file) {
    return self->expected || IS_SET(set, angle_step) ||
           (!IS_SET(set, angles) && file->scan.trajectory.angles_rad);
}

static tl_status open_files(follower *self, const settings *set, io_hints hints, io_file **file,
                            tl_error *error) {
    /* Only the last file can have been cut short by a stop. Others are damaged, and are refused. */
    hints.is_growing = !self->end || self->arrived.unfinished_files <= 1;
    if (!hints.is_growing)
        follower_drop_file(self);
    *file = self->file;
    self->file = NULL;
    if (!*file)
        TL_TRY(io_open(self->path.text, &hints, file, error));
    if (!self->end && !can_place_views(self, set, *file))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the angles of the views so far are not known until the scan ends; give "
                       "--expect VIEWS, --angle-step DEG or --angles FILE");
    const int64_t frames = (*file)->data->frames;
    if ((*file)->growth.has_gaps && frames < self->expected &&
        (hints.has_angles || !(*file)->scan.trajectory.angles_rad))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.700s has %" PRId64 " of its %" PRId64
                       " views, with gaps among them, so their "
                       "angles are not known; restore the missing ones, or list the angles of the "
                       "others in --angles FILE and leave out --expect",
                       self->path.text, frames, self->expected);
    return io_keep_arrived(*file,
                           self->arrived.views ? tl_min(self->arrived.views, frames) : frames,
                           self->expected, hints.has_angles, error);
}

static void tell_end(const follower *self, const settings *set, io_file *file) {
    const char *path = file->data->path;
    if (self->end == ENDED_BY_IDLING)
        io_note(file,
                "nothing more came to %s, so the scan is taken to have ended; see --expect "
                "and --idle-time",
                path);
    if (set->expect.count == 2 && (double)self->arrived.references < set->expect.values[1])
        io_say(file->warnings, "only %" PRId64 " of the %g flats and darks of --expect came to %s",
               self->arrived.references, set->expect.values[1], path);
    if (self->cut_bytes)
        io_say(file->warnings,
               "%s ended %" PRId64 " bytes into a view, which is left out; if its writer was not "
               "stopped, --shape or --type is wrong",
               path, self->cut_bytes);
    if (self->arrived.views && self->arrived.views < self->expected)
        io_say(file->warnings,
               "the scan in %s ended after %" PRId64 " of its %" PRId64
               " views; the volume is made from those",
               path, self->arrived.views, self->expected);
    else if (self->arrived.unfinished_files)
        io_say(file->warnings, "the last file in %s was never finished, and is left out", path);
}

tl_status follower_open(follower *self, const job *work, const io_hints *hints, io_file **file,
                        tl_error *error) {
    static const char *const ends[] = {NULL, "count", "writer", "idle-time"};
    if (self->why.status != TL_OK)
        return TL_FAIL(error, self->end ? self->why.status : TL_ERROR_DATA, "%s%.960s",
                       self->end ? "" : "no views yet: ", self->why.message);
    if (!self->end && !self->is_rehearsing && self->arrived.views < 2)
        return TL_FAIL(error, TL_ERROR_DATA, "no views yet: waiting for %.900s", self->path.text);
    TL_TRY(self->spool ? open_pipe(self, hints, file, error)
                       : open_files(self, &work->settings, *hints, file, error));
    if (self->end)
        tell_end(self, &work->settings, *file);
    job_report(work, "{ss?}", "ended-by", ends[self->end]);
    return TL_OK;
}

void follower_drop_file(follower *self) {
    io_close(self->file);
    self->file = NULL;
}

void follower_close(follower *self) {
    if (!self)
        return;
    follower_drop_file(self);
    io_spool_close(self->spool);
    free(self);
}
