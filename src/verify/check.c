/* tl_check(): running every case through the checker, and reporting one result for each kernel. */
#include "core/context.h"
#include "core/noise.h"
#include "core/options.h"
#include "core/sizes.h"
#include "verify/checker.h"

enum { MAX_RANDOM_CASES = 1000000 };

static tl_status run_cases(tl_checker *checker, const tl_check_options *options, tl_error *error) {
    const tl_check_suite *const suites[] = {
        &tl_ct_suite,     &tl_fourier_suite,    &tl_cone_suite,    &tl_oct_suite,
        &tl_ops_suite,    &tl_descent_suite,    &tl_sparse_suite,  &tl_projector_suite,
        &tl_rings_suite,  &tl_correction_suite, &tl_adjoint_suite, &tl_decimate_suite,
        &tl_volume_suite, &tl_helix_suite,      &tl_merged_suite};
    for (int i = 0; i < TL_COUNT(suites); i++)
        for (int index = 0, cases = suites[i]->fixed_cases + options->random_cases; index < cases;
             index++) {
            TL_TRY(suites[i]->run(checker, index, tl_mix(tl_mix(options->seed) + (uint64_t)index),
                                  error));
            if (options->progress &&
                options->progress(options->user, (i + (index + 1.0) / cases) / TL_COUNT(suites)))
                return tl_cancelled(error);
        }
    return TL_OK;
}

tl_status tl_check(const tl_context *context, const tl_check_options *options,
                   void (*report)(void *user, const tl_check_result *result), tl_error *error) {
    tl_check_options wanted;
    TL_TRY(TL_ADOPT(tl_check_options, &wanted, options, error));
    if (!context || !report || wanted.random_cases < 0 || wanted.random_cases > MAX_RANDOM_CASES)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a check needs a context, a report function and 0 to %d random cases",
                       MAX_RANDOM_CASES);
    const tl_backend *backend = context->device.backend;
    tl_checker checker = {.device = &context->device, .only = wanted.kernel};
    int kernels = 0, chosen = 0;
    void *previous;
    for (; backend->kernels[kernels]; kernels++)
        chosen += tl_checker_wants(&checker, backend->kernels[kernels]);
    if (!chosen)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "%s has no kernel named %.60s to check",
                       context->device.name, wanted.kernel);

    tl_status status;
    tl_context *cpu = NULL;
    tl_context_options on_cpu = tl_context_options_default();
    on_cpu.device = TL_DEVICE_CPU;
    on_cpu.threads = context->device.info.threads;
    TL_TRY(backend->enter(&context->device, &previous, error));
    TL_STEP(tl_context_create(&on_cpu, &cpu, error));
    checker.cpu = &cpu->device;
    TL_STEP(backend->stream_create(&checker.stream, error));
    TL_STEP(TL_NEW(checker.records, kernels, "a check", error));
    for (int i = 0; i < kernels; i++)
        checker.records[i].result = (tl_check_result){.kernel = &backend->kernels[i]->info,
                                                      .detail = checker.records[i].detail};
    TL_STEP(run_cases(&checker, &wanted, error));
    for (int i = 0; i < kernels; i++)
        if (tl_checker_wants(&checker, backend->kernels[i]))
            report(wanted.user, &checker.records[i].result);
done:
    free(checker.records);
    backend->stream_destroy(checker.stream);
    tl_context_destroy(cpu);
    backend->leave(previous);
    return status;
}
