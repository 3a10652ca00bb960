/* What a command is, and what it is handed. */
#ifndef TL_CLI_COMMAND_H
#define TL_CLI_COMMAND_H

#include "job/pipeline.h"
#include <limits.h>

typedef struct command command;

enum { MOST_OPTIONS = 256 };

/* One run of a command. Its job has started, on the request with the first operand for a source. */
typedef struct invocation {
    const command *command;
    request asked;
    char **operands;
    int operand_count;
    job_monitor monitor;
    pipeline line;               /* the other commands use only its job */
    bool has_results;            /* they are shown even though the command fails */
    char derived_path[PATH_MAX]; /* a default that the settings point to */
    json_t *passed_on;           /* the texts of flags by name, with a line for each repeat */
} invocation;

struct command {
    const char *name;
    unsigned bit;
    const char *operands; /* for the usage line */
    int fewest_operands, most_operands;
    const char *purpose, *about, *examples;
    tl_status (*run)(invocation *call, tl_error *error);
    void (*print_more)(void);  /* help that follows `about`; may be NULL */
    const char *sample_output; /* a name to suggest, if the command needs -o; else NULL */
    unsigned passes_on; /* the commands whose flags and config file it takes without reading them */
};

extern const command ct_command, center_command, project_command, oct_command, calibrate_command,
    simulate_command, simulate_oct_command, denoise_command, info_command, compare_command,
    check_command, bench_command, probe_command, view_command;

/* Reads the flags and the --config file into the request, and starts the job. End the invocation
 * whether or not this succeeds. */
tl_status invocation_begin(invocation *call, const command *which, int count, char **arguments,
                           tl_error *error);
void invocation_end(invocation *call);

void print_help(const command *which);

#endif
