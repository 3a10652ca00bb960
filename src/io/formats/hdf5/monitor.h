/* The beam's strength in each frame, as a file of HDF5 records it. */
#ifndef TL_IO_HDF5_MONITOR_H
#define TL_IO_HDF5_MONITOR_H

#include "io/formats/hdf5/objects.h"

/* Gives the file that monitor, unless it has one. The dataset is passed over if it has neither a
 * reading for each of the `views`, nor one for each frame that was recorded. */
tl_status hdf5_read_monitor(hid_t root, const char *name, int64_t views, io_file *file,
                            tl_error *error);

#endif
