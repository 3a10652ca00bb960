/* Cone-beam volumes on the GPU just past 2^31 and 2^32 voxels: the last slice equals that slice
 * done alone, which is 1 mm below the source's plane. */
#include "support.h"
#include <cuda_runtime_api.h>

#define CUDA(call) assert_int_equal(call, cudaSuccess)

enum { VIEWS = 4, ROWS = 8, COLUMNS = 2048 };

typedef struct large {
    tl_ct_geometry geometry;
    tl_ct_grid grids[2]; /* the whole, and its last slice */
    tl_array volumes[2], samples, results[2];
} large;

static tl_array on_device(int64_t frames, int64_t rows, int64_t columns) {
    tl_array array = tl_array_3d(NULL, TL_F32, frames, rows, columns);
    array.place = TL_PLACE_CUDA;
    CUDA(cudaMalloc(&array.data, 4 * count_of(&array)));
    return array;
}

static void expect_same_slice(large *scan) {
    for (int i = 0; i < 2; i++) {
        const tl_array last = tl_array_range(&scan->volumes[i], 0, scan->grids[i].slices - 1, 1);
        CUDA(cudaMemcpy(scan->results[i].data, last.data, 4 * count_of(&last), cudaMemcpyDefault));
    }
    assert_true(difference(&scan->results[0], &scan->results[1]) < 6e-3);
}

static void try_fdk(large *scan, const tl_planner_options *planner) {
    const tl_fbp_options options = {sizeof options, .planner = planner, .device_arrays_only = 1};
    for (int i = 0; i < 2; i++) {
        tl_fdk *plan;
        MUST(tl_fdk_create(context, &scan->geometry, &scan->grids[i], &options, &plan, &error));
        MUST(tl_fdk_backproject(plan, &scan->samples, 0, &scan->volumes[i], 0, NULL, &error));
        tl_fdk_destroy(plan);
    }
    expect_same_slice(scan);
}

/* The adjoint, and then the forward projection of the last slice with zeros above it. */
static void try_pair(large *scan, const tl_planner_options *planner) {
    const tl_plan_options options = {sizeof options, planner, .device_arrays_only = 1};
    const tl_array seen = on_device(VIEWS, ROWS, COLUMNS);
    const tl_array rays[] = {noise_array(VIEWS, ROWS, COLUMNS), noise_array(VIEWS, ROWS, COLUMNS)};
    for (int i = 0; i < 2; i++) {
        const tl_array *volume = &scan->volumes[i];
        tl_projector *plan;
        MUST(tl_projector_create(context, &scan->geometry, &scan->grids[i], &options, &plan,
                                 &error));
        MUST(tl_projector_adjoint(plan, &scan->samples, NULL, volume, NULL, &error));
        CUDA(cudaMemset(volume->data, 0, 4 * (count_of(volume) - volume->strides[0])));
        MUST(tl_projector_forward(plan, volume, NULL, &seen, NULL, &error));
        CUDA(cudaMemcpy(rays[i].data, seen.data, 4 * count_of(&seen), cudaMemcpyDefault));
        tl_projector_destroy(plan);
    }
    expect_same_slice(scan);
    assert_true(difference(&rays[0], &rays[1]) < 6e-3);
    CUDA(cudaFree(seen.data));
    free(rays[0].data);
    free(rays[1].data);
}

static void volumes_pass_32_bits(void **state) {
    (void)state;
    static const double angles_rad[] = {0.3, 0.3 + M_PI / 2, 0.3 + M_PI, 0.3 + 3 * M_PI / 2};
    size_t available, total;
    CUDA(cudaMemGetInfo(&available, &total));
    if (available < (size_t)24 << 30)
        skip();
    const tl_array noise = noise_array(VIEWS, ROWS, COLUMNS);
    for (int slices = 513; slices <= 1025; slices += 512) {
        large scan = {{sizeof scan.geometry, TL_BEAM_CONE, TL_DETECTOR_FLAT, VIEWS, ROWS, COLUMNS,
                       angles_rad, 1, 1, NAN, 12000, 12000, .center_row = NAN},
                      .samples = on_device(VIEWS, ROWS, COLUMNS)};
        CUDA(cudaMemcpy(scan.samples.data, noise.data, 4 * count_of(&noise), cudaMemcpyDefault));
        for (int i = 0; i < 2; i++) {
            const int own = i ? 1 : slices;
            scan.grids[i] =
                (tl_ct_grid){sizeof(tl_ct_grid), COLUMNS, 1, .slices = own, (own - 1) / 2.0 - 1};
            scan.volumes[i] = on_device(own, COLUMNS, COLUMNS);
            scan.results[i] = noise_array(1, COLUMNS, COLUMNS);
        }
        const tl_kernel_info *kernel;
        for (int index = 0; (kernel = tl_context_kernel(context, index)); index++) {
            const tl_planner_options planner = {sizeof planner, .kernel = kernel->name};
            if (strcmp(kernel->operation, "cone") == 0)
                try_fdk(&scan, &planner);
            else if (!strcmp(kernel->name, "cuda-pair-cone") ||
                     !strcmp(kernel->name, "cuda-pair-texture"))
                try_pair(&scan, &planner);
        }
        for (int i = 0; i < 2; i++) {
            CUDA(cudaFree(scan.volumes[i].data));
            free(scan.results[i].data);
        }
        CUDA(cudaFree(scan.samples.data));
    }
    free(noise.data);
}

int main(void) {
    use_device(1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(volumes_pass_32_bits)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
