/* Naming a job's outputs, waiting for a source that is followed, and describing it. */
#include "job/pipeline_start.h"
#include "job/checkpoint/snapshot.h"
#include "job/device.h"
#include "job/follow/follower.h"
#include "job/follow/waiting.h"

static bool reads_gpu(const request *asked) {
    bool found = asked->source.data.place || asked->source.flats.place || asked->source.darks.place;
    for (int i = 0; i < asked->array_count; i++)
        found |= asked->arrays[i].values.place != TL_PLACE_HOST;
    return found;
}

static tl_status start_job(pipeline *line, const request *asked, bool is_one_of_several,
                           tl_error *error) {
    settings *set = &line->work.settings;
    job_start(&line->work, asked);
    if (asked->command != CT || !set->output)
        return TL_OK;
    if (asked->source.path) {
        TL_TRY(name_outputs(set, asked->source.path, is_one_of_several, &line->names, error));
        make_output_folders(&line->names);
    }
    if (IS_SET(set, time_point)) {
        TL_TRY(name_time_point(set, set->time_point, false, &line->names, error));
        make_output_folders(&line->names);
    }
    return TL_OK;
}

static tl_status describe(pipeline *line, const request *asked, bool is_one_of_several,
                          tl_error *error) {
    job *work = &line->work;
    TL_TRY(start_job(line, asked, is_one_of_several, error));
    if (!line->state &&
        !(line->state = tl_calloc(1, (int64_t)line->steps->state_bytes, "a job", error)))
        return TL_ERROR_MEMORY;
    /* Reading an array on a GPU takes the device. */
    if (reads_gpu(asked))
        TL_TRY(job_open_device(work, error));
    return line->steps->describe(line->state, work, error);
}

/* Without NVIDIA's device file, trying for a GPU takes no time, and tells why there is none. */
static bool should_avoid_gpu(const pipeline *line) {
    const job *work = &line->work;
    const settings *given = &work->request->given;
    return line->steps->is_small && given->device.choice <= TL_DEVICE_AUTO && !given->kernel &&
           given->path == UNSET && !line->fills_gpu && !reads_gpu(work->request) &&
           line->steps->is_small(line->state, work) && machine_may_have_gpu();
}

/* Mistakes in the flags should show before the scan, and a pipe's views cannot be asked for again.
 */
static tl_status rehearse(pipeline *line, bool is_one_of_several, tl_error *error) {
    follower *source = line->arriving;
    const settings *set = &line->work.settings;
    if (source->is_rehearsed)
        return TL_OK;
    source->is_rehearsed = true;
    TL_TRY(start_job(line, &line->followed, is_one_of_several, error));
    if (set->output && !names_time(set->output))
        TL_TRY(io_output_check(set->output, set->force || set->resume, NULL, error));
    if (!source->spool || !source->expected || !source->sides.are_there)
        return TL_OK;
    source->is_rehearsing = true;
    const tl_status status = describe(line, &line->followed, is_one_of_several, error);
    source->is_rehearsing = false;
    pipeline_release(line, SHARES_DEVICE);
    return status;
}

/* Points `*asked` at the request that has the follower. OCT works on a pipe as it comes, so only an
 * owner who polls needs it kept. */
static tl_status follow(pipeline *line, const request **asked, bool is_one_of_several, bool waits,
                        tl_error *error) {
    const request *own = *asked;
    const settings *given = &own->given;
    if (!given->follow && (IS_SET(given, expect) || IS_SET(given, idle_time)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--expect and --idle-time need --follow");
    if (!given->follow || (own->arriving && own != &line->followed) ||
        (own->command == OCT && !line->is_polled && own->source.path &&
         io_is_pipe(own->source.path)))
        return TL_OK;
    if (own != &line->followed)
        TL_TRY(follow_begin(line, own, error));
    *asked = &line->followed;
    if (line->arriving->end || (line->is_polled && !waits))
        return TL_OK;
    TL_TRY(rehearse(line, is_one_of_several, error));
    return follow_to_end(line, error);
}

tl_status pipeline_poll(pipeline *line, const request *asked, bool *has_changed, tl_error *error) {
    if (!asked->given.follow)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "only a job with --follow can be polled");
    if (line->work.request != &line->followed || !line->arriving)
        TL_TRY(follow_begin(line, asked, error));
    line->is_polled = true;
    if (!line->arriving->end)
        TL_TRY(rehearse(line, false, error));
    return follow_poll(line, has_changed, error);
}

tl_status pipeline_start_waiting(pipeline *line, const request *asked, bool is_one_of_several,
                                 bool waits, tl_error *error) {
    job *work = &line->work;
    TL_TRY(follow(line, &asked, is_one_of_several, waits, error));
    if (work->avoids_gpu && reads_gpu(asked))
        pipeline_release(line, SHARES_ARRIVALS);
    TL_TRY(describe(line, asked, is_one_of_several, error));
    const bool avoids_gpu = should_avoid_gpu(line);
    if (work->context && avoids_gpu != work->avoids_gpu) {
        pipeline_release(line, SHARES_ARRIVALS);
        TL_TRY(describe(line, asked, is_one_of_several, error));
    }
    work->avoids_gpu = avoids_gpu;
    if (!is_arriving(asked))
        snapshot_take(work, &line->snapshot);
    return TL_OK;
}

tl_status pipeline_start(pipeline *line, const request *asked, bool is_one_of_several,
                         tl_error *error) {
    return pipeline_start_waiting(line, asked, is_one_of_several, false, error);
}
