/* tomolith ct */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "pipeline/ct/reconstruct.h"

static void summarize(const job *work, const scan *input, const setup *made) {
    say_scan(stderr, work, input);
    say(stderr, "repaired  %" JSON_INTEGER_FORMAT " bad samples",
        json_integer_value(json_object_get(work->results, "repaired")));
    say_setup(stderr, work, made);
    say_outcome(stderr, work);
}

static tl_status run(invocation *call, tl_error *error) {
    if (!call->work.settings.output)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "name the output with -o, as in -o volume.tif");
    tl_status status;
    scan input;
    setup made = {0};
    TL_STEP(open_input(call, &input, error));
    TL_STEP(prepare_input(call, &input, &made, error));
    TL_STEP(reconstruct_scan(&input, &made, &call->work, error));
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
    .about = "Reconstructs a parallel-beam or fan-beam scan by filtered back-projection, in 1/mm.\n"
             "INPUT is DXchange HDF5, a TIFF stack, a folder of TIFFs or PNGs, .npy, .mat or raw.\n"
             "A 2D input is one sinogram. Ranges are 0-based and exclude their end.",
    .examples =
        "  tomolith ct scan.h5 -o volume.tif\n"
        "  tomolith ct tiffs/ --flats flat.tif --darks dark.tif --angles angles.txt -o volume.h5\n"
        "  tomolith ct sinogram.tif --geometry fan --source-axis 410 --source-detector 554 \\\n"
        "      --pixel 0.2 --angles 0:360 -o slice.png\n",
    .run = run,
};
