/* The probe on a doctored CPU back end: kernels that go wrong, memory that runs out, and a clock
 * that says what the test wants. */
#include "core/context.h"
#include "probe/operations.h"
#include "results.h"

static tl_context doctored;
static tl_backend backend;
static tl_probe_backend kernels;

static struct {
    void (*spoil)(tl_probe_task *task);
    int allocations_left, held;
    double own_seconds[2], last_seconds; /* the caller's list alternates between the two */
    int timings;
} fault;

static const tl_backend *real(void) {
    return context->device.backend;
}

static tl_status launch(const tl_probe_task *given, tl_stream *stream, tl_error *failure) {
    tl_probe_task task = *given;
    if (fault.spoil)
        fault.spoil(&task);
    if (task.kernel == TL_PROBE_LISTED)
        fault.last_seconds = task.list[0] ? fault.own_seconds[fault.timings / 2 % 2] : 1e-2;
    return real()->probe->launch(&task, stream, failure);
}

/* The consecutive list, which starts at 0, takes 10 ms a launch. */
static double event_seconds(tl_event *from, tl_event *to) {
    (void)from, (void)to;
    fault.timings++;
    return fault.last_seconds;
}

static tl_status allocate(tl_memory kind, int64_t bytes, void **memory, tl_error *failure) {
    *memory = NULL;
    if (fault.allocations_left-- == 0)
        return TL_ERROR_MEMORY;
    fault.held++;
    return real()->allocate(kind, bytes, memory, failure);
}

static void release(tl_memory kind, void *memory) {
    fault.held -= memory != NULL;
    real()->release(kind, memory);
}

static int doctor(void **state) {
    (void)state;
    doctored = *context;
    backend = *real();
    kernels = *backend.probe;
    doctored.device.backend = &backend;
    backend.probe = &kernels;
    backend.allocate = allocate;
    backend.release = release;
    kernels.launch = launch;
    memset(&fault, 0, sizeof fault);
    fault.allocations_left = -1;
    return 0;
}

static tl_status probe_list(void) {
    uint16_t values[64];
    for (int i = 0; i < 64; i++)
        values[i] = (uint16_t)(63 - i);
    const tl_array indices = tl_array_2d(values, TL_U16, 32, 2);
    return probe_with(&doctored, (tl_probe_options){.indices = &indices});
}

static void skip_a_read(tl_probe_task *task) {
    task->reads -= task->reads > 0;
}

static void lose_the_stride(tl_probe_task *task) {
    task->pattern = task->pattern == TL_READ_STRIDED ? TL_READ_COALESCED : task->pattern;
}

static void wrong_kernels_fail_the_probe(void **state) {
    (void)state;
    fault.spoil = skip_a_read;
    REFUSED(probe_list(), TL_ERROR_DEVICE, "indices read wrong values");
    REFUSED(probe_with(&doctored, (tl_probe_options){.question = 3}), TL_ERROR_DEVICE,
            "capacity read wrong values");
    fault.spoil = lose_the_stride;
    REFUSED(probe_with(&doctored, (tl_probe_options){.question = 1}), TL_ERROR_DEVICE,
            "wrong values (strided, within L1)");
    assert_int_equal(seen.count, 0);
    assert_int_equal(fault.held, 0);
}

static void each_failed_allocation_leaves_nothing_held(void **state) {
    (void)state;
    int allowed = 0;
    for (tl_status status = TL_ERROR_MEMORY; status != TL_OK; allowed++) {
        assert_int_equal(status, TL_ERROR_MEMORY);
        fault.allocations_left = allowed;
        status = probe_list();
        assert_int_equal(fault.held, 0);
    }
    assert_true(allowed > 4);
}

static const kept *timed_at(double seconds, double other_seconds) {
    backend.event_seconds = event_seconds;
    fault.own_seconds[0] = seconds;
    fault.own_seconds[1] = other_seconds;
    fault.timings = 0;
    MUST(probe_list());
    return result_of("indices");
}

static void verdicts_follow_the_clock(void **state) {
    (void)state;
    const char *same = "There is no difference between this order and consecutive order.";
    assert_string_equal(timed_at(3e-2, 3e-2)->verdict,
                        "Consecutive order is 3.00 times as fast as this order (3.00 to 3.00).");
    assert_float_equal(seen.results[0].ratio, 3, 1e-6);
    assert_string_equal(timed_at(5e-3, 5e-3)->finding,
                        "This order is faster than consecutive order.");
    /* Steady, but under the floor; and far over it, but with repeats that overlap. */
    assert_string_equal(timed_at(1.1e-2, 1.1e-2)->finding, same);
    assert_string_equal(timed_at(0.9e-2, 4e-2)->finding, same);
    CONTAINS(seen.results[0].verdict, "(ratio 0.25, 0.25 to 1.11)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(wrong_kernels_fail_the_probe, doctor),
        cmocka_unit_test_setup(each_failed_allocation_leaves_nothing_held, doctor),
        cmocka_unit_test_setup(verdicts_follow_the_clock, doctor)};
    RUN_TESTS(tests, 0);
}
