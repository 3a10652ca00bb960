/* Arrays in memory, presented as the file that a reader would open. */
#ifndef TL_JOB_MEMORY_H
#define TL_JOB_MEMORY_H

#include "io/sink/spec.h"
#include "io/source.h"
#include <tomolith/context.h>
#include <tomolith/source.h>

/* `name` is for messages. `context`, which may be NULL, reaches arrays on a GPU. With
 * `takes_entries`, the data may have four axes, and a read then stays within one entry. The caller
 * closes
 * `*file`, also after a failure. */
tl_status memory_open(const tl_source *source, const char *name, const tl_context *context,
                      bool takes_entries, io_file **file, tl_error *error);

/* The metadata of an output in memory, to be freed. That of a scan has its geometry, with the lists
 * that a file keeps in datasets, and memory_open() takes it up again. */
char *memory_metadata(const io_output_spec *spec);

#endif
