/* Lists of numbers in text files. io/lists.h says what each gives, and who frees it. */
#ifndef TL_IO_TEXT_LISTS_H
#define TL_IO_TEXT_LISTS_H

#include "io/file.h"

tl_status io_read_text_angles(const char *path, double **angles_rad, int64_t *count,
                              tl_error *error);
tl_status io_read_text_vectors(const char *path, double **vectors, int64_t *views, tl_error *error);
tl_status io_read_text_heights(const char *path, double **heights_mm, int64_t *views,
                               tl_error *error);
tl_status io_read_text_spot_shifts(const char *path, double **shifts_mm, int64_t *views,
                                   tl_error *error);
tl_status io_read_text_curve(const char *path, bool is_phase, double **values, int64_t *count,
                             tl_error *error);
tl_status io_read_text_indices(const char *path, tl_array *indices, json_t *notes, tl_error *error);

/* A text file as an array [line][sample]. `samples`, if above 0, says which way a table lies. */
tl_status io_open_text_spectra(const char *path, int64_t samples, io_file *file, tl_error *error);

#endif
