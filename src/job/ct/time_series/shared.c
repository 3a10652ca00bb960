/* Inspecting the first, the middle and the last volume, and taking the settings of the one whose
 * axis lies between the others'. */
#include "job/ct/time_series/shared.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/checkpoint/choices.h"
#include "job/ct/plan/method.h"
#include "job/ct/time_series/volume_job.h"
#include "job/follow/follower.h"
#include "job/options/parse.h"
#include "job/options/value.h"
#include <inttypes.h>

/* The rest, such as blank views and the air's level, belong to the views of each volume. */
static const char *const SHARED_FLAGS[] = {
    "center",       "center-row",  "lean",           "detector-tilt",   "detector-yaw",
    "laminography", "angle-scale", "angles-negated", "values",          "beam-hardening",
    "tv-weight",    "air-weight",  "nonnegative",    "huber-threshold", "metal-threshold"};

/* These choose a setting while they plan. */
static bool needs_plan(const settings *set) {
    return has_prior(set->method) || set->metal;
}

/* Another number for a flag that is tuned by eye calls for no new search. */
static json_t *basis_of(const job *work, const scan *input) {
    const settings *set = &work->settings;
    const unsigned skipped = UNLISTED | MAY_DIFFER | (needs_plan(set) ? 0 : KEEPS_ESTIMATES);
    json_t *flags = settings_values(set, CT, skipped);
    json_object_del(flags, "time-point");
    json_object_del(flags, "views");
    EACH_OPTION (row, CT)
        if (row->traits & TUNED_BY_EYE && json_is_number(json_object_get(flags, row->name)))
            json_object_set_new(flags, row->name, json_true());
    return json_pack("[ooIIIIb]", flags, io_json_text(input->path), (json_int_t)input->volumes,
                     (json_int_t)set->views.first, (json_int_t)input->views.count,
                     (json_int_t)input->views.step, is_arriving(work->request));
}

static bool places_axis(const char *flag, const tl_ct_geometry *geometry) {
    return !geometry->vectors &&
           (strcmp(flag, "center") == 0 || strcmp(flag, "lean") == 0 ||
            (strcmp(flag, "center-row") == 0 && geometry->beam == TL_BEAM_CONE));
}

/* A number that was given stays the user's to change. Where the search left the axis upright or in
 * the middle row, another volume must not find otherwise. */
static json_t *texts_of(const volume_job *part) {
    const settings *set = &part->work.settings, *given = &part->asked.given;
    const tl_ct_geometry *geometry = &part->state.made.geometry;
    json_t *texts = json_pack("{ss}", "angles-checked", "yes");
    for (int i = 0; i < TL_COUNT(SHARED_FLAGS); i++) {
        const option_row *row = option_named(SHARED_FLAGS[i], CT | FINDING);
        json_t *typed = option_value(row, given);
        if (!json_is_number(typed) &&
            (option_origin(row, set) == ORIGIN_FOUND ||
             (places_axis(row->name, geometry) && option_origin(row, set) == ORIGIN_DEFAULT)))
            json_object_set_new(texts, row->name, option_text(row, set));
        json_decref(typed);
    }
    if (!geometry->vectors && !set->lean.numbers.count)
        json_object_set_new(texts, "lean", json_string("0"));
    return texts;
}

typedef struct trial {
    int64_t time_point;
    double center;
    json_t *texts, *choices;
} trial;

static trial trial_of(const volume_job *part) {
    return (trial){part->asked.given.time_point, part->work.settings.center.numbers.values[0],
                   texts_of(part), choices_record(&part->work, (remark_counts){0})};
}

static int by_center(const void *one, const void *other) {
    const trial *a = one, *b = other;
    return a->center != b->center
               ? (a->center > b->center) - (a->center < b->center)
               : (a->time_point > b->time_point) - (a->time_point < b->time_point);
}

/* A volume that does not show the axis, as before the sample is in place, has no say. */
static tl_status try_volumes(volume_job *part, int64_t volumes, trial *trials, int *count,
                             tl_error *error) {
    tl_status status = TL_OK;
    for (bool needs_found = true;; needs_found = false) {
        for (int64_t i = 0; i < series_trials(volumes); i++) {
            status = volume_job_open(part, series_trial(i, volumes), false, error);
            if (status != TL_OK && status != TL_ERROR_DATA)
                return status;
            const bool is_assumed = part->work.settings.origin.center == ORIGIN_DEFAULT;
            if (status == TL_OK && !(needs_found && is_assumed))
                trials[(*count)++] = trial_of(part);
        }
        if (*count || !needs_found)
            return *count ? TL_OK : status;
    }
}

static tl_status search(shared_settings *self, volume_job *part, const settings *set,
                        int64_t volumes, tl_error *error) {
    trial trials[3];
    int count = 0;
    tl_status status;
    TL_STEP(try_volumes(part, volumes, trials, &count, error));
    qsort(trials, (size_t)count, sizeof *trials, by_center);
    const trial *chosen = &trials[count / 2];
    if (needs_plan(set))
        TL_STEP(volume_job_open(part, chosen->time_point, true, error));
    self->reference = chosen->time_point;
    self->texts = needs_plan(set) ? texts_of(part) : json_incref(chosen->texts);
    self->choices = json_incref(chosen->choices);
done:
    for (int i = 0; i < count; i++) {
        json_decref(trials[i].texts);
        json_decref(trials[i].choices);
    }
    return status;
}

/* The job's own device is not open yet, and a look at the scan needs no GPU. */
tl_status shared_find(shared_settings *self, const job *work, const scan *input, tl_error *error) {
    const settings *set = &work->settings;
    const request *asked = work->request;
    json_t *basis = basis_of(work, input);
    volume_job *part = NULL;
    tl_status status = TL_OK;
    if (json_equal(basis, self->basis))
        goto done;
    shared_free(self);
    TL_STEP(TL_NEW(part, 1, "a job", error));
    volume_job_begin(part, work, work->context != NULL);
    part->work.avoids_gpu = !needs_plan(set) && !terms_are_auto(&set->beam_hardening);
    part->work.avoids_gpu &= asked->source.data.place == TL_PLACE_HOST;
    TL_STEP(search(self, part, set, input->volumes, error));
    self->basis = json_incref(basis);
done:
    if (part)
        volume_job_close(part);
    free(part);
    json_decref(basis);
    return status;
}

void shared_give(const shared_settings *self, settings *set) {
    const char *name;
    json_t *text;
    json_object_foreach (self->texts, name, text)
        option_parse(option_named(name, CT | FINDING), json_string_value(text), ORIGIN_GIVEN, name,
                     set, NULL);
    if (json_object_get(self->texts, "tv-weight"))
        set->origin.sharpness = ORIGIN_NONE;
}

void shared_report(const shared_settings *self, job *work) {
    const json_t *found = json_object_get(self->choices, "found");
    const char *name;
    json_t *value;
    json_object_foreach (self->texts, name, value) {
        const option_row *row = option_named(name, CT | FINDING);
        const bool is_default = row->traits & PLACES_RAYS && !json_object_get(found, name);
        option_parse(row, json_string_value(value), is_default ? ORIGIN_DEFAULT : ORIGIN_FOUND,
                     name, &work->settings, NULL);
    }
    if (IS_GIVEN(&work->request->given, sharpness))
        work->settings.origin.sharpness = ORIGIN_GIVEN;
    json_object_foreach (json_object_get(self->choices, "results"), name, value)
        if (strstr(name, "-origin"))
            json_object_set(work->results, name, value);
    if (json_object_get(found, "center"))
        job_note(work, "all volumes have the axis that time point %" PRId64 " shows",
                 self->reference);
}

void shared_free(shared_settings *self) {
    json_decref(self->basis);
    json_decref(self->texts);
    json_decref(self->choices);
    *self = (shared_settings){0};
}
