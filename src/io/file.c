/* An open input file, and the parts of its scan that several formats state alike. */
#include "io/file.h"
#include <inttypes.h>
#include <math.h>
#include <tomolith/ct.h>

tl_status io_file_new(const char *path, io_file **file, tl_error *error) {
    TL_TRY(TL_NEW(*file, 1, path, error));
    (*file)->scan = io_scan_unstated();
    (*file)->notes = json_array();
    (*file)->warnings = json_array();
    return TL_OK;
}

void io_close(io_file *file) {
    if (!file)
        return;
    io_stack_close(&file->data);
    io_stack_close(&file->flats);
    io_stack_close(&file->darks);
    io_stack_close(&file->recorded);
    io_scan_free(&file->scan);
    free(file->shifts.values);
    free(file->monitor.views);
    free(file->monitor.flats);
    json_decref(file->metadata);
    json_decref(file->notes);
    json_decref(file->warnings);
    json_decref(file->motors);
    free(file);
}

void io_state_pixel(io_file *file, double across_mm, double down_mm) {
    file->scan.detector.pitch_mm = io_rounded(across_mm, 7);
    file->scan.detector.row_pitch_mm =
        down_mm > 0 && down_mm != across_mm ? io_rounded(down_mm, 7) : NAN;
}

tl_status io_load_angles(io_stack *vector, double unit_rad, io_file *file, tl_error *error) {
    io_trajectory *views = &file->scan.trajectory;
    const bool has_entries =
        file->data && vector->ndim == 2 && vector->columns == file->data->entry_frames;
    TL_TRY(has_entries ? io_load_values(vector, &views->angles_rad, error)
                       : io_load_vector(vector, "one angle a view", &views->angles_rad,
                                        &views->angle_count, error));
    if (has_entries)
        views->angle_count = vector->rows * vector->columns;
    for (int64_t view = 0; view < file->scan.trajectory.angle_count; view++)
        file->scan.trajectory.angles_rad[view] *= unit_rad;
    return TL_OK;
}

tl_status io_expect_vectors(const char *path, int64_t rows, int64_t columns, tl_error *error) {
    if (columns == TL_CT_VECTOR_VALUES && rows <= TL_CT_MAX_VIEWS)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.700s has %" PRId64 " rows of %" PRId64 " values; vectors are a row of 12 for "
                   "each of up to %d views: x, y and z of the source, the detector's middle, the "
                   "column step and the row step",
                   path, rows, columns, TL_CT_MAX_VIEWS);
}

tl_status io_load_view_vectors(io_stack *table, io_file *file, tl_error *error) {
    const int64_t shape[] = {table->frames, table->rows, table->columns};
    const bool is_by_parts = shape[1] == 4 && shape[2] == 3;
    TL_TRY(io_expect_vectors(table->path, is_by_parts ? shape[0] : shape[0] * shape[1],
                             is_by_parts ? TL_CT_VECTOR_VALUES : shape[2], error));
    file->scan.trajectory.vector_views = shape[0] * shape[1] * shape[2] / TL_CT_VECTOR_VALUES;
    return io_load_values(table, &file->scan.trajectory.vectors, error);
}

tl_status io_load_heights(io_stack *vector, io_file *file, tl_error *error) {
    return io_load_vector(vector, "one height a view", &file->scan.trajectory.heights_mm,
                          &file->scan.trajectory.height_count, error);
}

tl_status io_expect_spot_shifts(const char *path, int64_t rows, int64_t columns, tl_error *error) {
    if (columns == TL_CT_SPOT_VALUES && rows <= TL_CT_MAX_VIEWS)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.700s has %" PRId64 " rows of %" PRId64 " values; a focal spot's shifts are a "
                   "row of 3 for each of up to %d views: across the beam, along it, and in z",
                   path, rows, columns, TL_CT_MAX_VIEWS);
}

tl_status io_load_spot_shifts(io_stack *table, io_file *file, tl_error *error) {
    io_trajectory *views = &file->scan.trajectory;
    TL_TRY(io_expect_spot_shifts(table->path, table->frames * table->rows, table->columns, error));
    free(views->spot_shifts_mm);
    views->spot_shifts_mm = NULL;
    views->spot_count = table->frames * table->rows;
    return io_load_values(table, &views->spot_shifts_mm, error);
}
