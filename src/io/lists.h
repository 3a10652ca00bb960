/* Lists of numbers, from text or from any array file: angles, vectors, curves and indices. */
#ifndef TL_IO_LISTS_H
#define TL_IO_LISTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <tomolith/array.h>

/* A list of angles from text or from any array file, in degrees unless the file says otherwise.
 * The caller frees `*angles_rad`. */
tl_status io_read_angles(const char *path, double **angles_rad, int64_t *count, tl_error *error);

/* [view][12] from a table of text, any array file, or a scan that has them. The caller frees
 * `*vectors`, also after a failure. */
tl_status io_read_vectors(const char *path, double **vectors, int64_t *views, tl_error *error);

/* Likewise the heights of a helix in mm, and [view][3] for the shifts of a focal spot. */
tl_status io_read_heights(const char *path, double **heights_mm, int64_t *views, tl_error *error);
tl_status io_read_spot_shifts(const char *path, double **shifts_mm, int64_t *views,
                              tl_error *error);

/* [view][2]: the columns and rows by which each view is displaced, from text or any array file. The
 * caller frees `*shifts`, also after a failure. */
tl_status io_read_shifts(const char *path, double **shifts, int64_t *views, tl_error *error);
tl_status io_write_shifts(const char *path, const double *shifts, int64_t views, bool replace,
                          tl_error *error);

/* Poses are vectors without the pixels: the source, the detector's point (0, 0), and its two axes
 * as steps of 1 mm. Leaves `*poses` NULL if the file is of no format that has them. */
tl_status io_read_poses(const char *path, double **poses, int64_t *views, tl_error *error);

/* One finite value a sample: from text, alone or beside an index; from a vector in any array file;
 * or from headerless floats. The caller frees `*values`. */
tl_status io_read_curve(const char *path, double **values, int64_t *count, tl_error *error);

/* The same for a phase, which is in radians unless its heading names another unit. */
tl_status io_read_phase(const char *path, double **phase_rad, int64_t *count, tl_error *error);

/* The indices that each thread of a kernel reads, [thread][read]. `dataset` may be NULL. What is
 * assumed goes into `notes`. The caller frees `indices->data`, also after a failure. */
tl_status io_read_indices(const char *path, const char *dataset, tl_array *indices, json_t *notes,
                          tl_error *error);

#endif
