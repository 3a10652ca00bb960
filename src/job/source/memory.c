/* Stacks that read from the caller's arrays, and the description of a scan from its geometry. */
#include "job/source/memory.h"
#include "core/options.h"
#include "core/sizes.h"
#include "io/metadata.h"
#include "io/scan_text.h"
#include "io/stack.h"
#include "job/transfer.h"
#include <inttypes.h>

#define ANGLES_KEY "angles-rad"
#define VECTORS_KEY "vectors"
#define HEIGHTS_KEY "heights-mm"
#define SPOT_KEY "spot-shifts-mm"

typedef struct array_stack {
    io_stack stack;
    tl_array array; /* with three axes, or four for the entries of a series */
    const tl_context *context;
} array_stack;

static tl_status read_array(io_stack *stack, io_range frames, io_range rows, void *out,
                            tl_error *error) {
    const array_stack *own = (array_stack *)stack;
    const int64_t entry = stack->entry_frames ? frames.first / stack->entry_frames : 0;
    const tl_array all = stack->entry_frames ? array_entry(&own->array, entry) : own->array;
    const tl_array picked = array_picked(&all, 0, frames.first - entry * stack->entry_frames,
                                         frames.count, frames.step);
    return array_transfer(own->context,
                          tl_array_3d(out, stack->type, frames.count, rows.count, stack->columns),
                          tl_array_range(&picked, 1, rows.first, rows.count), error);
}

static tl_status open_stack(const tl_array *array, const char *name, const tl_context *context,
                            bool takes_entries, io_stack **stack, tl_error *error) {
    if (!tl_type_size(array->type) || array->ndim < 1 || array->ndim > 3 + takes_entries)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s must have one to three dimensions and a known type, and has %d", name,
                       array->ndim);
    TL_TRY(io_stack_new(sizeof(array_stack), name, read_array, NULL, stack, error));
    array_stack *own = (array_stack *)*stack;
    own->array = array_with_axes(*array, 3);
    own->context = context;
    own->stack.is_concurrent = true;
    tl_array joined = *array;
    own->stack.entry_frames = io_join_entries(&joined.ndim, joined.shape);
    return io_stack_shape(*stack, array->type, joined.ndim, joined.shape, error);
}

static tl_status copy_list(const double *from, int64_t count, double **to, tl_error *error) {
    if (!from)
        return TL_OK;
    TL_TRY(TL_NEW(*to, count, "the geometry", error));
    memcpy(*to, from, sizeof **to * (size_t)count);
    return TL_OK;
}

static double stated_degrees(double radians) {
    return radians != 0 ? radians * (180 / M_PI) : NAN;
}

static tl_status describe_scan(const tl_source *source, io_scan *scan, tl_error *error) {
    io_detector *detector = &scan->detector;
    io_trajectory *trajectory = &scan->trajectory;
    tl_ct_geometry geometry, checked;
    TL_TRY(TL_ADOPT(tl_ct_geometry, &geometry, source->geometry, error));
    checked = geometry;
    TL_TRY(tl_ct_resolve(&checked, NULL, error));
    trajectory->beam = (int)geometry.beam;
    if (geometry.vectors) {
        trajectory->vector_views = geometry.views;
        return copy_list(geometry.vectors, TL_CT_VECTOR_VALUES * geometry.views,
                         &trajectory->vectors, error);
    }
    detector->center_column = checked.center_column;
    detector->pitch_mm = checked.pitch_mm;
    detector->row_pitch_mm = checked.row_pitch_mm;
    if (geometry.beam != TL_BEAM_PARALLEL) {
        detector->shape = (int)geometry.detector;
        trajectory->source_axis_mm = geometry.source_axis_mm;
        trajectory->source_detector_mm = geometry.source_detector_mm;
    }
    if (geometry.beam == TL_BEAM_CONE) {
        detector->center_row = geometry.center_row;
        detector->lean_deg = stated_degrees(geometry.lean_rad);
        detector->tilt_deg = stated_degrees(geometry.tilt_rad);
        detector->yaw_deg = stated_degrees(geometry.yaw_rad);
    }
    trajectory->angle_count = geometry.views;
    trajectory->height_count = checked.heights_mm ? geometry.views : 0;
    trajectory->spot_count = checked.spot_shifts_mm ? geometry.views : 0;
    TL_TRY(copy_list(checked.heights_mm, geometry.views, &trajectory->heights_mm, error));
    TL_TRY(copy_list(checked.spot_shifts_mm, TL_CT_SPOT_VALUES * geometry.views,
                     &trajectory->spot_shifts_mm, error));
    return copy_list(geometry.angles_rad, geometry.views, &trajectory->angles_rad, error);
}

static tl_status expect_fit(const tl_ct_geometry *geometry, const io_stack *data, tl_error *error) {
    const int64_t views = data->entry_frames ? data->entry_frames
                          : data->ndim == 3  ? data->frames
                                             : data->rows;
    const int64_t rows = data->ndim == 3 ? data->rows : 1;
    if (views == geometry->views && data->columns == geometry->columns &&
        (geometry->beam != TL_BEAM_CONE || rows == geometry->rows))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "projections of %" PRId64 " x %" PRId64 " x %" PRId64
                   " do not fit a geometry of %" PRId64 " views, %" PRId64 " rows and %" PRId64
                   " columns",
                   views, rows, data->columns, geometry->views, geometry->rows, geometry->columns);
}

static void put_list(json_t *stored, const char *key, const double *values, int64_t count) {
    if (values)
        json_object_set_new(stored, key, json_array());
    for (int64_t i = 0; values && i < count; i++)
        json_array_append_new(json_object_get(stored, key), json_real(values[i]));
}

char *memory_metadata(const io_output_spec *spec) {
    json_t *metadata = json_deep_copy(spec->metadata);
    if (spec->scan) {
        const io_trajectory *views = &spec->scan->trajectory;
        json_t *stored = io_scan_text(spec->scan, IO_EXACT_DIGITS);
        put_list(stored, ANGLES_KEY, views->angles_rad, views->angle_count);
        put_list(stored, VECTORS_KEY, views->vectors, TL_CT_VECTOR_VALUES * views->vector_views);
        put_list(stored, HEIGHTS_KEY, views->heights_mm, views->height_count);
        put_list(stored, SPOT_KEY, views->spot_shifts_mm, TL_CT_SPOT_VALUES * views->spot_count);
        json_object_set_new(metadata, IO_SCAN_KEY, stored);
    }
    char *text = json_dumps(metadata, JSON_ENSURE_ASCII);
    json_decref(metadata);
    return text;
}

/* Moves a list of entries with `width` numbers out of the stored scan. */
static tl_status take_list(json_t *stored, const char *key, int64_t width, double **values,
                           int64_t *count, tl_error *error) {
    const json_t *list = json_object_get(stored, key);
    if (!list)
        return TL_OK;
    free(*values);
    *values = NULL;
    *count = (int64_t)json_array_size(list) / width;
    if (*count)
        TL_TRY(TL_NEW(*values, *count * width, "the geometry", error));
    for (int64_t i = 0; i < *count * width; i++) {
        const json_t *number = json_array_get(list, (size_t)i);
        (*values)[i] = json_is_number(number) ? json_number_value(number) : NAN;
    }
    json_object_del(stored, key);
    return TL_OK;
}

static tl_status take_stored_scan(io_file *file, const char *name, tl_error *error) {
    json_t *stored = json_object_get(file->metadata, IO_SCAN_KEY);
    io_trajectory *views = &file->scan.trajectory;
    TL_TRY(io_scan_parse(name, stored, &file->scan, error));
    TL_TRY(take_list(stored, ANGLES_KEY, 1, &views->angles_rad, &views->angle_count, error));
    TL_TRY(take_list(stored, HEIGHTS_KEY, 1, &views->heights_mm, &views->height_count, error));
    TL_TRY(take_list(stored, SPOT_KEY, TL_CT_SPOT_VALUES, &views->spot_shifts_mm,
                     &views->spot_count, error));
    return take_list(stored, VECTORS_KEY, TL_CT_VECTOR_VALUES, &views->vectors,
                     &views->vector_views, error);
}

tl_status memory_open(const tl_source *source, const char *name, const tl_context *context,
                      bool takes_entries, io_file **file, tl_error *error) {
    TL_TRY(TL_NEW(*file, 1, name, error));
    io_file *made = *file;
    *made = (io_file){.format = "array",
                      .scan = io_scan_unstated(),
                      .notes = json_array(),
                      .warnings = json_array()};
    TL_TRY(open_stack(&source->data, name, context, takes_entries, &made->data, error));
    if (source->flats.data)
        TL_TRY(
            open_stack(&source->flats, "the array of flats", context, false, &made->flats, error));
    if (source->darks.data)
        TL_TRY(
            open_stack(&source->darks, "the array of darks", context, false, &made->darks, error));
    memcpy(made->spacing_mm, source->spacing_mm, sizeof made->spacing_mm);
    if (source->metadata && !json_is_object(made->metadata = json_loads(source->metadata, 0, NULL)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the metadata of %s is no JSON object", name);
    made->scan.white_level = made->flats ? NAN : source->flat_level;
    made->scan.energy_kev = source->energy_kev > 0 ? source->energy_kev : NAN;
    made->scan.distance_mm = source->distance_mm > 0 ? source->distance_mm : NAN;
    if (!source->geometry)
        return take_stored_scan(made, name, error);
    TL_TRY(describe_scan(source, &made->scan, error));
    return expect_fit(source->geometry, made->data, error);
}
