/* Running a command on several inputs, of which some may fail. */
#ifndef TL_CLI_BATCH_H
#define TL_CLI_BATCH_H

#include "cli/command.h"

/* The command for a call with one operand. */
typedef tl_status batch_step(invocation *call, void *user, tl_error *error);

/* Each input gets settings, outputs and a summary of its own. Ranks take whole inputs in turn. */
tl_status run_batch(invocation *call, batch_step *step, void *user, tl_error *error);

#endif
