/* Changing only the flags that differ, so that the job keeps all that it can. */
#include "viewer/tuned_job.h"
#include "core/sizes.h"
#include "viewer/controls.h"

static tl_status create(tuned_job *tuned, const subject *shown, tl_error *error) {
    tuned_close(tuned);
    TL_TRY(tl_job_create(shown->mode == TL_VIEWER_CT ? TL_JOB_CT : TL_JOB_OCT, &shown->source, NULL,
                         &tuned->job, error));
    for (int i = 0; i < shown->array_count; i++)
        TL_TRY(
            tl_job_set_array(tuned->job, shown->arrays[i].name, &shown->arrays[i].values, error));
    tuned->flags = json_object();
    return TL_OK;
}

/* Flags that go are taken back first, so that their rivals can be set. */
tl_status tuned_set_flags(tuned_job *tuned, const subject *shown, json_t *wanted, tl_error *error) {
    const char *name;
    json_t *value;
    void *next;
    if (!tuned->flags)
        TL_TRY(create(tuned, shown, error));
    if (!json_equal(wanted, tuned->flags))
        tuned_forget_frame(tuned);
    json_object_foreach_safe(tuned->flags, next, name, value) {
        if (json_object_get(wanted, name))
            continue;
        TL_TRY(tl_job_set(tuned->job, name, NULL, error));
        json_object_del(tuned->flags, name);
    }
    json_object_foreach (wanted, name, value) {
        if (json_equal(value, json_object_get(tuned->flags, name)))
            continue;
        TL_TRY(tl_job_set(tuned->job, name, json_string_value(value), error));
        json_object_set_new(tuned->flags, name, json_copy(value));
    }
    return TL_OK;
}

tl_status tuned_set_changes(tuned_job *tuned, const subject *shown, json_t *changes,
                            tl_error *error) {
    static const char *const flags_of_files[] = {"output", "preview", "resume", "save-shifts"};
    json_t *wanted;
    tl_status status;
    TL_STEP(controls_merge(shown, changes, &wanted, error));
    for (int i = 0; i < TL_COUNT(flags_of_files); i++)
        json_object_del(wanted, flags_of_files[i]);
    status = tuned_set_flags(tuned, shown, wanted, error);
done:
    json_decref(wanted);
    return status;
}

tl_status tuned_make_frame(tuned_job *tuned, const tl_array *frames, int64_t index,
                           const tl_call *call, tl_error *error) {
    if (tuned->frame && tuned->frame_index == index)
        return TL_OK;
    if (!tuned->frame)
        TL_TRY(TL_NEW(tuned->frame, frames->shape[1] * frames->shape[2], "a B-scan", error));
    const tl_array frame = tl_array_3d(tuned->frame, TL_F32, 1, frames->shape[1], frames->shape[2]);
    const tl_status status = tl_job_run(tuned->job, &frame, index, call, error);
    tuned->frame_index = status == TL_OK ? index : -1;
    return status;
}

void tuned_forget_frame(tuned_job *tuned) {
    free(tuned->frame);
    tuned->frame = NULL;
}

json_t *tuned_summary(const tuned_job *tuned) {
    return json_loads(tl_job_get_summary(tuned->job), 0, NULL);
}

void tuned_close(tuned_job *tuned) {
    tl_job_destroy(tuned->job);
    json_decref(tuned->flags);
    free(tuned->frame);
    *tuned = (tuned_job){0};
}
