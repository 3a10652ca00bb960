/* The public job over memory: its result, changing a flag, cancelling, and what it refuses. */
#include "support.h"
#include <tomolith/file.h>
#include <tomolith/job.h>
#include <unistd.h>

enum { VIEWS = 90, ROWS = 6, COLUMNS = 40 };

static const char *device;
static fan_scan scan;
static tl_source source;

static tl_job *job_with(const char *const *flags) {
    tl_job *job;
    MUST(tl_job_create(TL_JOB_CT, &source, flags, &job, &error));
    MUST(tl_job_set(job, "device", device, &error));
    MUST(tl_job_set(job, "precision", "exact", &error));
    return job;
}

/* New memory, for free(). */
static tl_array run_whole(tl_job *job) {
    tl_job_output output = tl_job_output_default();
    MUST(tl_job_resolve(job, &output, NULL, &error));
    const int64_t *shape = output.frames.shape;
    const tl_array volume = noise_array(shape[0], shape[1], shape[2]);
    MUST(tl_job_run(job, &volume, 0, NULL, &error));
    return volume;
}

static tl_array run_fresh(const char *const *flags) {
    tl_job *job = job_with(flags);
    const tl_array volume = run_whole(job);
    tl_job_destroy(job);
    return volume;
}

static void gives_what_a_plan_gives(void **state) {
    (void)state;
    const tl_planner_options planner = {sizeof planner, .precision = TL_PRECISION_EXACT};
    const tl_fbp_options options = {sizeof options, TL_FILTER_HANN, 1.5, .planner = &planner};
    tl_fbp *plan;
    MUST(tl_fbp_create(context, &scan.geometry, NULL, &options, &plan, &error));
    MUST(tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error));
    tl_fbp_destroy(plan);
    const tl_array volume =
        run_fresh((const char *[]){"filter", "hann", "object-width", "1.5", NULL});
    assert_true(difference(&volume, &scan.volume) < 1e-6);
    free(volume.data);
}

static void a_slice_follows_each_change(void **state) {
    (void)state;
    static const char *const changes[][2] = {{"center", "21.5"}, {"filter", "parzen"},
                                             {"mask", "yes"},    {"rings", "yes"},
                                             {"views", "::2"},   {"size", "24"}};
    const char *flags[2 * 6 + 1] = {NULL};
    tl_job *job = job_with(NULL);
    for (int i = 0; i < 6; i++) {
        flags[2 * i] = changes[i][0], flags[2 * i + 1] = changes[i][1];
        MUST(tl_job_set(job, changes[i][0], changes[i][1], &error));
        const tl_array whole = run_fresh(flags), wanted = tl_array_range(&whole, 0, i, 1);
        const tl_array slice = noise_array(1, whole.shape[1], whole.shape[2]);
        MUST(tl_job_run(job, &slice, i, NULL, &error));
        assert_same_bits(&slice, &wanted);
        if (i == 1 || i == 2)
            assert_non_null(strstr(tl_job_get_summary(job), i == 1 ? "\"adapted\"" : "\"reused\""));
        free(whole.data);
        free(slice.data);
    }
    tl_job_destroy(job);
}

static void arrays_may_lie_where_the_kernels_run(void **state) {
    (void)state;
    const tl_array wanted = run_fresh(NULL), host = source.data;
    const int64_t samples = count_of(&host), voxels = count_of(&wanted);
    float *memory;
    MUST(tl_device_allocate(context, 4 * (samples + voxels), (void **)&memory, &error));
    tl_array there = tl_array_1d(memory, TL_F32, samples),
             here = tl_array_1d(host.data, TL_F32, samples);
    tl_array volume = wanted;
    source.data.place = volume.place = there.place = tl_context_device(context)->place;
    source.data.data = memory;
    volume.data = memory + samples;
    MUST(tl_device_copy(context, &there, &here, &error));
    tl_job *job = job_with(NULL);
    for (int masks = 0; masks < 2; masks++) { /* a mask takes the slices through the host */
        MUST(tl_job_set(job, "mask-radius", masks ? "2" : NULL, &error));
        MUST(tl_job_set(job, "mask", masks ? "yes" : NULL, &error));
        MUST(tl_job_run(job, &volume, 0, NULL, &error));
        there.data = volume.data, here.data = memset(scan.volume.data, 0, 4 * (size_t)voxels);
        there.shape[0] = here.shape[0] = voxels;
        MUST(tl_device_copy(context, &here, &there, &error));
        assert_same_bits(&scan.volume, &wanted);
    }
    tl_job_destroy(job);
    tl_device_free(context, memory);
    source.data = host;
    free(wanted.data);
}

static int cancel_later(void *calls, double fraction) {
    assert_true(fraction >= 0 && fraction <= 1);
    return --*(int *)calls < 0;
}

static void a_cancelled_job_leaves_nothing_and_runs_again(void **state) {
    (void)state;
    char folder[] = "/tmp/tomolith-job-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/v.tif", folder);
    tl_job *job = job_with((const char *[]){"output", path, NULL});
    int calls = 0;
    const tl_call call = {sizeof call, .progress = cancel_later, .user = &calls};
    REFUSED(tl_job_run(job, NULL, 0, &call, &error), TL_ERROR_CANCELLED, "cancelled");
    assert_int_not_equal(access(path, F_OK), 0);
    const tl_array volume = run_whole(job);
    tl_job_destroy(job);
    tl_file *file;
    MUST(tl_file_open(path, NULL, &file, NULL, &error));
    MUST(tl_file_read(file, TL_STACK_DATA, NULL, &scan.volume, NULL, &error));
    assert_same_bits(&scan.volume, &volume);
    tl_file_close(file);
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    free(volume.data);
}

static void refusals_leave_the_job_as_it_was(void **state) {
    (void)state;
    tl_job *job = job_with((const char *[]){"angles", "0:360", NULL}), *none;
    const tl_array volume = run_whole(job), row = tl_array_range(&volume, 1, 0, 1);
    REFUSED(tl_job_set(job, "fliter", "hann", &error), TL_ERROR_ARGUMENT, "no flag --fliter");
    REFUSED(tl_job_set(job, "json", "yes", &error), TL_ERROR_ARGUMENT, "no flag --json");
    REFUSED(tl_job_set(job, "filter", "sharp", &error), TL_ERROR_ARGUMENT, "hann");
    REFUSED(tl_job_set(job, "angle-step", "4", &error), TL_ERROR_ARGUMENT, "not both");
    REFUSED(tl_job_set_array(job, "size", &row, &error), TL_ERROR_ARGUMENT, "takes no array");
    REFUSED(tl_job_run(job, NULL, 0, NULL, &error), TL_ERROR_ARGUMENT, "nowhere to write");
    REFUSED(tl_job_run(job, &row, 0, NULL, &error), TL_ERROR_ARGUMENT, "40 x 40");
    REFUSED(tl_job_run(job, &volume, 1, NULL, &error), TL_ERROR_ARGUMENT, "do not lie within");
    REFUSED(tl_job_run(NULL, &volume, 0, NULL, &error), TL_ERROR_ARGUMENT, "NULL");
    REFUSED(tl_job_create(TL_JOB_CT, NULL, NULL, &none, &error), TL_ERROR_ARGUMENT, "needs a path");
    REFUSED(tl_job_create(TL_JOB_CT, &source, (const char *[]){"mask", NULL}, &none, &error),
            TL_ERROR_ARGUMENT, "has no value");
    assert_null(none);
    MUST(tl_job_run(job, &scan.volume, 0, NULL, &error));
    assert_same_bits(&scan.volume, &volume);
    tl_job_destroy(job);
    free(volume.data);
}

static void a_plane_fills_a_window_of_a_wider_array(void **state) {
    (void)state;
    tl_job *job = job_with(NULL);
    const tl_array volume = run_whole(job), wide = noise_array(1, 4, 20);
    tl_job_extents extents = tl_job_extents_default();
    MUST(tl_job_hold_estimates(job, NULL, &error));
    MUST(tl_job_get_extents(job, &extents, NULL, &error));
    assert_memory_equal(extents.volume, volume.shape, sizeof extents.volume);
    assert_true(fabs(strtod(tl_job_get_value(job, "center"), NULL) - 19.5) < 5);
    assert_null(tl_job_get_value(job, "paganin"));

    tl_plane plane = {sizeof plane, TL_PLANE_SAGITTAL, 17, .first_row = 2, .first_column = 9};
    tl_array pixels = tl_array_2d(wide.data, TL_F32, 4, 20);
    pixels.shape[1] = 12;
    const float *found = wide.data, beside = found[12];
    MUST(tl_job_get_plane(job, &plane, &pixels, NULL, &error));
    for (int64_t i = 0; i < 48; i++) {
        const int64_t place = (2 + i / 12) * volume.strides[0] + (9 + i % 12) * volume.strides[1];
        assert_float_equal(found[i / 12 * 20 + i % 12], ((float *)volume.data)[place + 17], 1e-5);
    }
    assert_true(found[12] == beside);

    REFUSED(tl_job_get_plane(job, &plane, &wide, NULL, &error), TL_ERROR_ARGUMENT, "two axes");
    plane.bin = 2;
    REFUSED(tl_job_get_plane(job, &plane, &pixels, NULL, &error), TL_ERROR_ARGUMENT,
            "4 rows from 2 do not lie within the plane's 3");
    plane.kind = (tl_plane_kind)5;
    REFUSED(tl_job_get_plane(job, &plane, &pixels, NULL, &error), TL_ERROR_ARGUMENT, "kind");
    tl_job_destroy(job);
    free(volume.data);
    free(wide.data);
}

int main(int count, char **arguments) {
    device = count > 1 ? arguments[1] : "cpu";
    use_device(count > 1);
    make_scan(&scan, VIEWS, ROWS, COLUMNS);
    source = tl_source_default();
    source.data = scan.samples.projections;
    source.geometry = &scan.geometry;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_what_a_plan_gives),
        cmocka_unit_test(a_slice_follows_each_change),
        cmocka_unit_test(a_plane_fills_a_window_of_a_wider_array),
        cmocka_unit_test(arrays_may_lie_where_the_kernels_run),
        cmocka_unit_test(a_cancelled_job_leaves_nothing_and_runs_again),
        cmocka_unit_test(refusals_leave_the_job_as_it_was)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    free_scan(&scan);
    tl_context_destroy(context);
    return failed;
}
