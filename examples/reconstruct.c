/* Projects a disc, reconstructs it, and prints the attenuation in its middle.
 *
 *     cc reconstruct.c $(pkg-config --cflags --libs tomolith) -o reconstruct
 */
#include <stdio.h>
#include <stdlib.h>
#include <tomolith/tomolith.h>

enum { VIEWS = 360, ROWS = 4, COLUMNS = 256 };

static double angles_rad[VIEWS];
static float projections[VIEWS][ROWS][COLUMNS], slices[ROWS][COLUMNS][COLUMNS];

int main(void) {
    for (int view = 0; view < VIEWS; view++)
        angles_rad[view] = 2 * 3.14159265358979 * view / VIEWS;
    tl_ct_geometry geometry = tl_ct_geometry_default();
    geometry.beam = TL_BEAM_FAN;
    geometry.detector = TL_DETECTOR_CURVED;
    geometry.views = VIEWS;
    geometry.rows = ROWS;
    geometry.columns = COLUMNS;
    geometry.angles_rad = angles_rad;
    geometry.pitch_mm = 0.8;
    geometry.source_axis_mm = 300;
    geometry.source_detector_mm = 600;

    const tl_ellipsoid disc = {.attenuation_per_mm = 0.02, .radii_mm = {40, 40, INFINITY}};
    const tl_array volume = tl_array_3d(slices, TL_F32, ROWS, COLUMNS, COLUMNS);
    tl_ct_samples samples = tl_ct_samples_default();
    samples.projections = tl_array_3d(projections, TL_F32, VIEWS, ROWS, COLUMNS);

    /* NULL takes the defaults: a GPU if there is one, the natural grid, the ramp filter. */
    tl_context *context = NULL;
    tl_fbp *plan = NULL;
    tl_error error;
    const int failed = tl_phantom_project(&disc, 1, &geometry, 0, &samples.projections, &error) ||
                       tl_context_create(NULL, &context, &error) ||
                       tl_fbp_create(context, &geometry, NULL, NULL, &plan, &error) ||
                       tl_fbp_run(plan, &samples, &volume, NULL, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%.4f per mm, on %s\n", slices[0][COLUMNS / 2][COLUMNS / 2],
               tl_context_device(context)->name);
    tl_fbp_destroy(plan);
    tl_context_destroy(context);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
