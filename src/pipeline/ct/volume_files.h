/* The volume that `ct` writes, whatever the method: which slices, in which units, to which files.
 */
#ifndef TL_PIPELINE_VOLUME_FILES_H
#define TL_PIPELINE_VOLUME_FILES_H

#include "pipeline/ct/setup.h"
#include "pipeline/ct/volume_range.h"
#include "pipeline/image_files.h"

tl_status volume_resolve_slices(const setup *made, job *work, tl_error *error);

/* Before any work: checks the outputs, and resolves --slices. A picture gets the middle one. */
tl_status volume_choose_slices(const scan *input, const setup *made, job *work, tl_error *error);

/* The memory that the files of those slices hold. */
int64_t volume_file_bytes(const settings *set, int64_t size);

/* After volume_choose_range(). For those slices, with the settings as they stand for metadata.
 * Close the files whether or not this succeeds. */
tl_status volume_create(image_files *files, const scan *input, const setup *made, job *work,
                        tl_error *error);

/* Appends contiguous slices in 1/mm, first turning them, in place, into the units and the type
 * that are asked. */
tl_status volume_write(const image_files *files, const tl_array *slices, job *work,
                       tl_error *error);

/* Notes how many of so many samples were repaired, and warns if that is many. */
void record_repairs(job *work, int64_t repaired, double samples);

#endif
