/* The table of options as an array of rows. */
#include "job/options/options.h"
#include <tomolith/context.h>
#include <tomolith/ct.h>
#include <tomolith/oct.h>
#include <tomolith/probe.h>

enum {
    SCANS = CT | CENTER | INFO,
    SETUPS = SCANS | SIMULATE,
    BEAMS = SETUPS | PROJECT,
    FILES = SCANS | COMPARE | DENOISE | PROJECT | PLAIN_ARRAY,
    SPECTRA = OCT | CALIBRATE,
    WRITERS = CT | CENTER | SIMULATE | SPECTRA | SIMULATE_OCT | DENOISE | PROBE | PROJECT | INFO,
    PLANS = CT | CENTER | OCT | BENCH | DENOISE | PROJECT,
    ALL = SETUPS | WRITERS | COMPARE | CHECK | BENCH
};

static const option_row rows[] = {
#define OPTION(commands, name, kind, field, ...)                                          \
    {commands,   name, kind, offsetof(settings, field), offsetof(settings, origin.field), \
     __VA_ARGS__},
#define ALSO OPTION
#define SECTION(commands, title) {commands, title, HEADING},
#include "job/options/table.h"
    {0}};

const option_row *next_row(const option_row *row, unsigned commands) {
    for (row = row ? row + 1 : rows; row->name; row++)
        if (row->commands & commands)
            return row;
    return NULL;
}

const option_row *next_option(const option_row *row, unsigned commands) {
    while ((row = next_row(row, commands)) && row->kind == HEADING)
        continue;
    return row;
}

const option_row *option_named(const char *name, unsigned commands) {
    EACH_OPTION (row, commands)
        if (strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

settings settings_unset(void) {
    settings set = {0};
    EACH_OPTION (row, ~0U) {
        void *field = (char *)&set + row->offset;
        switch (row->kind) {
        case CHOICE: *(int *)field = UNSET; break;
        case COUNT:
        case BYTES: *(int64_t *)field = UNSET; break;
        case NUMBER:
        case NUMBER_OR_AUTO:
        case POSITIVE: *(double *)field = NAN; break;
        case RANGE: *(index_range *)field = (index_range){UNSET, UNSET, UNSET}; break;
        case DEVICE: *(device_setting *)field = (device_setting){.choice = UNSET}; break;
        default: break;
        }
    }
    return set;
}
