/* Taking a CT job as far as its estimates, and holding those while flags are tuned. */
#include "job/ct/planes/inspect.h"
#include "core/sizes.h"
#include "job/ct/estimate/outline.h"
#include "job/ct/geometry/gates.h"
#include "job/ct/plan/method.h"
#include "job/ct/reconstruct.h"
#include "job/device.h"
#include "job/options/value.h"

void planes_clear_outputs(request *asked) {
    const settings unset = settings_unset();
    settings *given = &asked->given;
#define CLEAR(field) SETTLE(given, field, ORIGIN_NONE, unset.field)
    CLEAR(output), CLEAR(preview), CLEAR(preview_planes), CLEAR(resume), CLEAR(save_shifts);
    CLEAR(output_type), CLEAR(range);
#undef CLEAR
    DEFAULT_TO(given, tune, TL_TUNING_NEVER);
}

static tl_status estimate(ct_state *state, job *work, tl_error *error) {
    TL_TRY(job_start_device(work, error));
    const tl_status status = ct_estimate(state, work, true, error);
    job_settle_device(work);
    TL_TRY(status);
    TL_TRY(job_open_device(work, error));
    TL_TRY(confirm_method(&state->made, &work->settings, error));
    return is_analytic(work->settings.method) ? fill_gates(&state->input, &state->made, work, error)
                                              : TL_OK;
}

tl_status planes_inspect(pipeline *line, const request *asked, tl_error *error) {
    TL_TRY(pipeline_start(line, asked, false, error));
    TL_TRY(estimate(line->state, &line->work, error));
    line->is_inspected = true;
    return TL_OK;
}

tl_job_extents planes_extents(const pipeline *line) {
    const ct_state *state = line->state;
    const index_range *slices = &line->work.settings.slices;
    const tl_ct_grid *grid = &state->made.grid;
    tl_job_extents extents = {
        sizeof extents,
        {slices->end - slices->first, grid->lines, grid->size},
        .integrals = {state->input.views.count, state->input.rows, state->input.columns}};
    setup_spacing(&state->made, extents.spacing_mm);
    return extents;
}

static void hold(json_t *held, const settings *set, const char *name) {
    json_object_set_new(held, name, option_text(option_named(name, CT), set));
}

/* The width of an object that covers the detector's edge is measured from the axis. Giving the
 * width or the air's level ends the search for changes of the beam, which only other objects get.
 */
json_t *planes_estimates_to_hold(const pipeline *line) {
    const settings *set = &line->work.settings;
    const tl_ct_geometry *geometry = &((const ct_state *)line->state)->made.geometry;
    json_t *held = json_object();
    EACH_OPTION (row, CT)
        if (row->traits & TUNED_BY_EYE && row->traits & PLACES_RAYS &&
            option_origin(row, set) == ORIGIN_FOUND)
            hold(held, set, row->name);
    if (!geometry->vectors) {
        hold(held, set, "center");
        if (set->lean.numbers.count)
            hold(held, set, "lean");
        else
            json_object_set_new(held, "lean", json_string("0"));
        if (geometry->beam == TL_BEAM_CONE)
            hold(held, set, "center-row");
    }
    if (set->origin.object_width == ORIGIN_FOUND && set->object_width > 1 &&
        set->object_width != LEVEL_WIDTH && !set->beam_changes) {
        hold(held, set, "object-width");
        hold(held, set, "air-level");
    }
    return held;
}

void planes_forget_estimate(pipeline *line, const char *name) {
    const json_t *estimates = line->state ? ((ct_state *)line->state)->estimates : NULL;
    json_t *results = json_object_get(estimates, "results");
    char origin[64];
    snprintf(origin, sizeof origin, "%s-origin", name);
    json_object_del(json_object_get(estimates, "found"), name);
    json_string_set(json_object_get(results, origin), "given");
}
