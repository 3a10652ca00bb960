/* One HDF5 dataset as a stack. */
#ifndef TL_IO_HDF5_STACK_H
#define TL_IO_HDF5_STACK_H

#include "io/formats/hdf5/objects.h"

typedef struct hdf5_request {
    const char *name;
    bool rows_first; /* stored [row][frame][column] */
    bool optional;   /* a dataset that is empty or was never written yields no stack */
    bool takes_complex, takes_entries;
    bool drops_unwritten; /* the caller asks hdf5_is_unwritten() about each frame */
} hdf5_request;

tl_status hdf5_open_stack(hid_t root, const char *path, hdf5_request request, io_file *file,
                          io_stack **stack, tl_error *error);

/* Of a stack from hdf5_open_stack(): whether some of a frame is known to be only the fill value. */
bool hdf5_is_unwritten(const io_stack *stack, int64_t frame);

/* The attribute of a dataset in which Fiji and ilastik keep the voxel size. */
#define HDF5_SPACING "element_size_um"

#endif
