/* Making sure, before any work, that a job's outputs can be written and harm no input. */
#ifndef TL_JOB_CHECKS_H
#define TL_JOB_CHECKS_H

#include "io/sink.h"
#include "job/job.h"

typedef struct named_input {
    const char *flag, *path; /* the path may be NULL, or a word that names no file */
} named_input;
enum { MOST_INPUTS = 16 + MOST_TEXTS };

/* `input`, under the flag "", and what the settings name as further inputs. Gives their number. */
int job_inputs(const job *work, const char *input, named_input inputs[MOST_INPUTS]);

/* `one` may be NULL. */
bool is_same_file(const char *one, const char *other);

/* Fails if `output` is `input` or another file that the settings name as an input. */
tl_status job_spare_inputs(const job *work, const char *input, const char *output, tl_error *error);

/* A new object: the real path of each file that those inputs are made of, and its input. */
json_t *job_input_parts(const job *work, const char *input);

/* Fails if `output` is among such `parts`, which may be NULL. */
tl_status spare_parts(const json_t *parts, const char *output, tl_error *error);

/* Fails if `path` is one of the job's inputs, or a part of one. */
tl_status expect_no_input(const job *work, const char *path, tl_error *error);

/* Fails if two outputs, of which the second may be NULL, would be one file. */
tl_status expect_distinct(const char *output, const char *other, tl_error *error);

/* Fails if `path` is one of the job's inputs or a part of one, or cannot be written as asked. With
 * --resume, the checkpoint decides about one that exists. `traits` may be NULL. */
tl_status job_check_output(const job *work, const char *path, bool needs_picture,
                           io_output_traits *traits, tl_error *error);

/* The same for --output and --preview, where they are set. Without the first, `traits` are all 0.
 */
tl_status job_check_outputs(const job *work, io_output_traits *traits, tl_error *error);

#endif
