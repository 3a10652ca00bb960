/* The probe's buffers on the device, and the beginning and end of a result. */
#include "probe/lab.h"

/* Kernels read a little past a working set: the neighbor of its last element. */
enum { SLACK_BYTES = 4096 };

/* Eight times the last cache leaves it no say. Arrays are copies, so a trial may need several. A
 * CPU may report the caches of all its dies together, of which one core reaches a part. */
static void size_working_sets(tl_lab *lab) {
    const int64_t cache = tl_min(lab->limits.cache_bytes, (lab->is_gpu ? 128 : 32) * TL_MIB);
    const int64_t most = tl_min(lab->backend->free_bytes() / 8, 1024 * TL_MIB);
    lab->far_bytes = (int64_t)1 << tl_log2(tl_min(tl_max(16 * cache - 1, 128 * TL_MIB), most));
    lab->middle_bytes = (int64_t)1 << tl_log2(tl_min(cache / 3, lab->far_bytes / 8));
}

tl_status tl_lab_open(tl_lab *lab) {
    const tl_backend *backend = lab->backend;
    TL_TRY(backend->probe->get_limits(&lab->context->device, &lab->limits, lab->error));
    size_working_sets(lab);
    if (!lab->options.indices && lab->far_bytes < 64 * TL_MIB)
        return TL_FAIL(lab->error, TL_ERROR_MEMORY,
                       "the probe needs 512 MiB of free memory on the device");
    TL_TRY(backend->stream_create(&lab->stream, lab->error));
    TL_TRY(backend->event_create(&lab->started, lab->error));
    TL_TRY(backend->event_create(&lab->stopped, lab->error));
    return backend->allocate(TL_MEMORY_DEVICE, sizeof(tl_probe_chased), &lab->chased, lab->error);
}

tl_status tl_lab_allocate(tl_lab *lab, int64_t source_bytes, int64_t scratch_bytes) {
    const tl_backend *backend = lab->backend;
    const tl_probe_backend *probe = backend->probe;
    const int64_t bytes = tl_round_up(source_bytes, SLACK_BYTES) + SLACK_BYTES;
    TL_TRY(backend->allocate(TL_MEMORY_DEVICE, bytes, &lab->source, lab->error));
    TL_TRY(backend->allocate(TL_MEMORY_DEVICE, scratch_bytes, &lab->scratch, lab->error));
    tl_probe_task fill = tl_task(lab, TL_PROBE_FILL, TL_VIA_GLOBAL, bytes / 4 / TL_WRITTEN_WORDS);
    tl_probe_usage usage;
    tl_status status;
    fill.output = lab->source;
    if (probe->open)
        TL_STEP(probe->open(&fill, lab->stream, &usage, lab->error));
    TL_STEP(probe->launch(&fill, lab->stream, lab->error));
    status = backend->stream_finish(lab->stream, lab->error);
done:
    if (probe->close)
        probe->close(&fill);
    return status;
}

void tl_lab_close(tl_lab *lab) {
    lab->backend->stream_destroy(lab->stream);
    lab->backend->event_destroy(lab->started);
    lab->backend->event_destroy(lab->stopped);
    lab->backend->release(TL_MEMORY_DEVICE, lab->source);
    lab->backend->release(TL_MEMORY_DEVICE, lab->scratch);
    lab->backend->release(TL_MEMORY_DEVICE, lab->chased);
}

tl_status tl_download(const tl_lab *lab, void *to, const void *from, int64_t bytes) {
    TL_TRY(lab->backend->copy(to, from, bytes, lab->stream, lab->error));
    return lab->backend->stream_finish(lab->stream, lab->error);
}

tl_array tl_on_device(const tl_lab *lab, tl_array array) {
    array.place = lab->context->device.info.place;
    array.device_index = lab->context->device.info.device_index;
    return array;
}

/* A CPU shares its caches and its clock with whatever else runs. */
void tl_begin(tl_lab *lab, tl_probe_result heading) {
    heading.question = lab->question;
    tl_sheet_start(&lab->sheet, heading, lab->is_gpu ? 1.075 : 1.25);
}

void tl_begin_rates(tl_lab *lab, const char *id, const char *title, const char *x_name,
                    const char *method) {
    tl_begin(lab, (tl_probe_result){.id = id,
                                    .title = title,
                                    .method = method,
                                    .x_name = x_name,
                                    .unit = "GB/s",
                                    .higher_is_better = 1});
}

void tl_usage_facts(tl_lab *lab, const char *subject, tl_probe_usage usage) {
    tl_fact(&lab->sheet, subject, "registers", usage.registers);
    tl_fact(&lab->sheet, subject, "local bytes", usage.local_bytes);
    if (usage.occupancy > 0)
        tl_fact(&lab->sheet, subject, "occupancy (%)", 100 * usage.occupancy);
}

tl_status tl_publish(tl_lab *lab) {
    TL_TRY(tl_sheet_finish(&lab->sheet, lab->error));
    lab->report(lab->options.user, &lab->sheet.result);
    return TL_OK;
}
