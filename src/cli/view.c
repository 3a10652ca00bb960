/* tomolith view */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include <poll.h>
#include <tomolith/viewer.h>

static tl_status run(invocation *call, tl_error *error) {
    const settings *set = &call->line.work.settings;
    const char *pairs[2 * MOST_OPTIONS + 1] = {0}, **next = pairs, *name;
    json_t *text;
    json_object_foreach (call->passed_on, name, text) {
        *next++ = name;
        *next++ = json_string_value(text);
    }
    tl_source source = tl_source_default();
    source.path = call->operands[0];
    const tl_viewer_options options = {sizeof options, (tl_viewer_mode)tl_max(set->mode, 0),
                                       (int)tl_max(set->port, 0), .flags = pairs};
    const tl_call waiting = {sizeof waiting, .progress = show_progress, .user = &call->monitor};
    tl_viewer *viewer;
    TL_TRY(tl_viewer_start(&source, &options, &viewer, &waiting, error));
    say(stdout, "%s", tl_viewer_get_address(viewer));
    say(stderr, "Open that address in a browser. Ctrl-C stops the viewer.");
    while (!interruption())
        poll(NULL, 0, 100);
    tl_viewer_stop(viewer);
    return TL_OK;
}

const command view_command = {
    "view",
    VIEW,
    "INPUT",
    1,
    1,
    .purpose = "look at a scan or a volume in a browser, and tune it by eye",
    .about =
        "Serves one page on this machine, and prints its address. The page shows a CT scan, an\n"
        "OCT recording or a volume. It makes slices from the raw data while you move its\n"
        "controls, and gives the command line for what you see.\n"
        "Besides the options below, `view` takes those of `tomolith ct` for a scan, and those of\n"
        "`tomolith oct` for a recording. From another machine, forward the port with `ssh -L`.",
    .examples = "  tomolith view scan.h5 -o volume.tif\n"
                "  tomolith view spectra.npy --calibration instrument.json\n"
                "  tomolith view volume.zarr --port 8642\n",
    .run = run,
    .passes_on = CT | OCT,
};
