/* Checking and looking at files that grow. pipes.c has the same for a pipe. */
#include "job/follow/watch.h"
#include "core/clock.h"
#include "job/ct/geometry/trajectory.h"
#include "job/follow/ending.h"
#include "job/follow/pipes.h"
#include "job/source/source.h"
#include <strings.h>

/* Between looks that cannot find the end, so that they take a small share of the time. */
static const double LEAST_REST_SECONDS = 0.2, REST_PER_LOOK = 4;

static side_files check_side_files(const job *work) {
    const settings *set = &work->request->given;
    const char *const names[] = {set->flats.text, set->darks.text, set->angles.text};
    side_files sides = {.are_there = true};
    for (int i = 0; i < TL_COUNT(names); i++) {
        if (!names[i] || strcasecmp(names[i], "auto") == 0 ||
            request_array(work->request, names[i]) ||
            strcmp(names[i], work->request->source.path) == 0)
            continue;
        const io_stamp stamp = io_stamp_of(names[i]);
        sides.hash = 3 * sides.hash + stamp.hash;
        sides.are_there &= stamp.files > 0;
    }
    return sides;
}

static tl_status check_flags(const job *work, tl_error *error) {
    const settings *set = &work->settings;
    const double *counts = set->expect.values;
    if (!work->request->source.path)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--follow takes a file, a folder or a pipe");
    if (work->ranks.size > 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--follow runs in one process, and not on ranks");
    if (set->layout == IO_LAYOUT_SINOGRAMS)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--follow takes views as they come, and so no --layout sinograms");
    for (int i = 0; i < set->expect.count; i++)
        if (counts[i] != floor(counts[i]) || counts[i] < (i ? 0 : 2) || counts[i] > TL_CT_MAX_VIEWS)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "--expect takes 2 to %d views, and then any whole number of flats and "
                           "darks, as in 1800,40",
                           TL_CT_MAX_VIEWS);
    return TL_OK;
}

tl_status watch_start(job *work, follower **self, tl_error *error) {
    TL_TRY(check_flags(work, error));
    TL_TRY(TL_NEW(*self, 1, "following", error));
    follower *made = *self;
    snprintf(made->path.text, sizeof made->path.text, "%s", work->request->source.path);
    made->changed_at = tl_seconds();
    made->is_stale = true;
    made->sides = made->first_sides = check_side_files(work);
    if (io_is_pipe(made->path.text))
        return pipe_start(made, work, error);
    return work->request->command == CT
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_ARGUMENT, "oct follows only a pipe, which %.800s is not",
                         made->path.text);
}

static void take_stamps(follower *self, const job *work) {
    const io_stamp stamp = self->spool ? self->stamp : io_stamp_of(self->path.text);
    const side_files sides = check_side_files(work);
    self->has_moved = stamp.hash != self->stamp.hash || sides.hash != self->sides.hash;
    self->is_stale |= self->has_moved;
    self->saw_swmr |= stamp.writer == IO_WRITER_SWMR;
    self->stamp = stamp;
    self->sides = sides;
    if (self->has_moved)
        ending_note_change(self);
}

/* Only SWMR promises that a file can be read while it is open for writing. */
tl_status watch_check(follower *self, const job *work, bool *is_due, tl_error *error) {
    *is_due = false;
    if (self->end && self->spool)
        return TL_OK;
    take_stamps(self, work);
    if (self->end && !self->has_moved)
        return TL_OK;
    if (self->end) { /* the scan has gone on after all */
        self->end = NOT_ENDED;
        self->next_look = 0;
    }
    if (self->spool)
        return pipe_check(self, work, is_due, error);
    const bool has_rested = tl_seconds() >= self->next_look;
    const bool may_have_ended = self->stamp.writer == IO_WRITER_CLOSED ||
                                (self->expected && self->stamp.files >= self->expected);
    const bool changes_unseen = self->growth.is_linked || self->why.status != TL_OK ||
                                (self->stamp.writer == IO_WRITER_UNKNOWN && self->has_blank_end);
    *is_due = ending_is_idle(self, &work->settings) ||
              (self->stamp.writer != IO_WRITER_EXCLUSIVE &&
               (self->is_stale ? may_have_ended || has_rested : changes_unseen && has_rested));
    return TL_OK;
}

/* What the user says counts before what the file does. */
static int64_t count_expected(const follower *self, const job *work, int64_t frames) {
    const settings *set = &work->settings;
    int64_t listed = 0;
    if (set->expect.count)
        return (int64_t)set->expect.values[0];
    if (count_planned_views(work, &listed, NULL) == TL_OK && listed)
        return listed;
    const int64_t planned = self->growth.planned_views;
    return planned || self->growth.is_fixed || frames > self->arrived.views
               ? tl_max(planned, frames)
               : 0;
}

static tl_status open_files(follower *self, job *work, tl_error *error) {
    io_hints hints;
    io_arrival arrived;
    TL_TRY(source_scan_hints(&work->settings, &hints, error));
    hints.is_growing = hints.takes_entries = true;
    hints.threads = job_threads(work);
    TL_TRY(io_open(self->path.text, &hints, &self->file, error));
    if (self->file->data->entry_frames)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "%.800s has four axes, which --follow does not take; write one list of views, "
            "and give --series",
            self->path.text);
    TL_TRY(io_count_arrived(self->file, &arrived, error));
    if (arrived.views != self->arrived.views || arrived.references != self->arrived.references) {
        self->has_grown |= self->arrived.views > 0;
        ending_note_change(self);
    }
    self->arrived = arrived;
    self->has_blank_end = arrived.views && arrived.views < self->file->data->frames;
    self->growth = self->file->growth;
    return TL_OK;
}

/* A file's time is too coarse to show a write just after a check, so a change is followed by one
 * more look. */
tl_status watch_look(follower *self, job *work, tl_error *error) {
    if (self->spool)
        return pipe_look(self, work, error);
    const double started = tl_seconds();
    follower_drop_file(self);
    self->why.status = open_files(self, work, &self->why);
    if (self->why.status == TL_ERROR_ARGUMENT)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s", self->why.message);
    if (self->why.status != TL_OK)
        follower_drop_file(self);
    self->expected = count_expected(self, work, self->file ? self->file->data->frames : 0);
    if (self->expected > self->arrived.views)
        self->awaited = self->expected;
    self->is_stale = self->has_moved;
    self->next_look =
        tl_seconds() + fmax(LEAST_REST_SECONDS, REST_PER_LOOK * (tl_seconds() - started));
    const scan_end end = ending_of_files(self, &work->settings);
    if (end)
        take_stamps(self, work);
    self->end = self->has_moved ? NOT_ENDED : end;
    return TL_OK;
}

tl_status watch_expect_unchanged(follower *self, const job *work, tl_error *error) {
    if (self->spool)
        return pipe_check(self, work, &(bool){0}, error);
    take_stamps(self, work);
    self->end = self->has_moved ? NOT_ENDED : self->end;
    return self->end ? TL_OK : TL_FAIL(error, TL_ERROR_DATA, IO_CHANGED_MESSAGE, self->path.text);
}
