/* Ending a pipeline's job, and keeping what the next one shares. */
#include "job/pipeline_state.h"
#include "job/device.h"
#include "job/follow/follower.h"

tl_status pipeline_close_files(pipeline *line, tl_status status, tl_error *error) {
    checkpoint_close(line->output.files, status == TL_OK ? NULL : error);
    line->output.files = NULL;
    line->is_resolved = false;
    return status;
}

void pipeline_release(pipeline *line, shared_work shared) {
    pipeline_close_files(line, TL_OK, NULL);
    json_decref((json_t *)line->output.spec.metadata);
    json_decref(line->choices);
    line->output = (sink){0};
    line->choices = NULL;
    line->has_whole_scan = line->is_complete = line->is_reviewed = line->is_inspected = false;
    if (shared < SHARES_SOURCE) {
        json_decref(line->snapshot);
        line->snapshot = NULL;
    }
    if (line->state)
        line->steps->release(line->state, shared);
    if (line->arriving && shared < SHARES_SOURCE)
        follower_drop_file(line->arriving);
    if (shared < SHARES_ARRIVALS) {
        follower_close(line->arriving);
        line->arriving = NULL;
    }
    if (shared >= SHARES_DEVICE)
        return;
    free(line->state);
    line->state = NULL;
    job_settle_device(&line->work);
    job_close(&line->work);
    line->work.avoids_gpu = false;
}
