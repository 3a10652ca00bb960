/* Making FFTW plans from any thread. */
#ifndef TL_CPU_FFT_H
#define TL_CPU_FFT_H

#include <fftw3.h>
#include <tomolith/status.h>

/* An out-of-place complex transform, for fftwf_execute_dft() on arrays aligned like these two. */
tl_status tl_fft_plan(int length, int sign, fftwf_complex *in, fftwf_complex *out, fftwf_plan *plan,
                      tl_error *error);

#endif
