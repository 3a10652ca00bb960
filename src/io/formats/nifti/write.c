/* Writing a single-file NIfTI-1, or NIfTI-2 where an extent needs it. The voxels stay in our order,
 * and the affine says that lines run along -y and slices along -z: a rotation, never a mirror.
 *
 * Layout: the header, one comment extension with the metadata, and the frames. These start at the
 * same place after either header, as an open count of frames chooses between them only at the end.
 */
#include "io/formats/nifti/nifti.h"
#include <nifti2_io.h>

static int data_type(const io_output_spec *spec) {
    return spec->is_complex       ? DT_COMPLEX64
           : spec->is_rgba        ? DT_RGBA32
           : spec->type == TL_F32 ? DT_FLOAT32
           : spec->type == TL_U16 ? DT_UINT16
           : spec->type == TL_I16 ? DT_INT16
                                  : DT_UINT8;
}

static void place(const io_output *output, nifti_image *image) {
    const io_output_spec *spec = &output->spec;
    const io_grid grid = io_output_grid(output);
    nifti_dmat44 affine = {.m[3][3] = 1};
    image->xyz_units = NIFTI_UNITS_MM;
    for (int axis = 0; axis < 3; axis++) {
        if (!(spec->spacing_mm[2 - axis] > 0) && axis < spec->ndim)
            image->xyz_units = NIFTI_UNITS_UNKNOWN;
        for (int along = 0; along < 3; along++)
            affine.m[along][axis] = grid.axes[axis][along] * grid.spacing[axis];
        affine.m[axis][3] = grid.origin[axis];
    }
    image->sto_xyz = affine;
    image->sform_code = image->qform_code = NIFTI_XFORM_SCANNER_ANAT;
    nifti_dmat44_to_quatern(affine, &image->quatern_b, &image->quatern_c, &image->quatern_d,
                            &image->qoffset_x, &image->qoffset_y, &image->qoffset_z, &image->dx,
                            &image->dy, &image->dz, &image->qfac);
}

/* Gives the header's size, or 0. */
static int64_t make_header(const io_output *output, char *bytes) {
    const io_output_spec *spec = &output->spec;
    const int64_t dims[8] = {3 + (spec->volumes > 0),
                             spec->columns,
                             spec->rows,
                             tl_max(io_volume_frames(spec), 1),
                             tl_max(spec->volumes, 1),
                             1,
                             1,
                             1};
    const bool is_long = tl_max(tl_max(dims[1], dims[2]), tl_max(dims[3], dims[4])) > INT16_MAX;
    nifti_image *image = nifti_make_new_nim(dims, data_type(spec), 0);
    if (!image)
        return 0;
    place(output, image);
    image->nifti_type = is_long ? NIFTI_FTYPE_NIFTI2_1 : NIFTI_FTYPE_NIFTI1_1;
    image->iname_offset = output->data_offset;
    image->scl_slope = output->scale.slope;
    image->scl_inter = output->scale.intercept;
    const int failed = is_long ? nifti_convert_nim2n2hdr(image, (nifti_2_header *)bytes)
                               : nifti_convert_nim2n1hdr(image, (nifti_1_header *)bytes);
    nifti_image_free(image);
    /* The library's version 3.0 leaves out the end of the signature. */
    static const char signature[] = {'n', '+', '2', 0, '\r', '\n', 26, '\n'};
    if (is_long)
        memcpy(bytes + offsetof(nifti_2_header, magic), signature, sizeof signature);
    return failed ? 0 : (int64_t)(is_long ? sizeof(nifti_2_header) : sizeof(nifti_1_header));
}

static tl_status write_header(io_output *output, tl_error *error) {
    int32_t extension[2] = {0, NIFTI_ECODE_COMMENT}; /* its size comes first */
    const size_t text_bytes = strlen(output->metadata) + 1;
    output->data_offset = tl_round_up(
        (int64_t)(sizeof(nifti_2_header) + IO_NIFTI_EXTENDER_BYTES + sizeof extension + text_bytes),
        IO_NIFTI_EXTENSION_ALIGNMENT);
    tl_status status;
    char *start;
    TL_TRY(TL_NEW(start, output->data_offset, output->path, error));
    const int64_t header_bytes = make_header(output, start);
    if (!header_bytes)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT,
                        "%s: NIfTI cannot describe this volume; write .h5 or .zarr instead",
                        output->path));
    start[header_bytes] = 1; /* an extension follows */
    extension[0] = (int32_t)(output->data_offset - header_bytes - IO_NIFTI_EXTENDER_BYTES);
    memcpy(mempcpy(start + header_bytes + IO_NIFTI_EXTENDER_BYTES, extension, sizeof extension),
           output->metadata, text_bytes);
    status = io_write_at(output, 0, start, output->data_offset, error);
done:
    free(start);
    return status;
}

const io_writer io_nifti_writer = {
    .start = write_header, .end = write_header, .traits.has_time_axis = true};

/* The frames are gathered as they are, so ranks and resumed runs can fill them in any order. */
const io_writer io_nifti_gzip_writer = {.start = write_header,
                                        .end = write_header,
                                        .finish = io_nifti_compress,
                                        .memory = io_nifti_compress_bytes,
                                        .traits.has_time_axis = true};
