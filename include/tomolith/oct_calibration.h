/* Making the tables of an OCT chain: from what a maker supplies, from mirrors, or from a B-scan.
 * All arrays are on the host, and tables have one entry a sample. */
#ifndef TOMOLITH_OCT_CALIBRATION_H
#define TOMOLITH_OCT_CALIBRATION_H

#include <tomolith/oct.h>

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

/* The smooth envelope of one spectrum without its fringes: a background for a still mirror. */
TL_API tl_status tl_oct_envelope(const double *spectrum, int64_t samples, double *envelope,
                                 tl_error *error);

/* A mirror's peak. Positions and widths are in unpadded bins; widths are full, at half magnitude.
 */
typedef struct tl_oct_peak {
    double bin, height_db;
    double raw_width, width; /* without and with the calibration */
    double limit_width;      /* of the same windowed envelope with a flat phase */
    int sign;                /* 1 or -1: the sign of the calibration's phase that sharpens it */
} tl_oct_peak;

/* Fits resampling and dispersion to mirrors at two or more depths, on either side of zero delay.
 * `fringes` is [mirror][sample], of any type, with the background removed. The first mirror has
 * sign
 * 1. Fills in `positions`, `phase_rad` and one of `peaks` a mirror. */
TL_API tl_status tl_oct_calibrate(const tl_array *fringes, double *positions, double *phase_rad,
                                  tl_oct_peak *peaks, tl_error *error);

/* These two take one B-scan, [ascan][sample] as tl_oct_run() would, and apply the chain's
 * unpacking, background, resampling and window to a selection of its A-scans. */

/* How concentrated the image is with the chain's dispersion, times `sign`. Larger is sharper. */
TL_API tl_status tl_oct_sharpness(const tl_oct_chain *chain, const tl_array *bscan, int sign,
                                  double *sharpness, tl_error *error);

/* The D2 and D3 that make the image sharpest, in place of the chain's own dispersion. */
TL_API tl_status tl_oct_find_dispersion(const tl_oct_chain *chain, const tl_array *bscan,
                                        double *d2_rad, double *d3_rad, tl_error *error);

#endif
