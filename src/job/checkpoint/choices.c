/* Turning the settings that were found into text, and back. */
#include "job/checkpoint/choices.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/options/parse.h"
#include "job/options/value.h"
#include <strings.h>

remark_counts remarks_so_far(const job *work) {
    return (remark_counts){json_array_size(work->notes), json_array_size(work->warnings)};
}

void forget_remarks(const job *work, remark_counts before) {
    while (json_array_size(work->notes) > before.notes)
        json_array_remove(work->notes, before.notes);
    while (json_array_size(work->warnings) > before.warnings)
        json_array_remove(work->warnings, before.warnings);
}

static json_t *said_after(const json_t *sentences, size_t skipped) {
    json_t *rest = json_array();
    for (size_t i = skipped; i < json_array_size(sentences); i++)
        json_array_append(rest, json_array_get(sentences, i));
    return rest;
}

json_t *choices_record(const job *work, remark_counts before) {
    json_t *found = json_object();
    EACH_OPTION (row, work->request->command | FINDING)
        if (option_origin(row, &work->settings) == ORIGIN_FOUND)
            json_object_set_new(found, row->name, option_text(row, &work->settings));
    return json_pack(
        "{so so so so}", "found", found, "notes", said_after(work->notes, before.notes), "warnings",
        said_after(work->warnings, before.warnings), "results", json_deep_copy(work->results));
}

static bool are_sentences(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return true;
}

tl_status choices_adopt(job *work, const json_t *choices, tl_error *error) {
    const json_t *notes = json_object_get(choices, "notes"),
                 *warnings = json_object_get(choices, "warnings");
    json_t *found = json_object_get(choices, "found"), *text;
    bool is_sound = json_is_object(found) && are_sentences(notes) && are_sentences(warnings);
    const char *name;
    json_object_foreach (found, name, text) {
        const option_row *row = option_named(name, work->request->command | FINDING);
        is_sound = is_sound && row && json_is_string(text) &&
                   option_parse(row, json_string_value(text), ORIGIN_FOUND, name, &work->settings,
                                NULL) == TL_OK;
    }
    if (!is_sound)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the record of the interrupted run is damaged; start again with --force in "
                       "place of --resume");
    job_add_remarks(work, notes, warnings);
    json_object_update_missing(work->results, json_object_get(choices, "results"));
    return TL_OK;
}

static void take_pair(json_t *found, const char *name, const json_t *stored, const char *first,
                      char separator, const char *second) {
    if (json_object_get(stored, first))
        json_object_set_new(found, name,
                            json_sprintf("%.17g%c%.17g", io_number_of(stored, first), separator,
                                         io_number_of(stored, second)));
}

/* Version 1 has a number under a key of its own for each thing that `ct` or `oct` chose. */
json_t *choices_from_version_1(const json_t *stored, const settings *set) {
    static const char *const numbers[] = {"center", "lean", "flats", "object-width", "tv-weight"};
    json_t *choices = json_deep_copy(stored);
    json_t *found = json_pack("{sO?}", "kernel", json_object_get(stored, "kernel"));
    for (int i = 0; i < TL_COUNT(numbers); i++)
        if (json_object_get(stored, numbers[i]))
            json_object_set_new(found, numbers[i],
                                json_sprintf("%.17g", io_number_of(stored, numbers[i])));
    if (json_is_true(json_object_get(json_object_get(stored, "results"), "angles-negated")))
        json_object_set_new(found, "angles-negated", json_string("yes"));
    if (set->origin.values == ORIGIN_DEFAULT && set->values == VALUES_ATTENUATION)
        json_object_set_new(found, "values", json_string("attenuation"));
    if (IS_SET(set, values)) /* only a scan has any */
        json_object_set_new(found, "bad-pixels", json_string("none"));
    if (json_object_get(stored, "tv-weight") && set->method == METHOD_TV)
        json_object_set_new(found, "weighting", json_string("equal"));
    take_pair(found, "range", stored, "low", ':', "high");
    take_pair(found, "range", stored, "black", ':', "white");
    if (set->dispersion.text && strcasecmp(set->dispersion.text, "auto") == 0)
        take_pair(found, "dispersion", stored, "d2", ';', "d3");
    if (io_number_of(stored, "sign") > SIGN_AUTO)
        json_object_set_new(found, "dispersion-sign",
                            json_string(io_number_of(stored, "sign") == SIGN_MINUS ? "-" : "+"));
    json_object_set_new(choices, "found", found);
    return choices;
}

bool choices_outdate_version_1(const json_t *plan, const json_t *identity, const job *work) {
    static const char *const defaults[] = {"method", "size", "slice-count", "volume-center"};
    const settings *set = &work->settings;
    const json_t *before = json_object_get(json_object_get(plan, "identity"), "settings");
    const char *kind =
        io_text_of(json_object_get(json_object_get(plan, "choices"), "results"), "scan-kind");
    if (work->request->command != CT)
        return false;
    const bool is_square =
        set->pixel.values[0] == set->pixel.values[tl_max(set->pixel.count, 1) - 1];
    bool differs =
        set->method != METHOD_FBP || set->rings ||
        (set->output_type > 0 && !IS_GIVEN(set, range)) || IS_GIVEN(set, voxel) || set->vectors ||
        (set->geometry == TL_BEAM_CONE && (!is_square || set->bin.count)) || !strstr(kind, " turn");
    for (int i = 0; i < TL_COUNT(defaults); i++)
        differs |= option_origin(option_named(defaults[i], CT), set) == ORIGIN_DEFAULT &&
                   !json_equal(json_object_get(before, defaults[i]),
                               json_object_get(json_object_get(identity, "settings"), defaults[i]));
    return differs;
}
