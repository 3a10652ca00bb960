/* Writing a folder of numbered TIFFs, each a stack of one frame with all of the metadata. */
#include "io/formats/tiff/write.h"
#include "io/formats/folder/write.h"
#include "io/metadata.h"
#include "io/sink/folder.h"
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static tl_status write_frame(io_output *output, int64_t index, const void *frame, tl_error *error) {
    char name[40];
    snprintf(name, sizeof name, "slice_%05" PRId64 ".tif", index);
    io_output page;
    TL_TRY(io_member_open(output, name, &page, error));
    page.spec.frames = 1;
    tl_status status = io_tiff_writer.start(&page, error);
    if (status == TL_OK)
        status = io_write_at(&page, page.data_offset, frame, page.frame_bytes, error);
    return io_member_close(&page, status, error);
}

static tl_status write_frames(io_output *output, int64_t first, const void *frames, int64_t count,
                              tl_error *error) {
    for (int64_t i = 0; i < count; i++)
        TL_TRY(
            write_frame(output, first + i, (const char *)frames + i * output->frame_bytes, error));
    return TL_OK;
}

/* Other programs use the same names, so a file counts only if it has Tomolith's metadata. */
static bool is_member(const char *path, int depth, bool is_folder) {
    return depth == 1 && !is_folder &&
           fnmatch("slice_+([0-9]).tif", basename(path), FNM_EXTMATCH) == 0 &&
           io_member_has_mark(path, "\n" IO_METADATA_KEY "={");
}

const io_writer io_folder_writer = {.write = write_frames, .is_member = is_member};
