/* Laying out an HDF5 file as Data Exchange. HDF5 is done with the file before the first frame: the
 * frames go straight into the space of a contiguous dataset. Only where their number is
 * open does HDF5 take them itself, as a chunk each. */
#include "io/formats/hdf5/write.h"
#include "io/formats/hdf5/dxchange.h"
#include "io/formats/hdf5/objects.h"
#include "io/formats/hdf5/stack.h"
#include "io/metadata.h"
#include "io/sink/frames.h"
#include <errno.h>
#include <math.h>
#include <tomolith/ct.h>

/* Both are open only while a dataset of open length grows. */
typedef struct open_file {
    hid_t file, dataset;
} open_file;

/* These helpers return false after a failure, and leave its cause in errno. */
static bool put_attribute(hid_t object, const char *name, hid_t type, hid_t space,
                          const void *value) {
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Awrite(attribute, type, value) >= 0;
    hdf5_release(attribute);
    hdf5_release(space);
    return written;
}

/* The string is of variable length, since other attributes cannot exceed 64 KiB. */
static bool put_text(hid_t object, const char *name, const char *text) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    const bool written = H5Tset_size(type, H5T_VARIABLE) >= 0 &&
                         put_attribute(object, name, type, H5Screate(H5S_SCALAR), &text);
    hdf5_release(type);
    return written;
}

/* The dataset's space is allocated at once and not filled, unless its first extent is 0, which lets
 * it grow. Time stamps are left out, so that equal runs give equal files. */
static hid_t create_dataset(hid_t file, const char *name, hid_t type, int ndim,
                            const int64_t *shape) {
    hsize_t extents[TL_MAX_DIMS] = {0}, limits[TL_MAX_DIMS], chunk[TL_MAX_DIMS];
    for (int axis = 0; axis < ndim; axis++)
        extents[axis] = limits[axis] = chunk[axis] = shape[axis];
    const hid_t links = H5Pcreate(H5P_LINK_CREATE), properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    if (extents[0]) {
        H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
    } else {
        limits[0] = H5S_UNLIMITED;
        chunk[0] = 1;
        H5Pset_chunk(properties, ndim, chunk);
    }
    H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(properties, false);
    const hid_t space = H5Screate_simple(ndim, extents, limits);
    const hid_t dataset = H5Dcreate2(file, name, type, space, links, properties, H5P_DEFAULT);
    hdf5_release(properties);
    hdf5_release(links);
    hdf5_release(space);
    return dataset;
}

static bool put_array(hid_t file, const char *name, const tl_array *array, const char *unit) {
    if (!array)
        return true;
    const hid_t dataset =
        create_dataset(file, name, hdf5_native_type(array->type), array->ndim, array->shape);
    const bool written = H5Dwrite(dataset, hdf5_native_type(array->type), H5S_ALL, H5S_ALL,
                                  H5P_DEFAULT, array->data) >= 0 &&
                         put_text(dataset, "units", unit);
    return H5Dclose(dataset) >= 0 && written;
}

static bool put_angles(hid_t file, const io_trajectory *views) {
    if (!views->angles_rad)
        return true;
    double *degrees = tl_calloc(views->angle_count, sizeof(double), "the angles", NULL);
    for (int64_t view = 0; degrees && view < views->angle_count; view++)
        degrees[view] = views->angles_rad[view] * 180 / M_PI;
    const tl_array theta = {
        .data = degrees, .type = TL_F64, .ndim = 1, .shape = {views->angle_count}};
    const bool written = degrees && put_array(file, DXCHANGE_ANGLES, &theta, "degrees");
    free(degrees);
    return written;
}

/* The attribute cannot mark one spacing as unknown. With one frame or square pixels, an unknown
 * spacing between frames is written as that of the columns. Otherwise the attribute is left out. */
static bool put_spacing(hid_t dataset, const io_output_spec *spec) {
    const double *mm = spec->spacing_mm;
    if (!(mm[1] > 0 && mm[2] > 0 && (mm[0] > 0 || spec->frames == 1 || mm[1] == mm[2])))
        return true;
    const double size_um[] = {1000 * mm[mm[0] > 0 ? 0 : 2], 1000 * mm[1], 1000 * mm[2]};
    return put_attribute(dataset, HDF5_SPACING, H5T_NATIVE_DOUBLE,
                         H5Screate_simple(1, (hsize_t[]){3}, NULL), size_um);
}

static bool put_data(hid_t file, io_output *output) {
    open_file *state = output->state;
    const io_output_spec *spec = &output->spec;
    int64_t shape[TL_MAX_DIMS];
    const int ndim = io_output_shape(spec, shape);
    const hid_t type =
        spec->is_complex ? hdf5_complex_type() : H5Tcopy(hdf5_native_type(spec->type));
    state->dataset = create_dataset(file, DXCHANGE_DATA, type, ndim, shape);
    hdf5_release(type);
    const haddr_t offset = output->is_open_ended ? 0 : H5Dget_offset(state->dataset);
    output->data_offset = (int64_t)offset;
    return state->dataset > 0 && offset != HADDR_UNDEF && put_spacing(state->dataset, spec) &&
           (!spec->volumes || put_text(state->dataset, "axes", "time:z:y:x"));
}

static bool put_file(io_output *output) {
    open_file *state = output->state;
    const io_output_spec *spec = &output->spec;
    const hid_t file = H5Fcreate(output->temporary_path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0)
        return false;
    state->file = file;
    const io_trajectory views = spec->scan ? spec->scan->trajectory : (io_trajectory){0};
    const tl_array vectors =
        tl_array_2d(views.vectors, TL_F64, views.vector_views, TL_CT_VECTOR_VALUES);
    const tl_array heights = tl_array_1d(views.heights_mm, TL_F64, views.height_count);
    const tl_array shifts =
        tl_array_2d(views.spot_shifts_mm, TL_F64, views.spot_count, TL_CT_SPOT_VALUES);
    errno = 0;
    return put_text(file, IO_METADATA_KEY, output->metadata) &&
           put_text(file, "implements", "exchange") && put_angles(file, &views) &&
           put_array(file, DXCHANGE_VECTORS, views.vectors ? &vectors : NULL, "mm") &&
           put_array(file, DXCHANGE_HEIGHTS, views.heights_mm ? &heights : NULL, "mm") &&
           put_array(file, DXCHANGE_SPOT_SHIFTS, views.spot_shifts_mm ? &shifts : NULL, "mm") &&
           put_array(file, DXCHANGE_FLATS, spec->flats, "counts") &&
           put_array(file, DXCHANGE_DARKS, spec->darks, "counts") && put_data(file, output);
}

static bool put_frames(const io_output *output, const char *frames, int64_t count) {
    open_file *state = output->state;
    const io_output_spec *spec = &output->spec;
    const hsize_t extents[] = {output->frames_written + count, spec->rows, spec->columns, 4};
    bool written = H5Dset_extent(state->dataset, extents) >= 0;
    for (int64_t i = 0; written && i < count; i++) {
        const hsize_t corner[TL_MAX_DIMS] = {output->frames_written + i};
        written = H5Dwrite_chunk(state->dataset, H5P_DEFAULT, 0, corner, output->frame_bytes,
                                 frames + i * output->frame_bytes) >= 0;
    }
    return written;
}

static bool close_file(open_file *state) {
    bool written = H5Dclose(state->dataset) >= 0;
    written &= H5Fclose(state->file) >= 0;
    state->file = state->dataset = 0;
    return written;
}

static tl_status outcome(const io_output *output, bool written, tl_error *error) {
    return written ? TL_OK : IO_CANNOT_WRITE(output->path, errno ? errno : EIO, error);
}

static tl_status end(io_output *output, tl_error *error) {
    tl_status status = TL_OK;
    open_file *state = output->state;
    if (state && state->file)
        HDF5_LOCKED(errno = 0; status = outcome(output, close_file(state), error));
    return status;
}

static tl_status start(io_output *output, tl_error *error) {
    if (output->is_open_ended && output->frame_bytes > UINT32_MAX)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s: one frame is over 4 GB, too large for a chunk of HDF5; write .npy, or "
                       "read from a file",
                       output->path);
    tl_status status;
    open_file *state;
    TL_TRY(TL_NEW(state, 1, output->path, error));
    output->state = state;
    HDF5_LOCKED(errno = 0; status = outcome(output, put_file(output), error));
    return status != TL_OK || output->is_open_ended ? status : end(output, error);
}

static tl_status write_frames(io_output *output, int64_t first, const void *frames, int64_t count,
                              tl_error *error) {
    if (!output->is_open_ended)
        return io_write_contiguous(output, first, frames, count, error);
    tl_status status;
    HDF5_LOCKED(errno = 0; status = outcome(output, put_frames(output, frames, count), error));
    return status;
}

static void release(io_output *output) {
    end(output, NULL);
}

/* HDF5's handler for the end of the process crashes on a file that failed to close. */
static void prepare_process(void) {
    H5dont_atexit();
}

const io_writer io_hdf5_writer = {
    .start = start,
    .end = end,
    .write = write_frames,
    .release = release,
    .prepare_process = prepare_process,
    .traits = {.holds_scan = true, .has_time_axis = true},
};
