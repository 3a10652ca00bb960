/* tomolith center */
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "pipeline/ct/reconstruct.h"
#include "pipeline/ct/survey.h"

static tl_status run(invocation *call, tl_error *error) {
    job *work = &call->work;
    settings *set = &work->settings;
    tl_status status;
    scan input;
    setup made = {0};
    TL_STEP(open_input(call, &input, error));
    if (set->output)
        TL_STEP(job_check_output(work, input.path, set->output, true, NULL, error));
    TL_STEP(prepare_input(call, &input, &made, error));
    TL_STEP(survey_scan(&input, &made, work, !set->output && !set->center.numbers.count, error));
    if (set->output)
        TL_STEP(draw_trial_sheet(&input, &made, work, error));
    if (!set->quiet) {
        say_scan(stderr, work, &input);
        say_setup(stderr, work, &made);
        if (set->output)
            say(stderr, "wrote     %s", set->output);
    }
    if (!set->json)
        say(stdout, "%.2f", made.geometry.center_column);
done:
    free(made.angles_rad);
    scan_close(&input);
    return status;
}

const command center_command = {
    "center",
    CENTER,
    "INPUT",
    1,
    1,
    .purpose = "find the rotation axis, and draw trial slices",
    .about =
        "Prints the detector column in which the rotation axis is seen, found by matching "
        "opposite\n"
        "rays. That takes a parallel scan of nearly 180 degrees or more, or a fan scan of a full "
        "turn.\n"
        "For any scan, -o draws one slice for several axes round the one found, or round --center.",
    .examples = "  tomolith center scan.h5\n"
                "  tomolith center scan.h5 -o trials.png --trials 16 --trial-step 0.5\n",
    .run = run,
};
