/* The Data Exchange layout of a scan. */
#ifndef TL_IO_HDF5_DXCHANGE_H
#define TL_IO_HDF5_DXCHANGE_H

#include "io/format.h"
#include "io/formats/hdf5/objects.h"

#define DXCHANGE_DATA "/exchange/data"
#define DXCHANGE_FLATS "/exchange/data_white"
#define DXCHANGE_DARKS "/exchange/data_dark"
#define DXCHANGE_ANGLES "/exchange/theta"
#define DXCHANGE_VECTORS "/exchange/cone_vectors"          /* Tomolith's own addition */
#define DXCHANGE_HEIGHTS "/exchange/source_heights"        /* likewise */
#define DXCHANGE_SPOT_SHIFTS "/exchange/focal_spot_shifts" /* likewise */

tl_status dxchange_open(hid_t root, const io_source *source, io_file *file, tl_error *error);

#endif
