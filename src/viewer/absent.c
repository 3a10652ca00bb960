/* The viewer's calls in a build without libmicrohttpd. */
#include "core/error.h"
#include <tomolith/viewer.h>

tl_status tl_viewer_start(const tl_source *source, const tl_viewer_options *options,
                          tl_viewer **viewer, const tl_call *call, tl_error *error) {
    (void)source, (void)options, (void)call;
    if (viewer)
        *viewer = NULL;
    return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                   "this build has no viewer; install libmicrohttpd-dev and build again");
}

const char *tl_viewer_get_address(const tl_viewer *viewer) {
    (void)viewer;
    return "";
}

void tl_viewer_stop(tl_viewer *viewer) {
    (void)viewer;
}
