/* Counting a pipe's views from its bytes, and telling a stopped scan from a wrong shape. */
#include "job/follow/pipes.h"
#include "job/follow/ending.h"
#include <inttypes.h>

static int64_t or_zero(int64_t value) {
    return tl_max(value, 0);
}

static int64_t bscan_bytes(const settings *set) {
    const int64_t channels = IS_GIVEN(set, channels) ? set->channels : 1;
    const tl_type type = set->sample_type == UNSET ? TL_U16 : (tl_type)set->sample_type;
    const int64_t line = set->sample_type == TYPE_PACKED_12
                             ? tl_times(set->samples, 3) / 2
                             : tl_times(set->samples, (int64_t)tl_type_size(type));
    return or_zero(set->frame_header) + tl_times3(line, set->ascans, channels);
}

static int64_t view_bytes(const job *work) {
    const settings *set = &work->settings;
    if (work->request->command == OCT)
        return bscan_bytes(set);
    int64_t bytes = (int64_t)tl_type_size((tl_type)set->type);
    for (int axis = 1; axis < set->shape.count; axis++)
        bytes = tl_times(bytes, (int64_t)set->shape.values[axis]);
    return bytes;
}

/* The flags may change while a job is open. */
static tl_status expect_layout(const follower *self, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    if (work->request->command == OCT)
        return set->samples > 0 && set->ascans > 0
                   ? TL_OK
                   : TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "a pipe is read as headerless raw data; give --samples and --ascans");
    if (!IS_GIVEN(set, shape) || !IS_GIVEN(set, type))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a pipe is read as headerless raw views; give --shape VIEWS,ROWS,COLUMNS "
                       "and --type");
    if (set->resume)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s is a pipe, which can be read only once, so not with --resume",
                       self->path.text);
    return set->expect.count ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                                       "--shape says how many views a pipe has; leave out --expect")
                             : TL_OK;
}

tl_status pipe_start(follower *self, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    TL_TRY(expect_layout(self, work, error));
    if (work->request->command == OCT)
        return io_spool_open(self->path.text, TL_TOO_LARGE, io_temporary_folder(), &self->spool,
                             error);
    self->expected = (int64_t)set->shape.values[0];
    const int64_t bytes = or_zero(set->header) + tl_times(self->expected, view_bytes(work));
    const bool fits = bytes <= job_memory(work) / 2;
    self->held_bytes = fits ? bytes : 0;
    return io_spool_open(self->path.text, bytes, fits ? NULL : job_scratch_folder(work).text,
                         &self->spool, error);
}

/* `*rest` gets the bytes of a view that is not whole. */
static tl_status count_views(const follower *self, const job *work, io_spool_state *state,
                             int64_t *views, int64_t *rest, tl_error *error) {
    const settings *set = &work->settings;
    TL_TRY(expect_layout(self, work, error));
    TL_TRY(io_spool_get_state(self->spool, state, error));
    const int64_t body = or_zero(state->bytes - or_zero(set->header) - or_zero(set->trailer));
    *views = body / view_bytes(work);
    *rest = body % view_bytes(work);
    return state->has_excess ? TL_FAIL(error, TL_ERROR_DATA,
                                       "the pipe holds more than the %" PRId64
                                       " bytes that --shape, --type and --header describe",
                                       state->bytes)
                             : TL_OK;
}

static scan_end end_of(const follower *self, const job *work, const io_spool_state *state,
                       int64_t views) {
    const bool has_views = self->expected && views >= self->expected;
    if (ending_has_side_files(self) && (has_views || state->has_ended))
        return has_views ? ENDED_BY_COUNT : ENDED_BY_WRITER;
    if (work->request->command == OCT)
        return NOT_ENDED;
    if (state->has_ended && !has_views) /* only files that flags name are awaited */
        return self->sides.are_there ? ENDED_BY_WRITER : NOT_ENDED;
    return views == self->arrived.views && ending_is_idle(self, &work->settings) ? ENDED_BY_IDLING
                                                                                 : NOT_ENDED;
}

tl_status pipe_check(follower *self, const job *work, bool *is_due, tl_error *error) {
    io_spool_state state;
    int64_t views, rest;
    TL_TRY(count_views(self, work, &state, &views, &rest, error));
    *is_due = views != self->arrived.views || end_of(self, work, &state, views);
    return TL_OK;
}

/* Whether the bytes are those of all the views with other rows or columns. A writer that dies
 * hardly ever stops just there. */
static bool fits_other_shape(const follower *self, const settings *set, int64_t bytes) {
    const int64_t one_each = self->expected * (int64_t)tl_type_size((tl_type)set->type);
    bool fits = set->shape.count == 2 && bytes % one_each == 0;
    for (int axis = 1; axis < set->shape.count; axis++)
        fits |= bytes % tl_times(one_each, (int64_t)set->shape.values[axis]) == 0;
    return fits;
}

tl_status pipe_look(follower *self, const job *work, tl_error *error) {
    io_spool_state state;
    int64_t views, rest;
    TL_TRY(count_views(self, work, &state, &views, &rest, error));
    const scan_end end = end_of(self, work, &state, views);
    if (views != self->arrived.views)
        ending_note_change(self);
    self->arrived.views = views;
    if (work->request->command == CT && end &&
        (views < 2 ||
         (rest && fits_other_shape(self, &work->settings, views * view_bytes(work) + rest))))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the pipe ended after %" PRId64 " bytes, which are %" PRId64
                       " view(s) and %" PRId64 " bytes of the next; check --shape, --type and the "
                       "program that writes it",
                       state.bytes, views, rest);
    self->cut_bytes = end ? rest : 0;
    self->end = end;
    return TL_OK;
}
