/* Each plane that the page can name, and the call that makes it. */
#include "viewer/pictures.h"
#include "core/sizes.h"
#include "viewer/controls.h"
#include <stdatomic.h>

static tl_status place(picture *made, const json_t *asked, bool has_one_bin, tl_error *error) {
    TL_TRY(window_place(&made->part, asked, has_one_bin, error));
    made->pixels = malloc(sizeof(float) * (size_t)(made->part.count[0] * made->part.count[1]));
    return made->pixels ? TL_OK : TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for a picture");
}

static tl_status make_ct_plane(const tuned_job *tuned, tl_plane_kind kind, const json_t *asked,
                               picture *made, const tl_call *call, tl_error *error) {
    tl_job_extents extents = tl_job_extents_default();
    TL_TRY(tl_job_get_extents(tuned->job, &extents, call, error));
    made->part = kind < TL_PLANE_PROJECTION
                     ? planes_across((int)kind, extents.volume, extents.spacing_mm)
                     : planes_across(kind == TL_PLANE_SINOGRAM, extents.integrals, (double[3]){0});
    TL_TRY(place(made, asked, true, error));
    const window *part = &made->part;
    const tl_plane plane = {sizeof plane, kind,           part->index,
                            part->bin[0], part->first[0], part->first[1]};
    const tl_array pixels = tl_array_2d(made->pixels, TL_F32, part->count[0], part->count[1]);
    return tl_job_get_plane(tuned->job, &plane, &pixels, call, error);
}

static tl_status make_oct_frame(tuned_job *tuned, const json_t *asked, picture *made,
                                const tl_call *call, tl_error *error) {
    tl_job_output output = tl_job_output_default();
    TL_TRY(tl_job_resolve(tuned->job, &output, call, error));
    if (output.frames.type != TL_F32 || output.frames.ndim != 3)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a picture takes --output-values db or linear");
    if (output.frames.shape[0] < 1)
        return TL_FAIL(error, TL_ERROR_DATA, "no whole B-scan has come");
    made->part = planes_across(0, output.frames.shape, output.spacing_mm);
    TL_TRY(place(made, asked, false, error));
    TL_TRY(tuned_make_frame(tuned, &output.frames, made->part.index, call, error));
    const tl_array values =
        tl_array_2d(tuned->frame, TL_F32, output.frames.shape[1], output.frames.shape[2]);
    stored_array frame = stored_from_memory(&values, output.spacing_mm);
    window part = made->part;
    part.index = 0;
    return stored_read(&frame, 0, &part, made->pixels, call, error);
}

/* A volume's file is opened again for another time point. */
static tl_status open_stored(picture_maker *maker, json_t *changes, const tl_call *call,
                             tl_error *error) {
    const subject *shown = maker->shown;
    const tl_source *source = &shown->source;
    json_t *flags;
    tl_file *file = NULL;
    tl_status status;
    TL_STEP(controls_merge(shown, changes, &flags, error));
    const char *given = json_string_value(json_object_get(flags, "time-point")),
               *time_point = given ? given : "0";
    if (maker->stored.shape[0] && strcmp(time_point, maker->time_point) == 0)
        goto done;
    if (source->path)
        TL_STEP(subject_open_file(shown, shown->mode == TL_VIEWER_VOLUME ? time_point : NULL, &file,
                                  call, error));
    stored_close(&maker->stored);
    maker->stored =
        file ? stored_from_file(file) : stored_from_memory(&source->data, source->spacing_mm);
    snprintf(maker->time_point, sizeof maker->time_point, "%s", time_point);
done:
    json_decref(flags);
    return status;
}

static tl_status make_stored_plane(picture_maker *maker, int axis, const json_t *asked,
                                   picture *made, const tl_call *call, tl_error *error) {
    TL_TRY(open_stored(maker, json_object_get(asked, "changes"), call, error));
    made->part = planes_across(axis, maker->stored.shape, maker->stored.spacing_mm);
    TL_TRY(place(made, asked, false, error));
    return stored_read(&maker->stored, axis, &made->part, made->pixels, call, error);
}

/* The number of the named plane among those of a mode, or -1. */
static int plane_number(tl_viewer_mode mode, const char *name) {
    static const char *const names[][6] = {
        [TL_VIEWER_CT] = {"axial", "coronal", "sagittal", "projection", "sinogram"},
        [TL_VIEWER_OCT] = {"spectra", "bscan", "en-face"},
        [TL_VIEWER_VOLUME] = {"axial", "coronal", "sagittal"}};
    for (int i = 0; name && names[mode][i]; i++)
        if (strcmp(name, names[mode][i]) == 0)
            return i;
    return -1;
}

tl_status pictures_make(picture_maker *maker, const json_t *asked, picture *made,
                        const tl_call *call, tl_error *error) {
    enum { SPECTRA, BSCAN, EN_FACE };
    const tl_viewer_mode mode = maker->shown->mode;
    const int plane = plane_number(mode, json_string_value(json_object_get(asked, "plane")));
    if (plane < 0 || (mode == TL_VIEWER_OCT && plane == SPECTRA && maker->shown->is_followed))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "there is no such plane");
    if (mode == TL_VIEWER_VOLUME || (mode == TL_VIEWER_OCT && plane == SPECTRA))
        return make_stored_plane(maker, plane, asked, made, call, error);
    const bool has_own_job =
        mode == TL_VIEWER_OCT && plane == EN_FACE && !maker->shown->is_followed;
    tuned_job *tuned = has_own_job ? &maker->en_face : &maker->main;
    TL_TRY(tuned_set_changes(tuned, maker->shown, json_object_get(asked, "changes"), error));
    TL_TRY(mode == TL_VIEWER_CT
               ? make_ct_plane(tuned, (tl_plane_kind)plane, asked, made, call, error)
               : make_oct_frame(tuned, asked, made, call, error));
    made->summary = tuned_summary(tuned);
    return TL_OK;
}

static tl_status inspect_scan(picture_maker *maker, const tl_call *call, tl_error *error) {
    const tuned_job *tuned = &maker->main;
    tl_job_extents extents = tl_job_extents_default();
    TL_TRY(tl_job_get_extents(tuned->job, &extents, call, error));
    maker->details = tuned_summary(tuned);
    TL_TRY(tl_job_hold_estimates(tuned->job, call, error));
    json_t *held = json_deep_copy(maker->shown->given);
    EACH_OPTION (row, CT) {
        const char *text = tl_job_get_value(tuned->job, row->name);
        if (text && row->kind != TEXTS) {
            json_object_set_new(tuned->flags, row->name, json_string_nocheck(text));
            json_object_set_new(held, row->name, json_string_nocheck(text));
        }
    }
    maker->shown->held = held;
    return TL_OK;
}

static tl_status inspect(picture_maker *maker, const tl_call *call, tl_error *error) {
    TL_TRY(tuned_set_changes(&maker->main, maker->shown, NULL, error));
    if (maker->shown->mode == TL_VIEWER_CT)
        return inspect_scan(maker, call, error);
    TL_TRY(tl_job_resolve(maker->main.job, NULL, call, error));
    maker->details = tuned_summary(&maker->main);
    return TL_OK;
}

static tl_status describe_volume(picture_maker *maker, const tl_call *call, tl_error *error) {
    TL_TRY(open_stored(maker, NULL, call, error));
    const tl_source *source = &maker->shown->source;
    if (!maker->stored.file) {
        maker->details = json_pack("{ss so?}", "type", tl_type_name(source->data.type), "metadata",
                                   json_loads(source->metadata, 0, NULL));
        return TL_OK;
    }
    const tl_file_info *info = tl_file_describe(maker->stored.file);
    maker->details = json_loads(info->details, 0, NULL);
    json_object_update_new(
        maker->details, json_pack("{sI ss ss}", "volumes", (json_int_t)info->volumes, "format",
                                  info->format, "type", tl_type_name(info->types[TL_STACK_DATA])));
    return TL_OK;
}

tl_status pictures_open(picture_maker *maker, subject *shown, const tl_call *call,
                        tl_error *error) {
    maker->shown = shown;
    if (shown->mode == TL_VIEWER_VOLUME)
        return describe_volume(maker, call, error);
    if (!shown->is_followed)
        return inspect(maker, call, error);
    maker->retired = json_array();
    tl_job_arrival first = tl_job_arrival_default();
    TL_TRY(tuned_set_changes(&maker->main, shown, NULL, error));
    return tl_job_poll(maker->main.job, &first, error);
}

/* A scan that only paused was inspected too early. Other threads may still read what was found. */
static void forget_inspection(picture_maker *maker) {
    json_array_append_new(maker->retired, atomic_exchange(&maker->details, NULL));
    json_array_append_new(maker->retired, atomic_exchange(&maker->shown->held, NULL));
    maker->was_whole = false;
}

/* If the inspection fails, a picture will say why, and the page may be able to mend it. */
tl_status pictures_poll(picture_maker *maker, tl_job_arrival *arrival, const tl_call *call,
                        tl_error *error) {
    TL_TRY(tl_job_poll(maker->main.job, arrival, error));
    if (arrival->has_changed)
        tuned_forget_frame(&maker->main);
    if (maker->was_whole && (arrival->has_changed || !arrival->is_complete))
        forget_inspection(maker);
    if (arrival->is_complete && !maker->was_whole)
        inspect(maker, call, &(tl_error){0});
    maker->was_whole |= arrival->is_complete;
    return TL_OK;
}

void pictures_close(picture_maker *maker) {
    tuned_close(&maker->main);
    tuned_close(&maker->en_face);
    stored_close(&maker->stored);
    json_decref(maker->details);
    json_decref(maker->retired);
}
