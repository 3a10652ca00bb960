/* The range that the integers of one file must span. */
#include "io/formats/dicom/write.h"
#include <inttypes.h>
#include <math.h>

tl_status dicom_extremes(const io_output *output, int64_t index, const float *values,
                         double extremes[2], tl_error *error) {
    const int64_t count = output->spec.rows * output->spec.columns;
    float low = INFINITY, high = -INFINITY, zero = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : zero)
    for (int64_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
        zero += 0 * values[i];
    }
    extremes[0] = low;
    extremes[1] = high;
    return zero == 0 ? TL_OK
                     : TL_FAIL(error, TL_ERROR_DATA,
                               "frame %" PRId64 " has NaN or infinity, which the DICOM of %.700s "
                               "cannot hold; choose another format",
                               index, output->path);
}
