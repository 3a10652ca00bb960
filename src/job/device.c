/* Opening a job's device. A GPU takes some tenths of a second to start, so that can happen on a
 * thread of its own while the job looks at its data. */
#include "job/device.h"
#include "core/sizes.h"
#include "io/notes.h"
#include <pthread.h>
#include <unistd.h>

typedef struct device_opening {
    tl_context_options options;
    pthread_t thread;
    tl_context *context;
    tl_error why;
} device_opening;

bool machine_may_have_gpu(void) {
    return access("/dev/nvidiactl", F_OK) == 0;
}

/* A source on a GPU chooses that GPU. */
static tl_status choose_device(const job *work, tl_context_options *options, tl_error *error) {
    const settings *set = &work->settings;
    const device_setting *asked = &set->device;
    const tl_array *data = &work->request->source.data;
    options->device =
        work->avoids_gpu ? TL_DEVICE_CPU : (tl_device_choice)tl_max(asked->choice, TL_DEVICE_AUTO);
    options->device_index = asked->index;
    if (work->ranks.local_rank && !asked->has_index && options->device != TL_DEVICE_CPU)
        options->device_index = work->ranks.local_rank % (int)tl_max(tl_gpu_count(), 1);
    options->threads = job_threads(work);
    if (data->place == TL_PLACE_HOST)
        return TL_OK;
    if (asked->choice == TL_DEVICE_CPU || (asked->has_index && asked->index != data->device_index))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the array is on cuda:%d, and --device names another; leave it out",
                       data->device_index);
    options->device = TL_DEVICE_CUDA;
    options->device_index = data->device_index;
    return TL_OK;
}

static void *create_context(void *any_opening) {
    device_opening *opening = any_opening;
    opening->why.status = tl_context_create(&opening->options, &opening->context, &opening->why);
    return NULL;
}

/* A GPU that is asked for and absent is reported before any work. */
tl_status job_start_device(job *work, tl_error *error) {
    tl_context_options options = tl_context_options_default();
    TL_TRY(choose_device(work, &options, error));
    const bool may_wait = options.device == TL_DEVICE_AUTO ||
                          (options.device == TL_DEVICE_CUDA && machine_may_have_gpu());
    if (!work->context && may_wait) {
        TL_TRY(TL_NEW(work->opening, 1, "a context", error));
        work->opening->options = options;
        REFINE(&work->settings, threads, options.threads);
        if (pthread_create(&work->opening->thread, NULL, create_context, work->opening) == 0)
            return TL_OK;
        free(work->opening);
        work->opening = NULL;
    }
    return job_await_device(work, error);
}

static tl_status finish_opening(job *work, tl_error *error) {
    pthread_join(work->opening->thread, NULL);
    const tl_error why = work->opening->why;
    work->context = work->opening->context;
    free(work->opening);
    work->opening = NULL;
    return why.status == TL_OK ? TL_OK : TL_FAIL(error, why.status, "%s", why.message);
}

tl_status job_await_device(job *work, tl_error *error) {
    settings *set = &work->settings;
    tl_context_options options = tl_context_options_default();
    TL_TRY(work->opening ? finish_opening(work, error) : choose_device(work, &options, error));
    if (!work->context)
        TL_TRY(tl_context_create(&options, &work->context, error));
    const tl_device_info *device = tl_context_device(work->context);
    REFINE(set, device,
           (device_setting){job_gpu(work) ? TL_DEVICE_CUDA : TL_DEVICE_CPU, device->device_index,
                            true});
    REFINE(set, threads, device->threads);
    job_report(work, "{so}", "device-name", io_json_text(device->name));
    return TL_OK;
}

void job_settle_device(job *work) {
    if (work->opening)
        finish_opening(work, NULL);
}

tl_status job_open_device(job *work, tl_error *error) {
    TL_TRY(job_await_device(work, error));
    const tl_device_info *device = tl_context_device(work->context);
    if (work->ranks.cores == 1 && device->threads == 1 &&
        sysconf(_SC_NPROCESSORS_ONLN) >= 4L * work->ranks.local_size)
        job_note(work, "each rank is bound to one core; for more, give mpirun --bind-to none or "
                       "srun --cpus-per-task");
    if (work->avoids_gpu)
        job_note(work, "running on the CPU: so small a job takes less time there than a GPU takes "
                       "to start; see --device");
    if (device->fallback_reason)
        job_note(work, "running on the CPU: %s", device->fallback_reason);
    return TL_OK;
}
