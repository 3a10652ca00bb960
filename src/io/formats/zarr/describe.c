/* Describing OME-Zarr 0.4: a Zarr 2 group with one array for each level of a pyramid. */
#include "io/formats/zarr/describe.h"
#include "io/metadata.h"
#include "io/paths.h"
#include "io/sink/folder.h"
#include "io/text/words.h"
#include <blosc.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

/* Takes over `value`. */
static tl_status write_json(const io_output *output, const char *name, json_t *value,
                            tl_error *error) {
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    const tl_status status = text
                                 ? io_member_write(output, name, text, (int64_t)strlen(text), error)
                                 : IO_CANNOT_WRITE(output->path, ENOMEM, error);
    free(text);
    json_decref(value);
    return status;
}

/* Takes over a list for z, y and x, and the value for time. A single image has no z. */
static json_t *by_axis(const io_output *output, json_t *time, json_t *three) {
    if (output->spec.ndim < 3)
        json_array_remove(three, 0);
    if (output->spec.volumes)
        json_array_insert(three, 0, time);
    json_decref(time);
    return three;
}

static json_t *extents(const io_output *output, json_int_t t, json_int_t z, json_int_t y,
                       json_int_t x) {
    return by_axis(output, json_integer(t), json_pack("[III]", z, y, x));
}

/* Sorted by bits, noisy floats compress both faster and better than sorted by bytes. Integers take
 * twice as long. */
int io_zarr_shuffle(tl_type type) {
    return type == TL_F32 ? BLOSC_BITSHUFFLE : BLOSC_SHUFFLE;
}

static json_t *describe_array(const io_output *output, const io_level *at) {
    const tl_type type = output->spec.type;
    const char *order = IO_HOST_IS_BIG_ENDIAN ? ">" : "<";
    return json_pack("{si so so ss+ s{ss ss si si si} si ss sn ss}", "zarr_format", 2, "shape",
                     extents(output, output->spec.volumes, at->frames, at->rows, at->columns),
                     "chunks", extents(output, 1, at->chunk[0], at->chunk[1], at->chunk[2]),
                     "dtype", type == TL_U8 ? "|" : order,
                     type == TL_U8    ? "u1"
                     : type == TL_U16 ? "u2"
                     : type == TL_I16 ? "i2"
                                      : "f4",
                     "compressor", "id", "blosc", "cname", IO_ZARR_CODEC, "clevel",
                     IO_ZARR_CODEC_LEVEL, "shuffle", io_zarr_shuffle(type), "blocksize", 0,
                     "fill_value", 0, "order", "C", "filters", "dimension_separator", "/");
}

/* A scale cannot be negative, so the translation is measured along the volume's own axes. It puts
 * a coarse voxel in the middle of the fine ones that it stands for. */
static json_t *describe_level(const io_output *output, int level) {
    const io_grid grid = io_output_grid(output);
    json_t *scale = json_array(), *shift = json_array();
    for (int axis = 2; axis >= 0; axis--) {
        double factor = 1, first = 0;
        for (int i = 0; i < level && factor < (double)grid.extents[axis]; i++)
            factor *= 2;
        for (int along = 0; along < 3 && output->placement.has_middle; along++)
            first += grid.origin[along] * grid.axes[axis][along];
        json_array_append_new(scale, json_real(factor * grid.spacing[axis]));
        json_array_append_new(shift, json_real(first + (factor - 1) / 2 * grid.spacing[axis]));
    }
    return json_pack("{so s[{ss so} {ss so}]}", "path", json_sprintf("%d", level),
                     "coordinateTransformations", "type", "scale", "scale",
                     by_axis(output, json_real(1), scale), "type", "translation", "translation",
                     by_axis(output, json_real(0), shift));
}

static json_t *describe_group(const io_output *output, int levels) {
    json_t *axes = json_array(), *datasets = json_array();
    for (int axis = 0; axis < 3; axis++)
        json_array_append_new(
            axes, json_pack("{ss# ss ss*}", "name", &"zyx"[axis], 1, "type", "space", "unit",
                            output->spec.spacing_mm[axis] > 0 ? "millimeter" : NULL));
    for (int level = 0; level < levels; level++)
        json_array_append_new(datasets, describe_level(output, level));
    return json_pack(
        "{s[{ss ss ss so so}] so}", "multiscales", "version", "0.4", "name", "volume", "type",
        "mean", "axes", by_axis(output, json_pack("{ss ss}", "name", "t", "type", "time"), axes),
        "datasets", datasets, IO_METADATA_KEY, json_loads(output->metadata, JSON_ALLOW_NUL, NULL));
}

tl_status io_zarr_describe(const io_output *output, const io_pyramid *pyramid, tl_error *error) {
    for (int level = 0; level < pyramid->count; level++) {
        const io_level *at = &pyramid->levels[level];
        char name[32];
        snprintf(name, sizeof name, "%d/.zarray", level);
        TL_TRY(write_json(output, name, describe_array(output, at), error));
    }
    TL_TRY(write_json(output, ".zgroup", json_pack("{si}", "zarr_format", 2), error));
    return write_json(output, ".zattrs", describe_group(output, pyramid->count), error);
}

/* An entry at the top of the folder is taken as Tomolith's only if the attributes beside it are. */
bool io_zarr_is_member(const char *path, int depth, bool is_folder) {
    const char *name = basename(path);
    const bool is_number = !name[strspn(name, IO_DIGITS)];
    if (depth > 1)
        return is_number || !strcmp(name, ".zarray");
    if (is_folder ? !is_number : strcmp(name, ".zattrs") != 0 && strcmp(name, ".zgroup") != 0)
        return false;
    char beside[PATH_MAX + 16];
    snprintf(beside, sizeof beside, "%.*s.zattrs", io_folder_length(path), path);
    json_t *attributes = json_load_file(beside, JSON_ALLOW_NUL, NULL);
    const bool is_ours = json_object_get(attributes, IO_METADATA_KEY) != NULL;
    json_decref(attributes);
    return is_ours;
}
