/* What a command is, and what it is handed. */
#ifndef TL_CLI_COMMAND_H
#define TL_CLI_COMMAND_H

#include "cli/options.h"
#include "pipeline/ct/setup.h"
#include "pipeline/output_names.h"

#include <limits.h>

typedef struct invocation invocation;

typedef struct command {
    const char *name;
    unsigned bit;
    const char *operands; /* for the usage line */
    int fewest_operands, most_operands;
    const char *purpose, *about, *examples;
    tl_status (*run)(invocation *call, tl_error *error);
    void (*print_more)(void); /* help that follows `about`; may be NULL */
} command;

extern const command ct_command, center_command, project_command, oct_command, calibrate_command,
    simulate_command, simulate_oct_command, denoise_command, info_command, compare_command,
    check_command, bench_command, probe_command;

struct invocation {
    job work;
    const command *command;
    char **operands;
    int operand_count;
    json_t *given;               /* the options that are set so far, as keys */
    json_t *config;              /* holds the text that settings point to */
    json_t *stated;              /* likewise, from inputs that may be closed before the summary */
    char derived_path[PATH_MAX]; /* a default that settings point to */
    output_names names;          /* likewise */
    double started;
    bool has_results; /* they are shown even though the command fails */
};

/* Gives the call's job an empty record, and starts its clock. Closing also releases `given`. */
void record_open(invocation *call);
void record_close(const invocation *call);

/* The notes and warnings, each after `subject` unless that is NULL. */
void record_say_remarks(const invocation *call, const char *subject);

/* What --json prints, as a new object. */
json_t *record_summary(invocation *call);

/* Reads the flags, and then the --config file for the options that they leave unset. */
tl_status read_arguments(invocation *call, int count, char **arguments, tl_error *error);

/* Sets the options that are still unset from what a scan says of itself. */
tl_status apply_file_settings(invocation *call, const char *path, json_t *stated, tl_error *error);

/* Fails if Tomolith wrote the file, and it holds something else than `wanted`. */
tl_status expect_content(const char *path, const json_t *metadata, const char *wanted,
                         tl_error *error);

/* Opens the first operand. Close the scan whether or not this succeeds. */
tl_status open_input(invocation *call, scan *input, tl_error *error);

/* Works out the rest of an opened scan. The caller frees `made->angles_rad`, also after a failure.
 */
tl_status prepare_input(invocation *call, scan *input, setup *made, tl_error *error);

void print_help(const command *which);

#endif
