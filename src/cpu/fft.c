/* FFTW's planner, made safe for threads and repeatable. */
#include "cpu/fft.h"
#include "core/error.h"
#include <pthread.h>

tl_status tl_fft_plan(int length, int sign, fftwf_complex *in, fftwf_complex *out, fftwf_plan *plan,
                      tl_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fftwf_make_planner_thread_safe);
    /* FFTW_MEASURE would choose other steps, and so give other bits, from run to run. */
    *plan = fftwf_plan_dft_1d(length, in, out, sign, FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    return *plan ? TL_OK : TL_FAIL(error, TL_ERROR_MEMORY, "FFTW could not plan %d points", length);
}
