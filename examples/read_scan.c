/* Reads a parallel-beam or fan-beam scan of line integrals, and reconstructs its middle row. */
#include <stdio.h>
#include <stdlib.h>
#include <tomolith/fbp.h>
#include <tomolith/file.h>

static tl_status reconstruct_middle(tl_file *file, tl_error *error) {
    const int64_t *shape = tl_file_describe(file)->shapes[TL_STACK_DATA];
    tl_file_part part = tl_file_part_default();
    part.first_row = shape[1] / 2;
    part.rows = 1;
    tl_ct_geometry geometry = tl_ct_geometry_default();
    tl_ct_grid grid = tl_ct_grid_default();
    if (tl_file_get_geometry(file, &part, &geometry, &grid, error))
        return error->status;

    float *sinogram = (float *)calloc(shape[0] * shape[2], sizeof *sinogram);
    float *pixels = (float *)calloc(grid.size * grid.size, sizeof *pixels);
    const tl_array slice = tl_array_3d(pixels, TL_F32, 1, grid.size, grid.size);
    tl_ct_samples samples = tl_ct_samples_default();
    samples.projections = tl_array_3d(sinogram, TL_F32, shape[0], 1, shape[2]);
    tl_context *context = NULL;
    tl_fbp *plan = NULL;
    const int failed =
        tl_file_read(file, TL_STACK_DATA, &part, &samples.projections, NULL, error) ||
        tl_context_create(NULL, &context, error) ||
        tl_fbp_create(context, &geometry, &grid, NULL, &plan, error) ||
        tl_fbp_run(plan, &samples, &slice, NULL, error);
    if (!failed)
        printf("axis at column %.1f, %.3f per mm in the middle\n", geometry.center_column,
               pixels[grid.size / 2 * (grid.size + 1)]);
    tl_fbp_destroy(plan);
    tl_context_destroy(context);
    free(pixels);
    free(sinogram);
    return failed ? error->status : TL_OK;
}

int main(int count, char **arguments) {
    const char *const flags[] = {"values", "attenuation", NULL};
    tl_file_options options = tl_file_options_default();
    options.kind = TL_FILE_SCAN;
    options.flags = flags;
    tl_file *file = NULL;
    tl_error error;
    const int failed = tl_file_open(arguments[count - 1], &options, &file, NULL, &error) ||
                       reconstruct_middle(file, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    tl_file_close(file);
    return failed;
}
