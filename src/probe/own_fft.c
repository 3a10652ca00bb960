/* Question 6, continued: an OCT kernel whose threads each run an FFT in their own array, beside the
 * library's. */
#include "probe/lab.h"
#include <tomolith/oct.h>

enum { ASCANS = 512, DEPTHS = TL_FFT_POINTS / 2 };

typedef struct library_run {
    const tl_lab *lab;
    int64_t bscans;
    tl_oct *plan;
} library_run;

static tl_status run_plan(const void *user, tl_error *error) {
    const library_run *job = user;
    const tl_lab *lab = job->lab;
    const tl_array spectra =
        tl_on_device(lab, tl_array_3d(lab->source, TL_U16, job->bscans, ASCANS, TL_FFT_POINTS));
    tl_oct_images images = tl_oct_images_default();
    images.values =
        tl_on_device(lab, tl_array_3d(lab->scratch, TL_F32, job->bscans, DEPTHS, ASCANS));
    images.values.strides[1] = 1;
    images.values.strides[2] = DEPTHS;
    return tl_oct_run(job->plan, &spectra, &images,
                      &(tl_call){sizeof(tl_call), .stream = lab->stream}, error);
}

/* The planner's estimate picks the fused kernel wherever the GPU can run it. */
static tl_status make_plan(library_run *job) {
    const tl_planner_options planner = {sizeof planner, .tuning = TL_TUNING_NEVER};
    const tl_oct_options options = {sizeof options, ASCANS, job->bscans, 1, .planner = &planner};
    tl_oct_chain chain = tl_oct_chain_default();
    chain.samples = TL_FFT_POINTS;
    chain.background = TL_BACKGROUND_NONE;
    chain.window = TL_WINDOW_NONE;
    chain.values = TL_VALUES_LINEAR;
    return tl_oct_create(job->lab->context, &chain, &options, &job->plan, job->lab->error);
}

static tl_status compare(tl_lab *lab, library_run *job) {
    const char *label = "for 1,024 points";
    const char *const names[] = {"float", "float2", tl_oct_kernel(job->plan, NULL)->name};
    const int64_t ascans = job->bscans * ASCANS;
    for (int i = 0; i < TL_COUNT(names); i++) {
        tl_probe_trial trial = {.task = tl_task(lab, TL_PROBE_OWN_FFT, TL_VIA_GLOBAL, ascans),
                                .call = i == 2 ? run_plan : NULL,
                                .user = job,
                                .outputs = ascans * DEPTHS,
                                .work = 1e-6 * (double)ascans};
        trial.task.variant = i + 1;
        trial.task.reads = TL_FFT_POINTS;
        tl_queue(lab, names[i], label, trial);
    }
    TL_TRY(tl_measure(lab));
    for (int i = 0; i < 2; i++)
        tl_usage_facts(lab, names[i], lab->trials[i].usage);
    tl_race(&lab->sheet, NULL, (tl_side){"the library's kernel", lab->trials[2].spread},
            (tl_side){"a thread's own float2 array", lab->trials[1].spread});
    tl_race(&lab->sheet, "in that array", (tl_side){names[1], lab->trials[1].spread},
            (tl_side){names[0], lab->trials[0].spread});
    return tl_publish(lab);
}

tl_status tl_own_fft(tl_lab *lab) {
    library_run job = {lab, .bscans = lab->far_bytes / (2 * ASCANS * TL_FFT_POINTS)};
    tl_begin_rates(lab, "own-fft", "Does float2 alone rescue an FFT in a thread's own array?",
                   "transform",
                   "From 16-bit spectra to magnitudes. A thread runs a radix-2 FFT in two float "
                   "arrays or in one of float2; the library's kernel does the same work.");
    lab->sheet.result.unit = "M A-scans/s";
    TL_TRY(make_plan(&job));
    const tl_status status = compare(lab, &job);
    tl_oct_destroy(job.plan);
    return status;
}
