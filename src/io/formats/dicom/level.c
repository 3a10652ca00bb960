/* The level in the middle of a view, and its steps from view to view. */
#include "io/formats/dicom/level.h"
#include <endian.h>
#include <math.h>
#include <unistd.h>

enum { MOST_PIXELS = 64 };
/* Noise grows with the line integral, so a step must exceed a share of the lower one too. */
static const double LEAST_STEP = 0.1, STEP_SHARE = 0.2;

float dicom_middle_level(int descriptor, const dicom_header *header) {
    const double rows = dicom_number_or(header, DCM_Rows, 0);
    const double columns = dicom_number_or(header, DCM_Columns, 0);
    if (dicom_number_or(header, DCM_BitsAllocated, 0) != 16 || fmin(rows, columns) < 1 ||
        2 * rows * columns > (double)header->pixel_bytes)
        return NAN;
    const int64_t width = (int64_t)columns, count = tl_min(width, MOST_PIXELS);
    const int64_t first = (int64_t)rows / 2 * width + (width - count) / 2;
    uint16_t numbers[MOST_PIXELS];
    if (pread(descriptor, numbers, 2 * (size_t)count, header->pixel_offset + 2 * first) !=
        2 * count)
        return NAN;
    const bool is_signed = dicom_number_or(header, DCM_PixelRepresentation, 0) != 0;
    int sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += is_signed ? (int16_t)le16toh(numbers[i]) : le16toh(numbers[i]);
    return (float)sum / (float)count;
}

bool dicom_is_sudden(double one, double other) {
    return !(fabs(one - other) <= LEAST_STEP + STEP_SHARE * fmin(fabs(one), fabs(other)));
}
