/* Reading ahead in a pipe: its lines are kept in a temporary file, and given again later. */
#include "io/spectra/backlog.h"
#include "io/bytes.h"
#include "io/paths.h"
#include "io/spectra/lines.h"
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Takes the pipe's place as the source of the spectra. */
typedef struct backlog {
    io_lines lines;
    io_lines *pipe;
    int descriptor;
    int64_t first, end; /* the lines that are kept */
    bool is_keeping;
} backlog;

static tl_status cannot_keep(const char *path, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_FILE,
                   "cannot keep the first B-scans of %.700s in a temporary file (%s); set TMPDIR "
                   "to a folder with room",
                   path, strerror(errno));
}

static tl_status read_lines(io_spectra *spectra, io_range lines, char *out, bool *is_end,
                            tl_error *error) {
    backlog *kept = (backlog *)spectra->source;
    const int64_t offset = (lines.first - kept->first) * spectra->line_bytes,
                  bytes = lines.count * spectra->line_bytes;
    if (lines.first < kept->end)
        return io_read_at(kept->descriptor, kept->lines.path, offset, bytes, out, error);
    spectra->source = kept->pipe;
    const tl_status status = kept->pipe->read(spectra, lines, out, is_end, error);
    spectra->source = &kept->lines;
    if (status != TL_OK || *is_end || !kept->is_keeping)
        return status;
    kept->end = lines.first + lines.count;
    return io_put_at(kept->descriptor, offset, out, bytes) ? TL_OK
                                                           : cannot_keep(kept->lines.path, error);
}

static void close_lines(io_lines *lines) {
    backlog *kept = (backlog *)lines;
    close(kept->descriptor);
    kept->pipe->close(kept->pipe);
    free(kept->pipe);
}

static tl_status open_backlog(io_spectra *spectra, tl_error *error) {
    backlog *made;
    TL_TRY(TL_NEW(made, 1, "reading ahead", error));
    *made = (backlog){*spectra->source, spectra->source, io_open_scratch(io_temporary_folder()),
                      spectra->next_line, .end = spectra->next_line};
    if (made->descriptor < 0) {
        const tl_status status = cannot_keep(made->lines.path, error);
        free(made);
        return status;
    }
    made->lines.read = read_lines;
    made->lines.close = close_lines;
    spectra->source = &made->lines;
    return TL_OK;
}

tl_status io_spectra_mark(io_spectra *spectra, tl_error *error) {
    if (spectra->source->read != read_lines)
        TL_TRY(open_backlog(spectra, error));
    ((backlog *)spectra->source)->is_keeping = true;
    return TL_OK;
}

void io_spectra_return(io_spectra *spectra) {
    backlog *kept = (backlog *)spectra->source;
    kept->is_keeping = false;
    spectra->next_line = kept->first;
}
