/* tomolith ct */
#include "cli/batch.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/ct/plan/method.h"
#include "job/ct/reconstruct.h"
#include <inttypes.h>

static json_int_t counted(const job *work, const char *key) {
    return json_integer_value(json_object_get(work->results, key));
}

static void say_method(const job *work) {
    const settings *set = &work->settings;
    char detail[96] = "";
    if (set->method == METHOD_SART)
        io_append(detail, sizeof detail, " in %" PRId64 " subsets", set->subsets);
    if (has_prior(set->method) && !isnan(set->tv_weight))
        io_append(detail, sizeof detail, " with weight %.4g", set->tv_weight);
    if (set->weighting == WEIGHTING_COUNTS)
        io_append(detail, sizeof detail, ", rays weighted by their counts");
    say(stderr, "method    %s%s, from %s%s", method_name(set->method), detail,
        set->start == START_FBP ? "fbp" : "zero", set->nonnegative ? ", nonnegative" : "");
    say(stderr, "residual  %.3g after %" JSON_INTEGER_FORMAT " iterations, stopped by --%s",
        json_number_value(json_object_get(work->results, "residual")),
        counted(work, "iterations-done"),
        json_string_value(json_object_get(work->results, "stopped-by")));
}

static void say_corrections(const job *work, const scan *input) {
    const settings *set = &work->settings;
    char text[256] = "";
    say(stderr, "repaired  %" JSON_INTEGER_FORMAT " bad sample%s", counted(work, "repaired"),
        plural(counted(work, "repaired")));
    if (input->series.count > 1)
        io_append(text, sizeof text, ", flats from %" PRId64 " times", input->series.count);
    if (set->zingers)
        io_append(text, sizeof text, ", %" JSON_INTEGER_FORMAT " zingers",
                  counted(work, "zingers-replaced"));
    if (set->rings)
        io_append(text, sizeof text,
                  ", rings (%" JSON_INTEGER_FORMAT " dead and %" JSON_INTEGER_FORMAT
                  " large stripes)",
                  counted(work, "dead-stripes"), counted(work, "large-stripes"));
    if (!isnan(set->paganin))
        io_append(text, sizeof text, ", phase (delta/beta %g, %g keV, %g mm)", set->paganin,
                  set->energy, set->distance);
    if (*text)
        say(stderr, "corrected %s", text + 2);
}

static void say_slabs(const job *work) {
    const char *decoded = json_string_value(json_object_get(work->results, "decoded-to"));
    const char *plan = json_string_value(json_object_get(work->results, "plan"));
    char text[128] = "";
    if (decoded)
        io_append(text, sizeof text, ", decoded once to %s", decoded);
    if (strcmp(plan, "new") != 0)
        io_append(text, sizeof text, ", plan %s", plan);
    say(stderr,
        "slabs     %" JSON_INTEGER_FORMAT " of up to %" JSON_INTEGER_FORMAT
        " slice%s%s; bottleneck: %s",
        counted(work, "slabs"), counted(work, "slab"), plural(counted(work, "slab")), text,
        json_string_value(json_object_get(work->results, "bottleneck")));
}

static void summarize(const job *work, const void *state) {
    const scan *input = &((const ct_state *)state)->input;
    const setup *made = &((const ct_state *)state)->made;
    say_scan(stderr, work, input);
    if (work->volumes)
        say(stderr, "series    %" PRId64 " volumes of that many views", work->volumes);
    say_corrections(work, input);
    say_setup(stderr, work, made);
    if (!is_analytic(work->settings.method))
        say_method(work);
    else if (work->settings.method != METHOD_FBP)
        say(stderr, "method    %s", method_name(work->settings.method));
    say_slabs(work);
    say_outcome(stderr, work);
}

static tl_status run(invocation *call, tl_error *error) {
    return run_inputs(call, &ct_steps, summarize, error);
}

const command ct_command = {
    "ct",
    CT,
    "INPUT... -o OUTPUT",
    1,
    INT_MAX,
    .purpose = "reconstruct a scan",
    .about = "Reconstructs a parallel-beam, fan-beam or cone-beam scan, in 1/mm, by filtered\n"
             "back-projection, by Fourier gridding or by iteration.\n"
             "INPUT is DXchange or NXtomo HDF5, a TIFF stack, a folder of TIFFs or PNGs, .npy, "
             ".mat or raw,\n"
             "or a scanner's .xtekct, .log, .pca or geom.csv beside its projections.\n"
             "A 2D input is one sinogram. Ranges are 0-based and exclude their end.\n"
             "With several inputs, {name} and {folder} in OUTPUT stand for those of each.",
    .examples =
        "  tomolith ct scan.h5 -o volume.tif\n"
        "  tomolith ct scans/*.nxs --rings --resume -o 'volumes/{name}.h5'\n"
        "  tomolith ct scan.xtekct --bin 2 -o volume.tif\n"
        "  tomolith ct scan.h5 --views ::10 --method tv -o volume.tif\n"
        "  tomolith ct tiffs/ --flats flat.tif --darks dark.tif --angles angles.txt -o volume.h5\n"
        "  tomolith ct sinogram.tif --geometry fan --source-axis 410 --source-detector 554 \\\n"
        "      --pixel 0.2 --angles 0:360 -o slice.png\n",
    .run = run,
    .sample_output = "volume.tif",
};
