/* tomolith project */
#include "job/volume/project.h"
#include "cli/batch.h"
#include "cli/terminal.h"
#include <inttypes.h>

static void summarize(const job *work, const void *state) {
    const io_file *volume = ((const project_state *)state)->input;
    const setup *made = &((const project_state *)state)->made;
    const io_stack *data = volume->data;
    const tl_ct_geometry *geometry = &made->geometry;
    char along[64] = "";
    if (IS_SET(&work->settings, slice_spacing) &&
        work->settings.slice_spacing != made->grid.voxel_mm)
        snprintf(along, sizeof along, ", a slice every %.4g mm", work->settings.slice_spacing);
    say(stderr, "volume    %" PRId64 " x %" PRId64 " x %" PRId64 " of %s, voxel %.4g%s%s%s (%s)",
        data->frames, data->rows, data->columns, tl_type_name(data->type), made->grid.voxel_mm,
        made->has_pitch ? " mm" : "", along,
        isnan(work->settings.hounsfield) ? "" : ", in Hounsfield units", volume->format);
    say(stderr, "scan      %" PRId64 " views x %" PRId64 " row%s x %" PRId64 " columns",
        geometry->views, geometry->rows, plural(geometry->rows), geometry->columns);
    say_setup(stderr, work, made);
    say_outcome(stderr, work);
}

static tl_status run(invocation *call, tl_error *error) {
    return run_inputs(call, &project_steps, summarize, error);
}

const command project_command = {
    "project",
    PROJECT,
    "VOLUME -o OUTPUT",
    1,
    1,
    .purpose = "make the projections of a volume",
    .about =
        "Computes the line integrals through a volume in 1/mm, for any geometry of `tomolith ct`.\n"
        "By default a pixel is one voxel wide at the axis and the detector as wide as the volume; "
        "a\n"
        "parallel scan covers 180 degrees and the others 360, with a view a column in each half "
        "turn.\n"
        "A .h5 output keeps the geometry, so `tomolith ct` needs no flag for it.",
    .examples = "  tomolith project volume.tif -o scan.h5\n"
                "  tomolith project volume.tif -o scan.h5 --geometry cone --source-axis 250 \\\n"
                "      --source-detector 500 --shape 720,256,384\n"
                "  tomolith project volume.npy -o scan.h5 --voxel 0.1 --vectors orbit.txt\n",
    .run = run,
    .sample_output = "scan.h5",
};
