/* What makes two runs the same job: their input files, and the settings that bear on the result. */
#ifndef TL_PIPELINE_IDENTITY_H
#define TL_PIPELINE_IDENTITY_H

#include "pipeline/delivery/depot.h"
#include "pipeline/job.h"

/* A new object of "inputs" and "settings". */
json_t *identity_of(const job *work, const char *input);

/* Fails with a message that names the differences. */
tl_status identity_expect(const json_t *before, const json_t *now, const char *output,
                          tl_error *error);

/* Marks a sealed output, about to get its name, as this job's. The mark is an extended attribute
 * where the file system has them, and a file in the depot for as long as that lasts. */
void identity_stamp(const json_t *identity, const depot *store);

/* Whether `output` has that mark, and has not changed since. */
bool identity_made(const json_t *identity, const depot *store, const char *output);

#endif
