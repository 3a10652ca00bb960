/* The volume that `ct` writes, whatever the method: which slices, in which units, to which files.
 */
#ifndef TL_JOB_VOLUME_FILES_H
#define TL_JOB_VOLUME_FILES_H

#include "io/sink.h"
#include "job/ct/geometry/setup.h"

tl_status volume_resolve_slices(const setup *made, job *work, tl_error *error);

/* Before any work: resolves --slices and checks how values are to be stored. A picture gets the
 * middle one. */
tl_status volume_choose_slices(const scan *input, const setup *made, job *work, tl_error *error);

/* The memory that the files of those slices hold. */
int64_t volume_file_bytes(const settings *set, const tl_ct_grid *grid);

/* After volume_choose_range(): those slices as an output. Its metadata is a new object. */
io_output_spec volume_spec(const scan *input, const setup *made, const job *work);

#endif
