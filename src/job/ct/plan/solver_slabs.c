/* Asking the library for a solver's plan, for the rows of a batch or for one slab after another. */
#include "job/ct/plan/solver_slabs.h"
#include "core/sizes.h"
#include "job/ct/plan/method.h"
#include <inttypes.h>
#include <malloc.h>

/* In slices. The cut end of a problem changes its solution little further than this. */
enum { OVERLAP = 8 };
/* What stays resident between the blocks of one plan after another. */
static const int64_t REPLANNING_BYTES = 4 * TL_MIB;

/* What the library is asked for. */
typedef struct problem {
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_planner_options planner;
    tl_solver_options options;
    tl_solver_needs needs;
} problem;

static bool is_cone(const engine *self) {
    return self->made->geometry.beam == TL_BEAM_CONE;
}

static tl_solver_options options_for(const job *work, const engine_limits *limits) {
    const settings *set = &work->settings;
    return (tl_solver_options){
        sizeof(tl_solver_options),
        .method = solver_of(set->method),
        .start = set->start == UNSET       ? TL_START_AUTO
                 : set->start == START_FBP ? TL_START_FBP
                                           : TL_START_ZERO,
        .filter = (tl_filter)set->filter,
        .subsets = tl_max(set->subsets, 0),
        .object_width = set->support == SUPPORT_VOLUME ? 1 : set->object_width,
        .grid_holds_object = set->support == SUPPORT_VOLUME,
        .device_arrays_only = true,
        .host_bytes = tl_max(limits->host_bytes, 1),
        .device_bytes = tl_max(limits->device_bytes, 1),
        .max_batch_rows = limits->slices,
        .weighting = weighs_by_counts(set) ? TL_WEIGHTING_COUNTS : TL_WEIGHTING_EQUAL,
        .takes_weights = set->weights != NULL,
        .takes_denoiser = work->request->denoiser.function != NULL,
        .across_slices = set->across_slices == 1};
}

static tl_status pose(const engine *self, io_range slices, const engine_limits *limits,
                      problem *posed, tl_error *error) {
    const settings *set = &self->work->settings;
    *posed = (problem){self->made->geometry, setup_plan_grid(self->made),
                       job_planner_options(self->work), options_for(self->work, limits),
                       tl_solver_needs_default()};
    posed->options.planner = &posed->planner;
    tl_ct_grid *grid = &posed->grid;
    if (is_cone(self)) {
        tl_grid_take_slices(grid, slices.first, slices.count);
        posed->options.slices_above = slices.first - set->slices.first;
        posed->options.slices_below = set->slices.end - slices.first - slices.count;
    } else { /* the kernel of CGLS must not depend on --slices */
        posed->geometry.rows = set->method == METHOD_CGLS ? grid->slices : slices.count;
        if (setup_averages_rows(self->made))
            posed->geometry.row_pitch_mm =
                self->made->grid.slice_spacing_mm * tl_ct_magnification(&posed->geometry);
    }
    grid->slices = slices.count;
    return tl_solver_get_needs(self->work->context, &posed->geometry, grid, &posed->options,
                               &posed->needs, error);
}

static int64_t bytes_of(const tl_solver_needs *needs) {
    return needs->device_bytes ? needs->device_bytes : needs->host_bytes;
}

/* A cone beam's solver adds for itself the slices round --slices that its rays cross. */
tl_status solver_cut_slabs(engine *self, int64_t height, int64_t room, tl_error *error) {
    const index_range *wanted = &self->work->settings.slices;
    const index_range ends = is_cone(self) ? *wanted : (index_range){0, self->made->grid.slices, 1};
    const engine_limits unlimited = {0, TL_TOO_LARGE, TL_TOO_LARGE};
    self->slab_height = height;
    self->slab_count = tl_ceil_div(wanted->end - wanted->first, height);
    self->is_whole = self->slab_count == 1;
    self->most_slices = 0;
    TL_TRY(TL_NEW(self->slabs, self->slab_count, "a list of slabs", error));
    for (int64_t i = 0; i < self->slab_count; i++) {
        const int64_t own = wanted->first + i * height, first = tl_max(own - OVERLAP, ends.first);
        const int64_t end = tl_min(tl_min(own + height, wanted->end) + OVERLAP, ends.end);
        const io_range slices = io_span(first, end - first);
        problem posed;
        const tl_solver_needs *needs = &posed.needs;
        TL_TRY(pose(self, slices, &unlimited, &posed, error));
        if (bytes_of(needs) > room)
            return TL_FAIL(error, TL_ERROR_MEMORY, "a slab does not fit");
        self->slabs[i] =
            (joined_slab){slices, is_cone(self) ? io_span(needs->first_row, needs->rows) : slices,
                          io_span(needs->first_view, needs->views), *needs};
        self->most_slices = tl_max(self->most_slices, slices.count);
    }
    return TL_OK;
}

const joined_slab *solver_slab_at(const engine *self, int64_t slice) {
    return &self->slabs[(slice - self->work->settings.slices.first) / self->slab_height];
}

static tl_status plan(engine *self, const problem *posed, tl_error *error) {
    return tl_solver_create(self->work->context, &posed->geometry, &posed->grid, &posed->options,
                            &self->solver, error);
}

/* The plan is first made for the slab that takes the most. */
tl_status solver_create(engine *self, const engine_limits *limits, tl_error *error) {
    const settings *set = &self->work->settings;
    const joined_slab *largest = self->slabs;
    problem posed;
    const tl_solver_needs *needs = &posed.needs;
    self->host_bytes = 0;
    for (int64_t i = 0; i < self->slab_count; i++) {
        self->host_bytes = tl_max(self->host_bytes, self->slabs[i].needs.host_bytes);
        if (bytes_of(&self->slabs[i].needs) > bytes_of(&largest->needs))
            largest = &self->slabs[i];
    }
    const io_range all = io_span(set->slices.first, set->slices.end - set->slices.first);
    TL_TRY(pose(self, largest ? largest->slices : all, limits, &posed, error));
    self->host_bytes = tl_max(self->host_bytes, needs->host_bytes);
    if (is_cone(self) && !self->is_whole)
        self->host_bytes += REPLANNING_BYTES;
    const int64_t lacking = self->host_bytes - limits->host_bytes;
    if (lacking > 0)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "%s works on %" PRId64 " x %" PRId64 " x %" PRId64
                       " voxels at once, which needs --memory %.0fM",
                       method_name(set->method), largest ? needs->slices : 1, needs->lines,
                       needs->size,
                       ceil((double)job_memory_for(job_memory(self->work) + lacking) / TL_MIB));
    self->batch = largest ? limits->slices : needs->batch_rows;
    self->limits = *limits;
    self->planned = largest;
    return plan(self, &posed, error);
}

tl_status solver_turn_to(engine *self, int64_t slice, tl_error *error) {
    if (!is_cone(self) || (self->solver && self->planned == solver_slab_at(self, slice)))
        return TL_OK;
    problem posed;
    engine_drop_plan(self);
    malloc_trim(0); /* or the holes that the last plan left would stay resident */
    self->planned = solver_slab_at(self, slice);
    TL_TRY(pose(self, self->planned->slices, &self->limits, &posed, error));
    return plan(self, &posed, error);
}
