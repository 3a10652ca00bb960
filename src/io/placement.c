/* From the metadata to a volume's scale and grid, and back. */
#include "io/placement.h"
#include "io/notes.h"
#include <math.h>
#include <string.h>

static const double OWN_AXES[3][3] = {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
static const double PATIENT_AXES[3][3] = {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}};
static const double LEAST_SHEAR_DEG = 0.1;

/* Headers may hold float32, and text may have six digits. */
static bool agree(double one, double other, double size) {
    return fabs(one - other) <= 1e-5 * size;
}

static bool are_same_axes(const double one[3][3], const double other[3][3]) {
    for (int i = 0; i < 9; i++)
        if (!agree(one[i / 3][i % 3], other[i / 3][i % 3], 1))
            return false;
    return true;
}

io_scale io_scale_of(const json_t *metadata) {
    const double slope = io_number_of(metadata, IO_SLOPE_KEY);
    return slope > 0 ? (io_scale){slope, io_number_of(metadata, IO_INTERCEPT_KEY)} : (io_scale){0};
}

/* `denoise` keeps its input's record as its "source". */
io_units io_units_of(const json_t *metadata) {
    const json_t *stated = json_object_get(metadata, IO_HOUNSFIELD_KEY);
    for (const json_t *record = metadata; record; record = json_object_get(record, "source")) {
        const double water = io_number_of(json_object_get(record, "settings"), "hounsfield");
        if (water > 0)
            return (io_units){!json_is_false(stated), water};
    }
    return (io_units){json_is_true(stated), fmax(io_number_of(metadata, IO_WATER_KEY), 0)};
}

io_placement io_placement_of(const json_t *metadata) {
    const json_t *middle = json_object_get(metadata, IO_MIDDLE_KEY),
                 *axes = json_object_get(metadata, IO_AXES_KEY);
    io_placement found = {json_array_size(middle) == 3, json_array_size(axes) != 3, {0}, {{0}}};
    for (int i = 0; i < 3; i++) {
        found.middle[i] = json_number_value(json_array_get(middle, i));
        for (int j = 0; j < 3; j++)
            found.axes[i][j] = found.has_own_axes
                                   ? OWN_AXES[i][j]
                                   : json_number_value(json_array_get(json_array_get(axes, i), j));
    }
    return found;
}

/* From the first voxel to the middle, along x, y or z. */
static double half_diagonal(const io_grid *grid, int along) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += grid->axes[axis][along] * grid->spacing[axis] * (double)(grid->extents[axis] - 1);
    return sum / 2;
}

io_grid io_grid_of(const io_placement *placement, const int64_t shape[3],
                   const double spacing_mm[3]) {
    io_grid grid;
    memcpy(grid.axes, placement->axes, sizeof grid.axes);
    for (int axis = 0; axis < 3; axis++) {
        grid.extents[axis] = tl_max(shape[2 - axis], 1);
        grid.spacing[axis] = spacing_mm[2 - axis] > 0 ? spacing_mm[2 - axis] : 1;
    }
    for (int along = 0; along < 3; along++)
        grid.origin[along] = placement->middle[along] - half_diagonal(&grid, along);
    return grid;
}

static json_t *triple(const double values[3]) {
    return json_pack("[fff]", values[0], values[1], values[2]);
}

static json_t *triples(const double axes[3][3]) {
    return json_pack("[ooo]", triple(axes[0]), triple(axes[1]), triple(axes[2]));
}

/* Half a turn about y, which is its own inverse. */
static void turn_about_y(double point[3], const json_t *table) {
    point[0] = 0 - point[0];
    point[2] = json_number_value(table) - point[2];
}

void io_place_in_patient(json_t *metadata, const json_t *scan_metadata) {
    json_t *table = json_object_get(scan_metadata, IO_TABLE_KEY);
    io_placement place = io_placement_of(metadata);
    if (!table)
        return;
    turn_about_y(place.middle, table);
    json_object_set(metadata, IO_TABLE_KEY, table);
    json_object_set_new(metadata, IO_MIDDLE_KEY, triple(place.middle));
    json_object_set_new(metadata, IO_AXES_KEY, triples(PATIENT_AXES));
}

io_placement io_placement_in_scan(const json_t *metadata) {
    const json_t *table = json_object_get(metadata, IO_TABLE_KEY);
    io_placement place = io_placement_of(metadata);
    if (!table || !are_same_axes(place.axes, PATIENT_AXES))
        return place;
    turn_about_y(place.middle, table);
    memcpy(place.axes, OWN_AXES, sizeof place.axes);
    place.has_own_axes = true;
    return place;
}

void io_turn_grid(io_grid *grid) {
    for (int along = 0; along < 2; along++) {
        grid->origin[along] = 0 - grid->origin[along]; /* which keeps a minus sign off 0 */
        for (int axis = 0; axis < 3; axis++)
            grid->axes[axis][along] = 0 - grid->axes[axis][along];
    }
}

double io_shear_deg(const io_grid *grid) {
    double within[2] = {0};
    for (int i = 0; i < 6; i++)
        within[i / 3] += grid->axes[i / 3][i % 3] * grid->axes[2][i % 3];
    const double shear_deg = asin(fmin(hypot(within[0], within[1]), 1)) * 180 / M_PI;
    return shear_deg > LEAST_SHEAR_DEG ? shear_deg : 0;
}

void io_state_grid(io_file *file, const io_grid *grid) {
    const io_placement recorded = io_placement_of(file->metadata);
    bool is_recorded = file->metadata && are_same_axes(grid->axes, recorded.axes);
    double middle[3];
    for (int along = 0; along < 3; along++) {
        const double half = half_diagonal(grid, along);
        const double size = fabs(grid->origin[along]) + fabs(half) + grid->spacing[along];
        middle[along] = agree(grid->origin[along], -half, size) ? 0 : grid->origin[along] + half;
        is_recorded &= agree(middle[along], recorded.middle[along], size);
        if (!isfinite(size))
            return;
    }
    if (is_recorded)
        return;
    if (!file->metadata)
        file->metadata = json_object();
    json_object_set_new(file->metadata, IO_MIDDLE_KEY, triple(middle));
    json_object_del(file->metadata, IO_AXES_KEY);
    if (!are_same_axes(grid->axes, OWN_AXES))
        json_object_set_new(file->metadata, IO_AXES_KEY, triples(grid->axes));
}

tl_status io_state_scale(io_file *file, io_scale scale, tl_error *error) {
    const io_scale recorded = io_scale_of(file->metadata);
    if (scale.slope == 0 || !isfinite(scale.slope) || !isfinite(scale.intercept))
        scale = (io_scale){1, 0};
    if (recorded.slope > 0 && agree(scale.slope, recorded.slope, recorded.slope) &&
        agree(scale.intercept, recorded.intercept, fabs(recorded.intercept)))
        return TL_OK;
    json_object_del(file->metadata, IO_SLOPE_KEY);
    json_object_del(file->metadata, IO_INTERCEPT_KEY);
    if (scale.slope == 1 && scale.intercept == 0)
        return TL_OK;
    io_note(file, "the values of %s are read as %.7g x stored %+.7g, as its header says",
            file->data->path, scale.slope, scale.intercept);
    return io_scaled_stack(scale.slope, scale.intercept, &file->data, error);
}
