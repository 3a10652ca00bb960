/* tomolith ct */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "io/words.h"
#include "pipeline/ct/reconstruct.h"
#include "pipeline/ct/solve.h"
#include <inttypes.h>

static void say_method(const job *work) {
    const settings *set = &work->settings;
    char detail[64] = "";
    if (set->method == METHOD_SART)
        io_append(detail, sizeof detail, " in %" PRId64 " subsets", set->subsets);
    if (set->method == METHOD_TV && !isnan(set->tv_weight))
        io_append(detail, sizeof detail, " with weight %.4g", set->tv_weight);
    say(stderr, "method    %s%s, from %s%s", method_name(set->method), detail,
        set->start == START_FBP ? "fbp" : "zero", set->nonnegative ? ", nonnegative" : "");
    say(stderr, "residual  %.3g after %" JSON_INTEGER_FORMAT " iterations, stopped by --%s",
        json_number_value(json_object_get(work->results, "residual")),
        json_integer_value(json_object_get(work->results, "iterations-done")),
        json_string_value(json_object_get(work->results, "stopped-by")));
}

static void summarize(const job *work, const scan *input, const setup *made) {
    say_scan(stderr, work, input);
    say(stderr, "repaired  %" JSON_INTEGER_FORMAT " bad samples",
        json_integer_value(json_object_get(work->results, "repaired")));
    say_setup(stderr, work, made);
    if (work->settings.method == METHOD_FOURIER)
        say(stderr, "method    fourier");
    else if (work->settings.method != METHOD_FBP)
        say_method(work);
    say_outcome(stderr, work);
}

static tl_status run(invocation *call, tl_error *error) {
    if (!call->work.settings.output)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "name the output with -o, as in -o volume.tif");
    const settings asked = call->work.settings;
    tl_status status;
    scan input;
    setup made = {0};
    TL_STEP(open_input(call, &input, error));
    TL_STEP(prepare_input(call, &input, &made, error));
    TL_STEP(choose_method(&asked, &made, &call->work, error));
    TL_STEP(is_analytic(call->work.settings.method)
                ? reconstruct_scan(&input, &made, &call->work, error)
                : solve_scan(&input, &made, &call->work, error));
    if (!call->work.settings.quiet)
        summarize(&call->work, &input, &made);
done:
    free(made.angles_rad);
    scan_close(&input);
    return status;
}

const command ct_command = {
    "ct",
    CT,
    "INPUT -o OUTPUT",
    1,
    1,
    .purpose = "reconstruct a scan",
    .about = "Reconstructs a parallel-beam, fan-beam or cone-beam scan, in 1/mm, by filtered\n"
             "back-projection, by Fourier gridding or by iteration.\n"
             "INPUT is DXchange or NXtomo HDF5, a TIFF stack, a folder of TIFFs or PNGs, .npy, "
             ".mat or raw,\n"
             "or a Nikon .xtekct or Bruker .log beside its projections.\n"
             "A 2D input is one sinogram. Ranges are 0-based and exclude their end.",
    .examples =
        "  tomolith ct scan.h5 -o volume.tif\n"
        "  tomolith ct scan.xtekct --bin 2 -o volume.tif\n"
        "  tomolith ct scan.h5 --views ::10 --method tv -o volume.tif\n"
        "  tomolith ct tiffs/ --flats flat.tif --darks dark.tif --angles angles.txt -o volume.h5\n"
        "  tomolith ct sinogram.tif --geometry fan --source-axis 410 --source-detector 554 \\\n"
        "      --pixel 0.2 --angles 0:360 -o slice.png\n",
    .run = run,
};
