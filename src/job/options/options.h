/* The rows of the table of options, and looking them up. */
#ifndef TL_JOB_OPTIONS_H
#define TL_JOB_OPTIONS_H

#include "job/options/settings.h"
#include <stddef.h>

/* What an option belongs to, as bits: the commands, and two users of the table that are none. */
enum {
    CT = 1,
    CENTER = 2,
    INFO = 4,
    SIMULATE = 8,
    COMPARE = 16,
    CHECK = 32,
    BENCH = 64,
    OCT = 128,
    CALIBRATE = 256,
    SIMULATE_OCT = 512,
    DENOISE = 1024,
    PROBE = 2048,
    PROJECT = 4096,
    PLAIN_ARRAY = 8192, /* tl_file_open() of an array */
    FINDING = 16384,
    VIEW = 32768,
    STREAMS = CT | OCT | DENOISE | PROJECT /* the commands that the executor runs */
};

typedef enum option_kind {
    HEADING,        /* only a title in the help */
    SWITCH,         /* yes or no */
    TEXT,           /* any text */
    TEXTS,          /* the flag may be repeated */
    CHOICE,         /* the index of a word in `argument`, which reads "one|other" */
    COUNT,          /* a whole number from `least` to `most` */
    BYTES,          /* a size from `least`, with a suffix K, M, G or T */
    NUMBER,         /* any number */
    NUMBER_OR_AUTO, /* any number, or "auto", which is a NaN that was given */
    POSITIVE,       /* a number above 0 */
    NUMBERS,        /* a list of `least` to `most` numbers */
    TERMS_OR_AUTO,  /* such a list, or "auto", which is a list of only 1 */
    LENGTHS,        /* such a list of positive numbers */
    EXTENTS,        /* such a list of positive whole numbers */
    SIDES,          /* a slice's columns, and its lines if they differ */
    RANGE,          /* A:B:STEP, of up to `most` parts */
    DEVICE,         /* auto, cpu, cuda or cuda:N */
    LEVEL,          /* one number */
    LEVEL_OR_AUTO,  /* one number, or "auto" */
    LEVEL_OR_FILE,  /* one number, or any text */
    SPAN,           /* START:STOP */
    SPAN_OR_FILE,   /* START:STOP, or any text */
    TERMS_OR_FILE   /* one or two numbers, or any text */
} option_kind;

/* What an option bears on. Without any, a change of it makes the estimates and the plans anew. */
enum {
    NAMES_INPUT = 1,      /* its text may name a file to read, which no output may replace */
    READS_INPUT = 2,      /* it says how samples are read, so a change opens the source again */
    PLACES_RAYS = 4,      /* it is part of a scan's geometry; tl_file_open() takes these two */
    OPENS_DEVICE = 8,     /* a change opens the device again */
    KEEPS_ESTIMATES = 16, /* what is found in the scan does not depend on it */
    KEEPS_BUFFERS = 32,   /* the sizes of buffers and plans do not depend on it */
    MAY_DIFFER = 64,      /* a resumed run need not repeat it */
    UNLISTED = 128,       /* it says how to run, so the summary and the metadata leave it out */
    TERMINAL_ONLY = 256,  /* only the command line takes it */
    TUNED_BY_EYE = 512    /* a job that holds its estimates takes a new number with no inspection */
};

typedef struct option_row {
    unsigned commands;
    const char *name;
    option_kind kind;
    size_t offset, origin_offset; /* in `settings` */
    const char *argument, *help;
    int64_t least, most;
    char letter;
    const char *topic;  /* options with one topic say the same thing, so only one may be set */
    const char *preset; /* a default that always holds, as it would be typed */
    unsigned traits;
} option_row;

/* The options of these `commands` in turn, starting from NULL; NULL follows the last. The first
 * function also gives the headings of the help. */
const option_row *next_row(const option_row *row, unsigned commands);
const option_row *next_option(const option_row *row, unsigned commands);
#define EACH_OPTION(row, commands) \
    for (const option_row *(row) = NULL; ((row) = next_option(row, commands));)

/* NULL if these commands have none of that name. */
const option_row *option_named(const char *name, unsigned commands);

static inline setting_origin option_origin(const option_row *row, const settings *set) {
    return *(const setting_origin *)((const char *)set + row->origin_offset);
}

/* Settings in which nothing is set. */
settings settings_unset(void);

#endif
