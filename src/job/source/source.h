/* Opening what a job reads. Each input is a file, or an array that stands in for one. */
#ifndef TL_JOB_SOURCE_H
#define TL_JOB_SOURCE_H

#include "io/source.h"
#include "job/job.h"

/* The hints for reading a file that the settings give. `shape` is that of a raw file. */
tl_status source_hints(settings *set, const number_list *shape, io_hints *hints, tl_error *error);

/* The same for a CT scan. */
tl_status source_scan_hints(settings *set, io_hints *hints, tl_error *error);

/* Opens the job's source, unless `*file` is open already, and records what it is. The caller closes
 * `*file`, also after a failure. */
tl_status source_open(job *work, const io_hints *hints, io_file **file, tl_error *error);

/* Opens the array that stands for this text, the source's own or an option's. `*file` stays NULL if
 * the text is a file's name. The caller closes `*file`, also after a failure. */
tl_status source_open_array(const job *work, const char *text, io_file **file, tl_error *error);

/* The numbers that an option's text stands for: `*count` entries of `width` each. A file is read by
 * `read`, and an array is multiplied by `unit`. The caller frees `*values`, also after a failure.
 */
typedef tl_status list_reader(const char *path, double **values, int64_t *count, tl_error *error);
tl_status source_read_list(const job *work, const char *text, list_reader *read, int64_t width,
                           double unit, double **values, int64_t *count, tl_error *error);

/* Fails if Tomolith wrote the file, and it holds something else than `wanted`. */
tl_status expect_content(const char *path, const json_t *metadata, const char *wanted,
                         tl_error *error);

/* Whether the metadata is that of OCT images in decibels, also after denoising. */
bool holds_decibels(const json_t *metadata);

#endif
