/* Making the tables of an OCT chain: from what a maker supplies, from mirrors, or from a B-scan.
 * All arrays are on the host, and tables have one entry a sample. A `call` may be NULL. */
#ifndef TOMOLITH_OCT_CALIBRATION_H
#define TOMOLITH_OCT_CALIBRATION_H

#include <tomolith/oct.h>

/* The next two take a table that strictly rises or falls. One that was rounded to three decimals or
 * fewer is replaced by a polynomial that rounds to it, if there is one; only then may it tie. */

/* Positions that are even in 1 / wavelength from the shortest wavelength to the longest, whichever
 * way the table runs. `bin_mm`, which may be NULL, gets the depth of an unpadded bin in air. */
TL_API tl_status tl_oct_positions_from_wavelengths(const double *wavelengths_nm, int64_t samples,
                                                   double *positions, double *bin_mm,
                                                   tl_error *error);

/* The inverse of a table that says where each raw sample falls on the even grid. */
TL_API tl_status tl_oct_positions_from_chirp(const double *chirp, int64_t samples,
                                             double *positions, tl_error *error);

/* One spectrum read at the chain's positions, with its interpolation. */
TL_API tl_status tl_oct_resample(const tl_oct_chain *chain, const double *spectrum,
                                 double *resampled, tl_error *error);

/* The smooth envelope of one spectrum without its fringes: a background for a still mirror. It has
 * at most 30 cycles across the spectrum, and fewer if a fringe is that shallow. */
TL_API tl_status tl_oct_envelope(const double *spectrum, int64_t samples, double *envelope,
                                 tl_error *error);

/* A mirror's peak, with cubic resampling and the Hann window. Positions and widths are in unpadded
 * bins; widths are full, at half magnitude. */
typedef struct tl_oct_peak {
    double bin, height_db;
    double raw_width, width; /* without and with the calibration */
    double limit_width;      /* of the same windowed envelope with a flat phase */
    int sign;                /* 1 or -1: the sign of the calibration's phase that sharpens it */
} tl_oct_peak;

/* Fits resampling and dispersion to mirrors at two or more depths, on either side of zero delay.
 * `fringes` is [mirror][sample], of any type and 128 samples or more; a smooth background may be
 * left in. Fills in `positions`, which rise from 0 to N - 1, `phase_rad`, which is level at the
 * middle sample, and one of `peaks` a mirror. The first mirror's sign is 1.
 *
 * Three depths prove which mirrors share a side. Two come out sharp whether they do or not, so the
 * choice whose resampling is more like an instrument's is taken. It can be wrong, and other depths
 * are then blurred: check the signs, and add a third depth if they are not as recorded. */
TL_API tl_status tl_oct_calibrate(const tl_array *fringes, double *positions, double *phase_rad,
                                  tl_oct_peak *peaks, const tl_call *call, tl_error *error);

/* These two take one B-scan, [ascan][sample] as tl_oct_run() would, and apply the chain's
 * unpacking, background, resampling and window to up to 64 of its A-scans. They ignore the first
 * ten depth bins or so. A single A-scan loses its own mean in place of the mean spectrum. */

/* How concentrated the image is with the chain's dispersion, times `sign`: about 1 over the number
 * of bins that an A-scan fills. Larger is sharper; 0 means that the background left nothing. */
TL_API tl_status tl_oct_sharpness(const tl_oct_chain *chain, const tl_array *bscan, int sign,
                                  double *sharpness, tl_error *error);

/* The D2 and D3 that make the image sharpest, in place of the chain's own dispersion. It searches
 * 400 and 200 radians either way, and more in proportion past 2,048 samples. TL_ERROR_DATA means
 * that the B-scan has nothing to focus on. */
TL_API tl_status tl_oct_find_dispersion(const tl_oct_chain *chain, const tl_array *bscan,
                                        double *d2_rad, double *d3_rad, const tl_call *call,
                                        tl_error *error);

#endif
