/* A request: what the user asked for. It is put together before a job starts, and then never
 * changes. Its texts and arrays are borrowed, apart from those of a config file. */
#ifndef TL_JOB_REQUEST_H
#define TL_JOB_REQUEST_H

#include "job/options/options.h"
#include <jansson.h>
#include <tomolith/solver.h>
#include <tomolith/source.h>

enum { MOST_ARRAYS = 8 };

/* An array that stands in for a file. The option's text is its `name`. */
typedef struct named_array {
    char name[48];
    tl_array values;
} named_array;

/* A caller's function in place of the prior of mbir. */
typedef struct given_denoiser {
    tl_denoiser_fn function; /* NULL for none */
    void *user;
} given_denoiser;

typedef struct request {
    unsigned command;
    const char *command_name;
    settings given;
    tl_source source;
    named_array arrays[MOST_ARRAYS];
    int array_count;
    given_denoiser denoiser;
    json_t *config;            /* the texts of a config file */
    json_t *warnings;          /* about that file */
    struct follower *arriving; /* with --follow, once the pipeline has begun to follow the source */
} request;

/* A request with no source and no flags. */
void request_start(request *asked, unsigned command, const char *command_name);
void request_free(request *asked);

tl_status request_set(request *asked, const option_row *row, const char *text, tl_error *error);
tl_status request_set_array(request *asked, const option_row *row, const tl_array *values,
                            tl_error *error);

/* After the flags: a denoiser also chooses the method. */
tl_status request_set_denoiser(request *asked, given_denoiser denoiser, tl_error *error);

/* After the flags: takes from the file of --config, if there is one, what they leave unset. */
tl_status request_read_config(request *asked, tl_error *error);

/* The array that an option's text stands for, or NULL if it stands for none. */
const tl_array *request_array(const request *asked, const char *text);

/* The source's path, or what messages call an array. */
const char *request_input(const request *asked);

#endif
