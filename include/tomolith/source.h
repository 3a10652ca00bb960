/* What a job reads: a file, or arrays in memory together with all that a file would state.
 *
 * A source describes memory that the caller owns. That memory, and all else that the source points
 * to, must last and stay unchanged as long as the job. Arrays on a GPU must be complete when a call
 * begins, and their last axis must be contiguous. */
#ifndef TOMOLITH_SOURCE_H
#define TOMOLITH_SOURCE_H

#include <tomolith/ct.h>

typedef struct tl_source {
    size_t struct_size;
    const char *path; /* a file or a folder; if it is set, the other members are not used */

    /* Projections [view][row][column], a sinogram [view][column], spectra [bscan][ascan][sample]
     * or a volume [slice][line][column], of any type, on the host or on a GPU. A time series of
     * scans is [time][view][row][column]. */
    tl_array data;
    /* Between the frames, rows and columns of a volume; 0 where unknown. For spectra, the last is
     * the depth of an unpadded bin. */
    double spacing_mm[3];
    /* The JSON object that Tomolith stores in its files, or that of a job's output; may be NULL.
     * Without a `geometry`, a scan has the one that this states. */
    const char *metadata;

    /* The rest of a scan. Flags win over all of it. */
    const tl_ct_geometry *geometry; /* may be NULL */
    const tl_ct_grid *grid;         /* may be NULL */
    int lacks_pitch;                /* the geometry's lengths are in pixels, and not in mm */
    int holds_integrals;            /* the data are line integrals, whatever their type */
    tl_array flats, darks; /* [frame][row][column], or one frame; absent if `data` is NULL */
    double flat_level, dark_level; /* stand in for absent frames; NaN for none */
    /* For flats from several times: the number of each flat frame's series, rising from 0, and each
     * view's position among the series, as in tl_correction_options. Both may be NULL. */
    const int64_t *flat_series;
    const double *flat_positions;
    double object_width;            /* as in tl_fbp_options; 0 has it measured */
    double energy_kev, distance_mm; /* for phase retrieval; 0 where unknown */
    int64_t binned_columns;         /* of the detector in one column of the data; 0 means 1 */

    /* The rest of an OCT recording. Flags win over all of it. */
    const double *backgrounds;      /* [bscan][sample]; may be NULL */
    const double *positions;        /* as in tl_oct_chain; may be NULL */
    double scale;                   /* as in tl_oct_chain; default 1 */
    int64_t repeats, ascan_repeats; /* of each B-scan, and of each line; 0 where unknown */

    /* More of a scan. */
    int lacks_angles; /* the geometry's angles were only assumed, for its own kind of beam */
    int holds_counts; /* the data are counts, even if they are floats without flats */

    /* More of an OCT recording. */
    int64_t channels;         /* side by side in each line and in the tables; 0 means 1 */
    double dispersion_factor; /* as its maker states it; other than 0, the dispersion is sought */
} tl_source;

static inline tl_source tl_source_default(void) {
    TL_ZEROED(tl_source, source);
    source.flat_level = source.dark_level = NAN;
    source.scale = 1;
    return source;
}

#endif
