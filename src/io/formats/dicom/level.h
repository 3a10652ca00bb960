/* A few pixels of each view, read with its header, which tell whether a view may have had no beam.
 * Screening the views properly takes one more pass over all files, and a good scan is spared it. */
#ifndef TL_IO_DICOM_LEVEL_H
#define TL_IO_DICOM_LEVEL_H

#include "io/formats/dicom/header.h"

/* The mean of the stored numbers about the middle of the matrix. It is NaN if they cannot be read
 * or are not of 16 bits. */
float dicom_middle_level(int descriptor, const dicom_header *header);

/* Whether the middle line integrals of two neighboring views differ more than an object explains,
 * or one is NaN. */
bool dicom_is_sudden(double one, double other);

#endif
