/* Sorting a monitor's readings into those of the views and those of the flats. */
#include "io/formats/hdf5/monitor.h"
#include "io/formats/hdf5/values.h"

/* Leaves `*picked` NULL if the readings end before the stack's frames do. */
static tl_status pick(const double *readings, int64_t count, const io_stack *stack, double **picked,
                      tl_error *error) {
    if (!stack || !stack->places || stack->places[stack->frames - 1] >= count)
        return TL_OK;
    TL_TRY(TL_NEW(*picked, stack->frames, "the monitor", error));
    for (int64_t frame = 0; frame < stack->frames; frame++)
        (*picked)[frame] = readings[stack->places[frame]];
    return TL_OK;
}

tl_status hdf5_read_monitor(hid_t root, const char *name, int64_t views, io_file *file,
                            tl_error *error) {
    int64_t count = 0;
    double *readings =
        file->monitor.views || !hdf5_has(root, name) ? NULL : hdf5_numbers(root, name, &count);
    if (!readings)
        return TL_OK;
    if (count == views) {
        file->monitor.views = readings;
        return TL_OK;
    }
    tl_status status;
    TL_STEP(pick(readings, count, file->data, &file->monitor.views, error));
    status = pick(readings, count, file->flats, &file->monitor.flats, error);
done:
    free(readings);
    return status;
}
