/* The viewer: a server on the loopback interface, whose page shows a scan, a recording or a volume,
 * and tunes a job by eye. These calls are in libtomolith-io, and the rules of file.h hold for them.
 */
#ifndef TOMOLITH_VIEWER_H
#define TOMOLITH_VIEWER_H

#include <tomolith/context.h>
#include <tomolith/source.h>

typedef struct tl_viewer tl_viewer;

typedef enum tl_viewer_mode {
    TL_VIEWER_AUTO = 0, /* whichever the flags or the file show; else a volume */
    TL_VIEWER_CT = 1,
    TL_VIEWER_OCT = 2,
    TL_VIEWER_VOLUME = 3
} tl_viewer_mode;

typedef struct tl_viewer_options {
    size_t struct_size;
    tl_viewer_mode mode;
    int port;                 /* 0 takes a free one */
    const char *const *flags; /* as for tl_job_create(); the page may run the job to "output" */
    /* Flags that have arrays, as for tl_job_set_array(). The names end with NULL. May be NULL. */
    const char *const *array_names;
    const tl_array *arrays;
} tl_viewer_options;

static inline tl_viewer_options tl_viewer_options_default(void) {
    TL_ZEROED(tl_viewer_options, options);
    return options;
}

/* Opens and inspects the source, and then serves the page from threads of its own. The memory of
 * the source and of the arrays must last until the viewer stops. `options` and `call` may be NULL.
 * In a build without libmicrohttpd it fails with TL_ERROR_UNSUPPORTED. */
TL_API tl_status tl_viewer_start(const tl_source *source, const tl_viewer_options *options,
                                 tl_viewer **viewer, const tl_call *call, tl_error *error);

/* The page's address. It holds a secret token, without which the server answers nothing. */
TL_API const char *tl_viewer_get_address(const tl_viewer *viewer);

/* Cancels what is under way, and frees the viewer. Accepts NULL. */
TL_API void tl_viewer_stop(tl_viewer *viewer);

#endif
