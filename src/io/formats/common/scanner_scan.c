/* Matching the projections beside a scanner's file with the scan that it states. */
#include "io/formats/common/scanner.h"
#include "io/formats/common/series.h"
#include "io/paths.h"
#include <inttypes.h>
#include <math.h>
#include <tomolith/ct.h>

static tl_status read_nothing(io_stack *stack, io_range frames, io_range rows, void *out,
                              tl_error *error) {
    (void)frames, (void)rows, (void)out;
    return TL_FAIL(error, TL_ERROR_DATA, "%.900s has no projections beside it", stack->path);
}

tl_status scanner_state_shape(const char *path, const int64_t shape[3], io_file *file,
                              tl_error *error) {
    file->lacks_data = true;
    TL_TRY(io_stack_new(sizeof(io_stack), path, read_nothing, NULL, &file->data, error));
    return io_stack_shape(file->data, TL_U16, 3, shape, error);
}

tl_status scanner_lack_data(const scanner_file *in, const scanner_scan *stated, tl_error *error) {
    char missing[900];
    snprintf(missing, sizeof missing,
             "%.500s states %.0f projections named '%.200s' and a number, but no such TIFF lies "
             "beside it",
             in->source->path, stated->views, stated->prefixes[0]);
    if (!in->source->hints.takes_no_data)
        return TL_FAIL(error, TL_ERROR_DATA, "%.900s; put them there", missing);
    io_note(in->file, "%s", missing);
    const int64_t shape[] = {(int64_t)stated->views, (int64_t)stated->rows,
                             (int64_t)stated->columns};
    return scanner_state_shape(in->source->path, shape, in->file, error);
}

int64_t scanner_binning(const io_stack *data, double rows, double columns) {
    const int64_t factor = (int64_t)columns / data->columns;
    return factor && (int64_t)columns / factor == data->columns &&
                   (int64_t)rows / factor == data->rows
               ? factor
               : 0;
}

/* How many stated views there are from one image to the next, or 0. The numbers in the names tell
 * a scan of which every n-th view was kept from one that was stopped early. */
static int64_t find_stride(const json_t *numbers, int64_t frames, int64_t views) {
    const int64_t count = (int64_t)json_array_size(numbers);
    const json_int_t first = json_integer_value(json_array_get(numbers, 0));
    const int64_t stride = count > 1 ? json_integer_value(json_array_get(numbers, 1)) - first : 1;
    for (int64_t i = 0; i < count; i++)
        if (json_integer_value(json_array_get(numbers, (size_t)i)) != first + i * stride)
            return 0;
    /* Some scanners add a view at the end of the turn. */
    return frames == tl_ceil_div(views, stride) || frames == tl_ceil_div(views + 1, stride) ? stride
                                                                                            : 0;
}

/* Drops the rounding errors of arithmetic on decimal numbers. */
static double tidy(double value) {
    return io_rounded(value, 15);
}

static void state_angles(io_file *file, const scanner_scan *stated, int64_t stride) {
    const int64_t views = file->data->frames;
    const double step = stated->step_deg * (double)stride;
    if (file->scan.trajectory.angles_rad &&
        (views - 1) * stride < file->scan.trajectory.angle_count) {
        for (int64_t view = 0; view < views; view++)
            file->scan.trajectory.angles_rad[view] =
                file->scan.trajectory.angles_rad[view * stride];
        file->scan.trajectory.angle_count = views;
        return;
    }
    if (file->scan.trajectory.angles_rad)
        io_note(file, "the list of angles is shorter than the scan, so the stated step is used");
    file->scan.trajectory.start_deg = tidy(stated->start_deg);
    file->scan.trajectory.stop_deg = tidy(stated->start_deg + step * (double)views);
}

static void state_geometry(io_file *file, const scanner_scan *stated, double binning) {
    const double center_row =
        isnan(stated->center_row) ? (stated->rows - 1) / 2 : stated->center_row;
    io_scan *scan = &file->scan;
    scan->is_scan = scan->is_from_scanner = true;
    scan->trajectory.beam = TL_BEAM_CONE;
    scan->trajectory.source_axis_mm = stated->source_axis_mm;
    scan->trajectory.source_detector_mm = stated->source_detector_mm;
    scan->detector.pitch_mm = tidy(stated->pitch_mm * binning);
    scan->detector.row_pitch_mm = tidy(stated->row_pitch_mm * binning);
    scan->detector.center_row = tidy((center_row + 0.5) / binning - 0.5);
    const double from_top = (stated->rows - 0.5 - center_row) / binning - 0.5;
    scan->other_center_row = stated->may_count_down ? tidy(from_top) : NAN;
    scan->white_level = stated->white_level > 0 ? stated->white_level : NAN;
    scan->axis_offset = stated->axis_offset_mm / (stated->pitch_mm * binning);
    scan->open_lean_deg = stated->lean_deg;
}

tl_status scanner_match(scanner_file *in, const scanner_scan *stated, const json_t *numbers,
                        tl_error *error) {
    io_file *file = in->file;
    if (!file->data)
        TL_TRY(scanner_lack_data(in, stated, error));
    const io_stack *data = file->data;
    const int64_t binning = tl_max(scanner_binning(data, stated->rows, stated->columns),
                                   scanner_binning(data, stated->rows, stated->joined_columns));
    int64_t stride = find_stride(numbers, data->frames, (int64_t)stated->views);
    if (!stride && in->source->hints.is_growing && (double)data->frames < stated->views &&
        find_stride(numbers, data->frames, data->frames) == 1)
        stride = 1;
    file->growth.has_gaps = !stride;
    file->growth.planned_views = stride > 1 ? data->frames : (int64_t)stated->views;
    if (!binning || (!stride && !in->source->hints.has_angles))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.400s states %.0f x %.0f x %.0f (views x rows x columns), but its "
                       "projections are %" PRId64 " x %" PRId64 " x %" PRId64 "; %s",
                       in->source->path, stated->views, stated->rows, stated->columns, data->frames,
                       data->rows, data->columns,
                       binning
                           ? "complete them and number them without gaps, or give their --angles"
                           : "correct the file, or name their folder with --dataset PREFIX, and "
                             "give the geometry by flags");
    if (binning > 1)
        io_note(file,
                "the projections are %" PRId64 " x %" PRId64 " and not %.0f x %.0f as stated, so "
                "they are taken as binned by %" PRId64,
                data->rows, data->columns, stated->rows, stated->columns, binning);
    if (stride > 1)
        io_note(file,
                "going by their numbers, the projections are one in %" PRId64 " of the %.0f stated",
                stride, stated->views);
    in->binning = binning;
    state_geometry(file, stated, (double)binning);
    if (stride)
        state_angles(file, stated, stride);
    return TL_OK;
}

tl_status scanner_open_projections(const scanner_file *in, const scanner_scan *stated,
                                   json_t *numbers, io_stack **stack, tl_error *error) {
    char folder[PATH_MAX];
    json_t *names = json_array();
    tl_status status = scanner_find_projections(in, stated, folder, names, numbers, error);
    if (status == TL_OK && json_array_size(names))
        status = io_open_series(in->source, folder, names, NULL, stack, error);
    json_decref(names);
    return status;
}

tl_status scanner_take_scan(scanner_file *in, const scanner_scan *stated, tl_error *error) {
    json_t *numbers = json_array();
    tl_status status = scanner_open_projections(in, stated, numbers, &in->file->data, error);
    if (status == TL_OK)
        status = scanner_match(in, stated, numbers, error);
    json_decref(numbers);
    return status;
}

void scanner_fix_axis(io_file *file) {
    io_scan *scan = &file->scan;
    scan->detector.center_column =
        tidy(0.5 * (double)(file->data->columns - 1) + scan->axis_offset);
    scan->detector.lean_deg = scan->open_lean_deg;
}

void scanner_list_files(const io_source *source, bool for_reading, json_t *paths) {
    char folder[PATH_MAX + 1];
    const char *name = source->path + io_folder_length(source->path);
    snprintf(folder, sizeof folder, "%.*s.", io_folder_length(source->path), source->path);
    const size_t stem = (size_t)(strrchr(name, '.') - name);
    io_list_series_files(source, folder, name, for_reading ? 0 : stem, paths);
}
