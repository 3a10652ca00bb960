/* MetaImage, the format of ITK and RTK: a .mha holds its values, and a .mhd names their files. */
#include "io/formats/metaimage/values.h"
#include "io/formats/metaimage/write.h"
#include "io/metadata.h"
#include "io/paths.h"
#include <math.h>

enum { MOST_AXES = 10 };

/* The numbers of the header, for all its axes. */
typedef struct layout {
    int ndim;
    double extents[MOST_AXES], spacing[MOST_AXES], origin[MOST_AXES], known[MOST_AXES];
    double matrix[MOST_AXES * MOST_AXES]; /* a row for each axis */
} layout;

static tl_status read_layout(const meta_header *header, layout *found, tl_error *error) {
    double ndim = 0;
    TL_TRY(meta_numbers(header, "NDims", 1, &ndim, error));
    if (!(ndim >= 1 && ndim <= MOST_AXES) || ndim != floor(ndim) || !meta_text(header, "DimSize"))
        return TL_FAIL(error, TL_ERROR_DATA, "%s needs an NDims from 1 to %d and a DimSize",
                       header->path, MOST_AXES);
    const int count = (int)ndim;
    *found = (layout){.ndim = count};
    for (int axis = 0; axis < MOST_AXES; axis++) {
        found->extents[axis] = found->spacing[axis] = 1;
        found->known[axis] = axis < count && meta_text(header, "ElementSpacing ElementSize");
        found->matrix[axis * count + axis] = axis < count;
    }
    TL_TRY(meta_numbers(header, "DimSize", count, found->extents, error));
    TL_TRY(meta_numbers(header, "ElementSpacing ElementSize", count, found->spacing, error));
    TL_TRY(meta_numbers(header, "Offset Origin Position", count, found->origin, error));
    TL_TRY(meta_numbers(header, "TransformMatrix Rotation Orientation", count * count,
                        found->matrix, error));
    if (count == 3)
        TL_TRY(meta_numbers(header, META_KNOWN_KEY, count, found->known, error));
    for (int axis = 0; axis < count; axis++) {
        const double extent = found->extents[axis];
        if (extent < 1 || extent > INT32_MAX || extent != floor(extent))
            return TL_FAIL(error, TL_ERROR_DATA, "%s: DimSize has %g, which is no extent",
                           header->path, extent);
        if (axis >= 3 && extent > 1)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s has %g times or channels; save one volume of them", header->path,
                           extent);
    }
    return TL_OK;
}

static io_grid grid_of(const layout *found) {
    io_grid grid;
    for (int axis = 0; axis < 3; axis++) {
        grid.extents[axis] = (int64_t)found->extents[axis];
        grid.spacing[axis] = fabs(found->spacing[axis]);
        grid.origin[axis] = found->origin[axis];
        for (int along = 0; along < 3; along++)
            grid.axes[axis][along] =
                copysign(1, found->spacing[axis]) * (axis < found->ndim && along < found->ndim
                                                         ? found->matrix[axis * found->ndim + along]
                                                         : axis == along);
    }
    return grid;
}

static tl_status take_metadata(const meta_header *header, io_file *file, tl_error *error) {
    char *text, key[32];
    TL_TRY(TL_NEW(text, header->data_offset + 1, header->path, error));
    char *end = text;
    for (int piece = 0;; piece++) {
        snprintf(key, sizeof key, META_METADATA_KEY, piece);
        const char *value = meta_text(header, key);
        if (!value || strlen(value) < 2)
            break;
        end = mempcpy(end, value + 1, strlen(value) - 2);
    }
    if (*text)
        io_take_metadata(file, header->path, text);
    free(text);
    return TL_OK;
}

/* If the frames are projections, the grid is the detector's. ITK's defaults state nothing. */
static void state_pixels(const io_grid *grid, io_file *file) {
    io_pixel_grid *pixels = &file->scan.pixels;
    const bool has_pitch = grid->spacing[0] != 1 || grid->spacing[1] != 1;
    if (!(grid->spacing[0] > 0 && grid->spacing[1] > 0))
        return;
    if (has_pitch)
        io_state_pixel(file, grid->spacing[0], grid->spacing[1]);
    pixels->is_stated = has_pitch || grid->origin[0] != 0 || grid->origin[1] != 0;
    for (int along = 0; along < 2; along++) {
        pixels->first_mm[along] = grid->origin[along];
        for (int axis = 0; axis < 2; axis++)
            pixels->steps_mm[axis][along] = grid->spacing[axis] * grid->axes[axis][along];
    }
}

static tl_status open_header(const io_source *source, const meta_header *header, io_file *file,
                             tl_error *error) {
    layout found;
    io_scale scale = {1, 0};
    TL_TRY(read_layout(header, &found, error));
    io_grid grid = grid_of(&found);
    TL_TRY(meta_open_values(header, (int64_t[]){grid.extents[2], grid.extents[1], grid.extents[0]},
                            source->hints.takes_complex, file, error));
    TL_TRY(take_metadata(header, file, error));
    for (int axis = 0; axis < 3; axis++)
        if (found.known[axis] != 0 || grid.spacing[axis] != 1)
            file->spacing_mm[2 - axis] = grid.spacing[axis];
    /* Tomolith's own scans have the grid of a volume, unless they took another from their input. */
    if (!file->metadata || !io_placement_of(file->metadata).has_own_axes)
        state_pixels(&grid, file);
    io_turn_grid(&grid);
    io_state_grid(file, &grid);
    /* ITK drops the two keys when it saves a file again, but keeps the metadata and the values. */
    if (!meta_text(header, "ElementToIntensityFunctionSlope ElementToIntensityFunctionOffset"))
        return TL_OK;
    TL_TRY(meta_numbers(header, "ElementToIntensityFunctionSlope", 1, &scale.slope, error));
    TL_TRY(meta_numbers(header, "ElementToIntensityFunctionOffset", 1, &scale.intercept, error));
    return io_state_scale(file, scale, error);
}

static tl_status open_metaimage(const io_source *source, io_file *file, tl_error *error) {
    meta_header header;
    tl_status status = meta_header_read(source, &header, error);
    if (status == TL_OK)
        status = open_header(source, &header, file, error);
    meta_header_free(&header);
    return status;
}

static void list_files(const io_source *source, bool for_reading, json_t *paths) {
    (void)for_reading;
    meta_header header;
    meta_header_read(source, &header, NULL);
    for (size_t i = 0; i < json_array_size(header.names); i++)
        io_add_path(paths, json_string_value(json_array_get(header.names, i)));
    meta_header_free(&header);
}

/* The keys may come in any order, so the name counts too. */
static bool recognizes(const io_source *source) {
    return IO_STARTS_WITH(source, "ObjectType =") || IO_STARTS_WITH(source, "NDims =") ||
           (source->size &&
            (io_has_extension(source->path, ".mha") || io_has_extension(source->path, ".mhd")));
}

const io_format io_metaimage_format = {
    .name = "MetaImage",
    .extensions = {".mha"},
    .recognizes = recognizes,
    .open = open_metaimage,
    .list_files = list_files,
    .writer = &io_metaimage_writer,
};

const io_format io_metaimage_pair_format = {
    .name = "MetaImage",
    .extensions = {".mhd"},
    .writer = &io_metaimage_pair_writer,
};
