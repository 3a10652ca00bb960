/* What must hold for any scan: linearity, adjointness, rotation, shift, and no trace of how the
 * work was shared out. */
#include "random_scans.h"

enum { SEEDS = 15 }; /* each beam meets each solver */

/* Two results that each keep within their precision class. */
static double limit_for(operation which) {
    return 2 * (which == FOURIER ? 6e-3 : 1e-4);
}

static float *values_of(const tl_array *array) {
    return array->data;
}

/* Frees both. */
static void assert_agree(const scene *it, operation which, tl_array got, tl_array wanted,
                         double limit) {
    const double miss = difference(&got, &wanted);
    free(got.data);
    free(wanted.data);
    if (!(miss <= limit))
        fail_msg("seed %d, operation %d: they differ by %g", it->seed, which, miss);
}

typedef void (*property)(scene *it, operation which, const tl_array *input);

static void holds_for(property claim, operation first, operation last) {
    for (int seed = 0; seed < SEEDS; seed++)
        for (operation which = first; which <= last; which++) {
            scene it;
            draw_scene(&it, seed);
            const tl_array input = random_array(&it, takes_volume(which), 1);
            if (serves(&it, which))
                claim(&it, which, &input);
            free(input.data);
        }
}

static void mix_into(const tl_array *sum, const tl_array *other) {
    for (int64_t i = 0; i < count_of(sum); i++)
        values_of(sum)[i] = 0.7F * values_of(sum)[i] - 1.9F * values_of(other)[i];
    free(other->data);
}

static void is_linear(scene *it, operation which, const tl_array *input) {
    const tl_array second = random_array(it, takes_volume(which), 2);
    const tl_array wanted = apply(context, it, which, input);
    const tl_array of_second = apply(context, it, which, &second);
    mix_into(&wanted, &of_second);
    mix_into(input, &second);
    assert_agree(it, which, apply(context, it, which, input), wanted, limit_for(which));
}

static void linearity(void **state) {
    (void)state;
    holds_for(is_linear, FBP, FBP_ADJOINT);
}

static double dot(const tl_array *a, const tl_array *b) {
    double sum = 0;
    for (int64_t i = 0; i < count_of(a); i++)
        sum += (double)values_of(a)[i] * values_of(b)[i];
    return sum;
}

static void is_adjoint(scene *it, operation which, const tl_array *volume) {
    const tl_array projections = random_array(it, 0, 2);
    const tl_array there = apply(context, it, which, volume);
    const tl_array back =
        apply(context, it, which == PROJECTOR ? PROJECTOR_ADJOINT : FBP, &projections);
    const double typical =
        sqrt(dot(&there, &there) * dot(&projections, &projections) / (double)count_of(&there));
    const double miss = fabs(dot(&there, &projections) - dot(volume, &back)) / typical;
    if (!(miss <= 1e-4))
        fail_msg("seed %d, operation %d: the products differ by %g", it->seed, which, miss);
    free(projections.data);
    free(there.data);
    free(back.data);
}

static void adjointness(void **state) {
    (void)state;
    holds_for(is_adjoint, PROJECTOR, FBP_ADJOINT);
}

/* A dense copy of a view; the memory that it looked into is freed. */
static tl_array condense(tl_array view, void *memory) {
    const tl_array copy = noise_array(view.shape[0], view.shape[1], view.shape[2]);
    MUST(tl_array_copy(&copy, &view, &error));
    free(memory);
    return copy;
}

/* Adding a quarter turn to every angle turns the slices counterclockwise. */
static void turns_with_the_angles(scene *it, operation which, const tl_array *input) {
    const tl_array before = apply(context, it, which, input);
    tl_array turned = tl_array_range(&before, 2, it->grid.size - 1, it->grid.size);
    turned.strides[1] = -1, turned.strides[2] = it->grid.size;
    for (int view = 0; view < it->geometry.views; view++)
        it->angles_rad[view] += M_PI / 2;
    assert_agree(it, which, apply(context, it, which, input), condense(turned, before.data),
                 limit_for(which));
}

static void rotation(void **state) {
    (void)state;
    holds_for(turns_with_the_angles, FBP, PROJECTOR_ADJOINT);
}

static tl_array crop(tl_array volume, int64_t first_line, int64_t first_column, int64_t size) {
    const tl_array lines = tl_array_range(&volume, 1, first_line, size);
    return condense(tl_array_range(&lines, 2, first_column, size), volume.data);
}

/* A grid moved 3 voxels right and 2 up finds the same values in the same places. */
static void shifts_with_the_grid(scene *it, operation which, const tl_array *input) {
    const int64_t shared = it->grid.size - 3;
    const tl_array wanted = crop(apply(context, it, which, input), 0, 3, shared);
    it->grid.center_x_mm = 3 * it->grid.voxel_mm;
    it->grid.center_y_mm = 2 * it->grid.voxel_mm;
    assert_agree(it, which, crop(apply(context, it, which, input), 2, 0, shared), wanted,
                 limit_for(which));
}

static void shift(void **state) {
    (void)state;
    holds_for(shifts_with_the_grid, FBP, PROJECTOR_ADJOINT);
}

/* The planner may take another kernel for smaller batches, so bits may change. */
static void ignores_batches(scene *it, operation which, const tl_array *input) {
    const tl_array wanted = apply(context, it, which, input);
    it->batch_rows = 1 + it->seed % 2;
    assert_agree(it, which, apply(context, it, which, input), wanted, 1e-4);
}

static void chunking(void **state) {
    (void)state;
    holds_for(ignores_batches, FBP, FOURIER);
    holds_for(ignores_batches, SOLVER, SOLVER);
}

static tl_array apply_on_threads(int threads, const scene *it, operation which,
                                 const tl_array *input) {
    tl_context_options options = tl_context_options_default();
    options.device = tl_context_device(context)->place ? TL_DEVICE_CUDA : TL_DEVICE_CPU;
    options.threads = threads;
    tl_context *own;
    MUST(tl_context_create(&options, &own, &error));
    const tl_array output = apply(own, it, which, input);
    tl_context_destroy(own);
    return output;
}

static void ignores_threads(scene *it, operation which, const tl_array *input) {
    assert_agree(it, which, apply_on_threads(2 + it->seed % 4, it, which, input),
                 apply_on_threads(1, it, which, input), 0);
}

static void thread_count(void **state) {
    (void)state;
    holds_for(ignores_threads, FBP, CORRECTION);
}

int main(int count, char **words) {
    (void)words;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(linearity), cmocka_unit_test(adjointness),
                                       cmocka_unit_test(rotation),  cmocka_unit_test(shift),
                                       cmocka_unit_test(chunking),  cmocka_unit_test(thread_count)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
