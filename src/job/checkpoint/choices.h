/* What is chosen once a job, from the data or by timing, as it goes to other ranks and later runs:
 * every setting whose origin is ORIGIN_FOUND, with the remarks and results that came with it. */
#ifndef TL_JOB_CHOICES_H
#define TL_JOB_CHOICES_H

#include "job/job.h"

/* How many notes and warnings a job had before it began to choose. */
typedef struct remark_counts {
    size_t notes, warnings;
} remark_counts;

remark_counts remarks_so_far(const job *work);

/* Takes back the notes and warnings since then. */
void forget_remarks(const job *work, remark_counts before);

/* A new object. */
json_t *choices_record(const job *work, remark_counts before);

/* In place of choosing. The choices must outlive the settings. */
tl_status choices_adopt(job *work, const json_t *choices, tl_error *error);

/* A new object, from the choices in a record of version 1. */
json_t *choices_from_version_1(const json_t *stored, const settings *set);

/* Whether the slabs that follow a record of version 1 could come out unlike those before them. Only
 * plain FBP of a full or half turn, on the default voxels, is known to be as it was. */
bool choices_outdate_version_1(const json_t *plan, const json_t *identity, const job *work);

#endif
