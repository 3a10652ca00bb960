/* Laying out an HDF5 file as Data Exchange. HDF5 is done with the file before the first frame: the
 * frames go straight into the space of a contiguous dataset. */
#include "io/hdf5_objects.h"
#include "io/metadata.h"
#include "io/output.h"
#include <errno.h>
#include <math.h>

/* These helpers return false after a failure, and leave its cause in errno. */
static bool put_attribute(hid_t object, const char *name, hid_t type, hid_t space,
                          const void *value) {
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Awrite(attribute, type, value) >= 0;
    hdf5_release(attribute);
    hdf5_release(space);
    return written;
}

/* Of variable length, since other attributes cannot pass 64 KiB. */
static bool put_text(hid_t object, const char *name, const char *text) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    const bool written = H5Tset_size(type, H5T_VARIABLE) >= 0 &&
                         put_attribute(object, name, type, H5Screate(H5S_SCALAR), &text);
    hdf5_release(type);
    return written;
}

/* Its space is set aside at once and never filled. Without time stamps, equal runs give equal
 * files. */
static hid_t create_dataset(hid_t file, const char *name, tl_type type, int ndim,
                            const int64_t *shape) {
    hsize_t extents[TL_MAX_DIMS];
    for (int axis = 0; axis < ndim; axis++)
        extents[axis] = shape[axis];
    const hid_t space = H5Screate_simple(ndim, extents, NULL);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE), properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(properties, false);
    const hid_t dataset =
        H5Dcreate2(file, name, hdf5_native_type(type), space, links, properties, H5P_DEFAULT);
    hdf5_release(properties);
    hdf5_release(links);
    hdf5_release(space);
    return dataset;
}

static bool put_array(hid_t file, const char *name, const tl_array *array, const char *unit) {
    if (!array)
        return true;
    const hid_t dataset = create_dataset(file, name, array->type, array->ndim, array->shape);
    const bool written = H5Dwrite(dataset, hdf5_native_type(array->type), H5S_ALL, H5S_ALL,
                                  H5P_DEFAULT, array->data) >= 0 &&
                         put_text(dataset, "units", unit);
    return H5Dclose(dataset) >= 0 && written;
}

static bool put_angles(hid_t file, const io_output_spec *spec) {
    if (!spec->angles_rad)
        return true;
    double *degrees = tl_calloc(spec->angle_count, sizeof(double), "the angles", NULL);
    for (int64_t view = 0; degrees && view < spec->angle_count; view++)
        degrees[view] = spec->angles_rad[view] * 180 / M_PI;
    const tl_array theta = {
        .data = degrees, .type = TL_F64, .ndim = 1, .shape = {spec->angle_count}};
    const bool written = degrees && put_array(file, DXCHANGE_ANGLES, &theta, "degrees");
    free(degrees);
    return written;
}

static bool put_data(hid_t file, io_output *output) {
    const io_output_spec *spec = &output->spec;
    const int64_t shape[] = {spec->frames, spec->rows, spec->columns};
    const hid_t dataset =
        create_dataset(file, DXCHANGE_DATA, spec->type, spec->ndim, shape + 3 - spec->ndim);
    const haddr_t offset = H5Dget_offset(dataset);
    output->data_offset = (int64_t)offset;
    bool written = offset != HADDR_UNDEF;
    if (written && spec->spacing_mm[2] > 0) {
        double size_um[3];
        for (int axis = 0; axis < 3; axis++)
            size_um[axis] = 1000 * spec->spacing_mm[spec->spacing_mm[axis] > 0 ? axis : 2];
        written = put_attribute(dataset, "element_size_um", H5T_NATIVE_DOUBLE,
                                H5Screate_simple(1, (hsize_t[]){3}, NULL), size_um);
    }

    return H5Dclose(dataset) >= 0 && written;
}

tl_status io_start_hdf5(io_output *output, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    hdf5_prepare();
    const hid_t file = H5Fcreate(output->temporary_path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    errno = 0;
    const bool written = put_text(file, IO_METADATA_KEY, output->metadata) &&
                         put_text(file, "implements", "exchange") && put_angles(file, spec) &&
                         put_array(file, DXCHANGE_FLATS, spec->flats, "counts") &&
                         put_array(file, DXCHANGE_DARKS, spec->darks, "counts") &&
                         put_data(file, output);
    if (H5Fclose(file) < 0 || !written)
        return IO_CANNOT_WRITE(output->path, errno ? errno : EIO, error);
    return TL_OK;
}
