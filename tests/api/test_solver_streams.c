/* The solvers on arrays that the caller keeps on the GPU, and on the caller's stream. */
#include "solver_support.h"
#include <cuda_runtime_api.h>

#define CUDA(call) assert_int_equal(call, cudaSuccess)

/* The samples arrive only after a long fill, so work on any other stream would miss them. */
static void device_arrays_give_the_same_bits(void **state) {
    (void)state;
    const size_t delay_bytes = (size_t)1 << 30;
    for (int i = 0; i < 2 * METHODS; i++) {
        problem made;
        describe(&made, i < METHODS ? TL_BEAM_FAN : TL_BEAM_CONE, 12, 1);
        expose(&made, &(tl_ellipsoid){MU, {2, 1, 0}, {9, 8, 5}, 0}, 1);
        made.options.method = (tl_solver_method)(i % METHODS);
        made.options.max_batch_rows = 5;
        made.settings.iterations = 6;
        const tl_array wanted = new_volume(&made), got = new_volume(&made);
        const size_t bytes = 4 * count_of(&made.samples.projections);
        tl_ct_samples samples = made.samples;
        tl_array volume = wanted;
        tl_call call = tl_call_default();
        tl_solver *plan;
        void *delay;
        samples.projections.place = volume.place = TL_PLACE_CUDA;
        CUDA(cudaMalloc(&samples.projections.data, bytes));
        CUDA(cudaMalloc(&volume.data, 4 * count_of(&volume)));
        CUDA(cudaMalloc(&delay, delay_bytes));
        CUDA(cudaMemcpy(delay, made.samples.projections.data, bytes, cudaMemcpyDefault));
        CUDA(cudaMemset(samples.projections.data, 0, bytes));
        CUDA(cudaDeviceSynchronize());
        CUDA(cudaStreamCreateWithFlags((cudaStream_t *)&call.stream, cudaStreamNonBlocking));
        MUST(tl_solver_create(context, &made.geometry, NULL, &made.options, &plan, &error));
        MUST(tl_solver_run(plan, &made.samples, 0, &wanted, &made.settings, NULL, &error));
        for (int fill = 0; fill < 20; fill++)
            CUDA(cudaMemsetAsync((char *)delay + bytes, fill, delay_bytes - bytes, call.stream));
        CUDA(cudaMemcpyAsync(samples.projections.data, delay, bytes, cudaMemcpyDefault,
                             call.stream));
        MUST(tl_solver_run(plan, &samples, 0, &volume, &made.settings, &call, &error));
        CUDA(cudaMemcpy(got.data, volume.data, 4 * count_of(&volume), cudaMemcpyDefault));
        assert_same_bits(&got, &wanted);
        tl_solver_destroy(plan);
        CUDA(cudaStreamDestroy(call.stream));
        CUDA(cudaFree(samples.projections.data));
        CUDA(cudaFree(volume.data));
        CUDA(cudaFree(delay));
        free(made.samples.projections.data);
        free(wanted.data);
        free(got.data);
    }
}

int main(void) {
    use_device(1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(device_arrays_give_the_same_bits)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
