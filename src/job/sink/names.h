/* Naming the outputs of several inputs after them. */
#ifndef TL_JOB_OUTPUT_NAMES_H
#define TL_JOB_OUTPUT_NAMES_H

#include "job/job.h"
#include <limits.h>

typedef struct output_names {
    char output[PATH_MAX], preview[PATH_MAX]; /* the second is empty if there is none */
    bool is_derived;                          /* either is, from the input */
} output_names;

/* Points --output and --preview at `names`, with {name} and {folder} replaced by the name of
 * `input`, less its extension, and by that of the folder it is in. Among several inputs, an output
 * FOLDER/ with neither stands for FOLDER/{name}.tif. */
tl_status name_outputs(settings *set, const char *input, bool is_one_of_several,
                       output_names *names, tl_error *error);

/* Fails unless several inputs get outputs that differ, and are none of the inputs. With --resume,
 * inputs that are the outputs of others are first taken off the list. */
tl_status check_output_names(const job *work, char **inputs, int *count, tl_error *error);

/* Whether a name holds {time}. */
bool names_time(const char *path);

/* Points --output and --preview at `names`, with {time} replaced by the number. If it `insists`, a
 * name without {time} gets the number before its extension. */
tl_status name_time_point(settings *set, int64_t number, bool insists, output_names *names,
                          tl_error *error);

/* Makes the folders that the outputs go to. A failure shows when they are checked. */
void make_output_folders(const output_names *names);

#endif
