/* Writing the header of a MetaImage. The values are not compressed, and stay in our order. */
#include "io/formats/metaimage/write.h"
#include "io/formats/metaimage/values.h"
#include <errno.h>
#include <inttypes.h>

enum { PIECE_LENGTH = 400 };

/* An open count of frames changes a few numbers at the end, which take up this room. */
enum { SPARE_BYTES = 128 };

static void print_numbers(FILE *text, const char *key, const double *values, int count) {
    fprintf(text, "%s =", key);
    for (int i = 0; i < count; i++)
        fprintf(text, " %.15g", values[i]);
    fputc('\n', text);
}

static void print_header(FILE *text, const io_output *output, const char *data_name, int padding) {
    const io_output_spec *spec = &output->spec;
    const double *mm = spec->spacing_mm;
    io_grid grid = io_output_grid(output);
    const int ndim = 3 + (spec->volumes > 0);
    double matrix[16] = {[15] = 1}, origin[4] = {0}, spacing[4] = {[3] = 1};
    io_turn_grid(&grid);
    for (int axis = 0; axis < 3; axis++)
        memcpy(matrix + (ptrdiff_t)axis * ndim, grid.axes[axis], sizeof *grid.axes);
    memcpy(origin, grid.origin, sizeof grid.origin);
    memcpy(spacing, grid.spacing, sizeof grid.spacing);
    fprintf(text,
            "ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = %s\n"
            "CompressedData = False\n",
            ndim, IO_HOST_IS_BIG_ENDIAN ? "True" : "False");
    print_numbers(text, "TransformMatrix", matrix, ndim * ndim);
    print_numbers(text, "Offset", origin, ndim);
    print_numbers(text, "ElementSpacing", spacing, ndim);
    if (!(mm[0] > 0 && mm[1] > 0 && mm[2] > 0))
        print_numbers(text, META_KNOWN_KEY, (double[]){mm[2] > 0, mm[1] > 0, mm[0] > 0}, 3);
    for (int at = 0, length = (int)strlen(output->metadata); at < length; at += PIECE_LENGTH)
        fprintf(text, META_METADATA_KEY " = |%.*s|\n", at / PIECE_LENGTH, PIECE_LENGTH,
                output->metadata + at);
    fprintf(text, "DimSize = %*s%" PRId64 " %" PRId64 " %" PRId64, padding, "", grid.extents[0],
            grid.extents[1], grid.extents[2]);
    if (spec->volumes)
        fprintf(text, " %" PRId64, spec->volumes);
    fputc('\n', text);
    if (spec->is_complex || spec->is_rgba)
        fprintf(text, "ElementNumberOfChannels = %d\n", spec->is_complex ? 2 : 4);
    if (output->scale.slope > 0) {
        print_numbers(text, "ElementToIntensityFunctionSlope", &output->scale.slope, 1);
        print_numbers(text, "ElementToIntensityFunctionOffset", &output->scale.intercept, 1);
    }
    fprintf(text, "ElementType = %s\nElementDataFile = %s\n", meta_type_name(spec->type),
            data_name);
}

static tl_status put_header(const io_output *output, const char *data_name, int64_t padding,
                            int64_t *length, tl_error *error) {
    char *header = NULL;
    size_t bytes = 0;
    FILE *text = open_memstream(&header, &bytes);
    if (text)
        print_header(text, output, data_name, (int)padding);
    const tl_status status = text && fclose(text) == 0
                                 ? io_write_at(output, 0, header, (int64_t)bytes, error)
                                 : IO_CANNOT_WRITE(output->path, ENOMEM, error);
    *length = (int64_t)bytes;
    free(header);
    return status;
}

static tl_status start_single(io_output *output, tl_error *error) {
    return put_header(output, "LOCAL", output->is_open_ended ? SPARE_BYTES : 0,
                      &output->data_offset, error);
}

/* The first of these finds how much of the room is left. */
static tl_status end_single(io_output *output, tl_error *error) {
    int64_t length;
    TL_TRY(put_header(output, "LOCAL", 0, &length, error));
    return put_header(output, "LOCAL", output->data_offset - length, &length, error);
}

/* Readers would take such a name for a list or a pattern of names, or cut it short. */
static tl_status start_pair(io_output *output, tl_error *error) {
    const char *name = basename(output->path);
    if (!strpbrk(name, "%\r\n") && !strchr(" \t=:", *name) && strncmp(name, "LIST", 4) != 0)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%.800s cannot be named in a MetaImage header; choose a plainer name, or write "
                   ".mha",
                   output->path);
}

static tl_status finish_pair(io_output *output, tl_error *error) {
    const io_path data = io_frames_name(output->path, output->writer);
    return put_header(output, basename(data.text), 0, &(int64_t){0}, error);
}

const io_writer io_metaimage_writer = {
    .start = start_single, .end = end_single, .traits.has_time_axis = true};

const io_writer io_metaimage_pair_writer = {.start = start_pair,
                                            .finish = finish_pair,
                                            .frames_extension = ".raw",
                                            .traits.has_time_axis = true};
