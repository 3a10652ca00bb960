/* A parallel loop over the files of a series, whose steps may fail. */
#ifndef TL_IO_DICOM_LOOP_H
#define TL_IO_DICOM_LOOP_H

#include "core/error.h"
#include <stdint.h>

typedef tl_status dicom_step(void *context, int64_t index, int thread, tl_error *error);

/* The failure is that of the lowest index, for any number of threads. */
tl_status dicom_for_each(int threads, int64_t count, dicom_step *step, void *context,
                         tl_error *error);

#endif
