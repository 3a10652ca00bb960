/* Arrays that the caller keeps on the GPU, and the caller's stream. */
#include "support.h"
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>

#define CUDA(call) assert_int_equal(call, cudaSuccess)

static tl_array on_device(tl_array array) {
    array.place = TL_PLACE_CUDA;
    CUDA(cudaMalloc(&array.data, 4 * count_of(&array)));
    return array;
}

/* The input arrives on the stream only after a long fill, so work on any other stream would miss
 * it. */
static void work_follows_the_callers_stream(void **state) {
    (void)state;
    fan_scan scan;
    make_scan(&scan, 60, 140, 50);
    const tl_array result = noise_array(140, 50, 50), volume = on_device(scan.volume);
    const tl_array source = on_device(scan.samples.projections),
                   delay = on_device(tl_array_3d(NULL, TL_F32, 256, 1024, 1024));
    const size_t bytes = 4 * count_of(&source);
    tl_ct_samples samples = scan.samples;
    tl_call call = tl_call_default();
    tl_fbp *plan;
    samples.projections = on_device(source);
    CUDA(cudaMemcpy(source.data, scan.samples.projections.data, bytes, cudaMemcpyDefault));
    CUDA(cudaStreamCreateWithFlags((cudaStream_t *)&call.stream, cudaStreamNonBlocking));
    for (int index = 0; next_kernel(&scan, 0, &index, &plan); tl_fbp_destroy(plan)) {
        MUST(tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error));
        for (int to_host = 0; to_host < 2; to_host++) {
            memset(result.data, 0, 4 * count_of(&result));
            CUDA(cudaMemsetAsync(samples.projections.data, 0, bytes, call.stream));
            for (int i = 0; i < 20; i++)
                CUDA(cudaMemsetAsync(delay.data, i, 4 * count_of(&delay), call.stream));
            CUDA(cudaMemcpyAsync(samples.projections.data, source.data, bytes, cudaMemcpyDefault,
                                 call.stream));
            MUST(tl_fbp_run(plan, &samples, to_host ? &result : &volume, &call, &error));
            if (!to_host)
                CUDA(cudaMemcpyAsync(result.data, volume.data, 4 * count_of(&volume),
                                     cudaMemcpyDefault, call.stream));
            CUDA(cudaStreamSynchronize(call.stream));
            assert_same_bits(&result, &scan.volume);
        }
    }
    CUDA(cudaStreamDestroy(call.stream));
    void *const owned[] = {volume.data, source.data, delay.data, samples.projections.data};
    for (int i = 0; i < 4; i++)
        CUDA(cudaFree(owned[i]));
    free(result.data);
    free_scan(&scan);
}

/* Whole volumes just past 2^31 and 2^32 elements: the last slice equals that slice done alone. */
static void volumes_pass_32_bits(void **state) {
    (void)state;
    enum { ROWS = 65 };
    size_t available, total;
    CUDA(cudaMemGetInfo(&available, &total));
    if (available < (size_t)20 << 30)
        skip();
    for (int size = 5750; size <= 8150; size += 2400) {
        fan_scan scan;
        make_scan(&scan, 3, 1, size);
        const tl_array projections = noise_array(3, ROWS, size), last = noise_array(1, size, size);
        const tl_array volume = on_device(tl_array_3d(NULL, TL_F32, ROWS, size, size));
        tl_ct_samples all = scan.samples, one = scan.samples;
        tl_fbp_options options = tl_fbp_options_default();
        tl_planner_options planner = tl_planner_options_default();
        all.projections = on_device(projections);
        one.projections = tl_array_range(&all.projections, 1, ROWS - 1, 1);
        scan.geometry.rows = ROWS;
        options.device_arrays_only = 1;
        options.planner = &planner;
        CUDA(cudaMemcpy(all.projections.data, projections.data, 4 * count_of(&projections),
                        cudaMemcpyDefault));
        for (int index = 0; tl_context_kernel(context, index); index++) {
            tl_fbp *plan;
            planner.kernel = tl_context_kernel(context, index)->name;
            if (strcmp(tl_context_kernel(context, index)->operation, "backproject") != 0)
                continue;
            const tl_array first = tl_array_range(&volume, 0, 0, 1);
            CUDA(cudaMemset(volume.data, 0xff, 4 * count_of(&volume)));
            MUST(tl_fbp_create(context, &scan.geometry, NULL, &options, &plan, &error));
            MUST(tl_fbp_run(plan, &all, &volume, NULL, &error));
            MUST(tl_fbp_run(plan, &one, &first, NULL, &error));
            CUDA(cudaMemcpy(last.data, tl_array_range(&volume, 0, ROWS - 1, 1).data,
                            4 * count_of(&last), cudaMemcpyDefault));
            CUDA(cudaMemcpy(scan.volume.data, first.data, 4 * count_of(&last), cudaMemcpyDefault));
            assert_same_bits(&last, &scan.volume);
            tl_fbp_destroy(plan);
        }
        CUDA(cudaFree(volume.data));
        CUDA(cudaFree(all.projections.data));
        free(projections.data);
        free(last.data);
        free_scan(&scan);
    }
}

/* As a display would have it: RGBA in the caller's pitched buffer, with the complex values beside
 * it. */
static void oct_writes_into_the_callers_buffers(void **state) {
    (void)state;
    enum { SAMPLES = 1024, DEPTHS = 512, ASCANS = 300 };
    static uint32_t wanted[DEPTHS][ASCANS], got[DEPTHS][ASCANS];
    const tl_array host = noise_array(1, ASCANS, SAMPLES),
                   field = noise_array(1, DEPTHS, 2 * ASCANS),
                   copied = noise_array(1, DEPTHS, 2 * ASCANS);
    const tl_array spectra = on_device(host), device_field = on_device(field);
    const tl_oct_options options = {sizeof options, .ascans = ASCANS};
    tl_oct_chain chain = tl_oct_chain_default();
    tl_oct_images images = {sizeof images,
                            .field = tl_oct_channel_array(field.data, TL_F32, 1, DEPTHS, ASCANS, 2),
                            .picture = tl_oct_channel_array(wanted, TL_U8, 1, DEPTHS, ASCANS, 4)};
    tl_call call = tl_call_default();
    tl_oct *plan;
    size_t pitch;
    chain.samples = SAMPLES;
    chain.white = 30;
    MUST(tl_oct_create(context, &chain, &options, &plan, &error));
    MUST(tl_oct_run(plan, &host, &images, NULL, &error));
    CUDA(cudaStreamCreateWithFlags((cudaStream_t *)&call.stream, cudaStreamNonBlocking));
    CUDA(cudaMallocPitch(&images.picture.data, &pitch, sizeof *got, DEPTHS));
    images.picture.strides[1] = (int64_t)pitch;
    images.picture.strides[0] = (int64_t)pitch * DEPTHS;
    images.field.data = device_field.data;
    images.field.place = images.picture.place = TL_PLACE_CUDA;
    CUDA(cudaMemcpyAsync(spectra.data, host.data, 4 * count_of(&host), cudaMemcpyDefault,
                         call.stream));
    MUST(tl_oct_run(plan, &spectra, &images, &call, &error));
    CUDA(cudaMemcpy2DAsync(got, sizeof *got, images.picture.data, pitch, sizeof *got, DEPTHS,
                           cudaMemcpyDefault, call.stream));
    CUDA(cudaMemcpyAsync(copied.data, device_field.data, 4 * count_of(&field), cudaMemcpyDefault,
                         call.stream));
    CUDA(cudaStreamSynchronize(call.stream));
    assert_memory_equal(got, wanted, sizeof got);
    assert_same_bits(&copied, &field);
    tl_oct_destroy(plan);
    CUDA(cudaStreamDestroy(call.stream));
    void *const owned[] = {spectra.data, device_field.data, images.picture.data};
    for (int i = 0; i < 3; i++)
        CUDA(cudaFree(owned[i]));
    free(host.data);
    free(field.data);
    free(copied.data);
}

/* Says whether a plan's life leaves a new thread its context: one of its own, or none. */
static void *keeps_its_context(void *makes_one) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CUresult (*get)(CUcontext *), (*create)(CUcontext *, unsigned, CUdevice), (*destroy)(CUcontext);
    *(void **)&get = dlsym(driver, "cuCtxGetCurrent");
    *(void **)&create = dlsym(driver, "cuCtxCreate_v2");
    *(void **)&destroy = dlsym(driver, "cuCtxDestroy_v2");
    CUcontext before = NULL, after = NULL;
    if (makes_one && create(&before, 0, 0) != CUDA_SUCCESS)
        return NULL;
    fan_scan scan;
    make_scan(&scan, 20, 2, 30);
    tl_fbp *plan = NULL;
    tl_status status = tl_fbp_create(context, &scan.geometry, NULL, NULL, &plan, &error);
    if (status == TL_OK)
        status = tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error);
    tl_fbp_destroy(plan);
    free_scan(&scan);
    get(&after);
    if (before)
        destroy(before);
    return status == TL_OK && after == before ? driver : NULL;
}

static void a_thread_keeps_its_context(void **state) {
    for (int has_one = 0; has_one < 2; has_one++) {
        pthread_t thread;
        void *is_kept = NULL, *makes_one = has_one ? (void *)state : NULL;
        assert_int_equal(pthread_create(&thread, NULL, keeps_its_context, makes_one), 0);
        assert_int_equal(pthread_join(thread, &is_kept), 0);
        assert_non_null(is_kept);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_follows_the_callers_stream),
        cmocka_unit_test(volumes_pass_32_bits),
        cmocka_unit_test(a_thread_keeps_its_context),
        cmocka_unit_test(oct_writes_into_the_callers_buffers),
    };
    use_device(1);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
