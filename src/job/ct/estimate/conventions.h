/* Checking the conventions of a format whose readers disagree, and mending a file that breaks them.
 */
#ifndef TL_JOB_CONVENTIONS_H
#define TL_JOB_CONVENTIONS_H

#include "io/file.h"
#include "job/job.h"

/* Once for a file, before anything else reads it. The result depends on the file alone, so all
 * ranks and runs come to the same. */
tl_status check_conventions(io_file *file, job *work, tl_error *error);

#endif
