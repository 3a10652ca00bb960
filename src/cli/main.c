/* The command line: picks the command, runs it, and reports how it ended. */
#include "cli/command.h"
#include "cli/share/share.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "io/sink.h"
#include <signal.h>

enum { EXIT_USAGE = 2 };

static const command *const commands[] = {
    &ct_command,        &center_command,  &project_command,  &oct_command,  &view_command,
    &calibrate_command, &denoise_command, &simulate_command, &info_command, &compare_command,
    &check_command,     &bench_command,   &probe_command};

static void print_overview(FILE *stream) {
    fprintf(stream, "Usage: tomolith COMMAND [OPTION]...\n\n"
                    "Turns X-ray CT projections and OCT spectra into images, on a GPU or the "
                    "CPU.\n\nCommands:\n");
    for (int i = 0; i < TL_COUNT(commands); i++)
        fprintf(stream, "  %-11s%s\n", commands[i]->name, commands[i]->purpose);
    fprintf(
        stream,
        "\nExamples:\n"
        "  tomolith simulate ct -o scan.h5\n"
        "  tomolith ct scan.h5 -o volume.tif\n\n"
        "`tomolith COMMAND --help` shows a command's options; `tomolith --version`, the version.\n"
        "Exit status: 0 done, 1 failed, 2 wrong usage.\n");
}

static void report(const job *work) {
    say_remarks(work, NULL);
    if (!work->settings.json)
        return;
    json_t *summary = job_summary(work);
    json_dumpf(summary, stdout, SUMMARY_FORMAT);
    putchar('\n');
    json_decref(summary);
}

/* Every rank reads the same flags, and only the first speaks. The job starts again, as its default
 * memory is this rank's share. */
static tl_status join_ranks(invocation *call, tl_error *error) {
    job *work = &call->line.work;
    TL_TRY(ranks_join(&work->ranks, error));
    if (work->ranks.size > 1 && !(call->command->bit & STREAMS))
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "only ct, oct, denoise and project share their work among ranks; start %s as "
            "one process",
            call->command->name);
    call->asked.given.quiet |= !is_first_rank(&work->ranks);
    hide_progress(call->asked.given.quiet);
    job_start(work, &call->asked);
    return TL_OK;
}

/* Some warnings are about data that only one rank has read. */
static tl_status collect_warnings(const job *work, tl_error *error) {
    json_t *all;
    const tl_status status = ranks_gather(&work->ranks, work->warnings, &all, error);
    for (size_t rank = 0; rank < json_array_size(all); rank++)
        job_add_remarks(work, NULL, json_array_get(all, rank));
    json_decref(all);
    return status;
}

static tl_status run(invocation *call, const command *which, int count, char **arguments,
                     tl_error *error) {
    TL_TRY(invocation_begin(call, which, count, arguments, error));
    if (call->line.work.settings.help) {
        print_help(which);
        return TL_OK;
    }
    if (call->operand_count > which->most_operands)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "'%.800s' is one argument too many; usage: tomolith %s %s",
                       call->operands[which->most_operands], which->name, which->operands);
    if (call->operand_count < which->fewest_operands)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "usage: tomolith %s %s; see `tomolith %s --help`",
                       which->name, which->operands, which->name);
    if (which->sample_output && !call->line.work.settings.output)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "name the output with -o, as in -o %s",
                       which->sample_output);
    TL_TRY(join_ranks(call, error));
    tl_status status = which->run(call, error);
    if (status == TL_OK)
        status = collect_warnings(&call->line.work, error);
    if ((status == TL_OK || call->has_results) && is_first_rank(&call->line.work.ranks))
        report(&call->line.work);
    return status;
}

static tl_status finish_printing(tl_error *error) {
    return fflush(stdout) != 0 || ferror(stdout)
               ? TL_FAIL(error, TL_ERROR_FILE, "standard output could not be written")
               : TL_OK;
}

static int run_command(const command *which, int count, char **arguments) {
    invocation call;
    tl_error error;
    catch_interruptions(true);
    io_prepare_process();
    /* A GPU starts and stops 0.1 s sooner with two work queues than with the usual eight, and these
     * commands keep no more busy. */
    if (which->bit & (CT | CENTER | VIEW))
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
    tl_status status = run(&call, which, count, arguments, &error);
    if (status == TL_OK)
        status = finish_printing(&error);
    if (status != TL_OK)
        say_failure(&call.line.work.ranks, error.message);
    invocation_end(&call);
    const int exit_status = status == TL_OK               ? EXIT_SUCCESS
                            : status == TL_ERROR_ARGUMENT ? EXIT_USAGE
                                                          : EXIT_FAILURE;
    ranks_leave(&call.line.work.ranks, exit_status);
    if (status == TL_ERROR_CANCELLED)
        raise(interruption()); /* so that a shell's loop stops too */
    return exit_status;
}

int main(int count, char **arguments) {
    if (count > 2 && strcmp(arguments[1], "help") == 0) { /* the same as COMMAND --help */
        memmove(arguments + 1, arguments + 2, sizeof *arguments * (size_t)(count - 2));
        arguments[count - 1] = "--help";
    }
    const char *name = count > 1 ? arguments[1] : "";
    if (strcmp(name, "simulate") == 0 && count > 2 && strcmp(arguments[2], "oct") == 0)
        return run_command(&simulate_oct_command, count - 1, arguments + 1);
    for (int i = 0; i < TL_COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return run_command(commands[i], count - 1, arguments + 1);
    if (strcmp(name, "--write-share") == 0 && count == 3)
        return write_share(arguments[2], commands, TL_COUNT(commands));
    if (strcmp(name, "--version") == 0) {
        printf("tomolith %s\n", tl_version());
        return finish_printing(NULL) == TL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(stdout);
        return finish_printing(NULL) == TL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (count > 1)
        say(stderr, "tomolith: there is no command '%s'; see `tomolith --help`", name);
    else
        print_overview(stderr);
    return EXIT_USAGE;
}
