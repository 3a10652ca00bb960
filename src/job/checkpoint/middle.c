/* The middle frame, from whichever rank and run made it to the picture that the first rank draws.
 */
#include "core/sizes.h"
#include "io/sink/output.h"
#include "job/checkpoint/state.h"

static int64_t middle_of(const checkpoint *files) {
    const int64_t frames = tl_max(io_volume_frames(&files->spec), 0);
    return files->spec.volumes / 2 * frames + frames / 2;
}

tl_status middle_keep(const checkpoint *files, int64_t first, const void *frames, int64_t count,
                      tl_error *error) {
    const int64_t index = middle_of(files) - first, bytes = files->layout.frame_bytes;
    if (!(files->is_picture || files->preview) || index < 0 || index >= count)
        return TL_OK;
    const file_name name = folder_file(&files->folder, FOLDER_MIDDLE);
    io_output *file = NULL;
    tl_status status;
    TL_STEP(io_output_begin(files->path, &(io_output_spec){.temporary = name.text}, NULL, false,
                            &file, error));
    TL_STEP(io_write_at(file, 0, (const char *)frames + index * bytes, bytes, error));
    TL_STEP(io_leave(file, error));
done:
    io_output_close(file);
    return status;
}

tl_status middle_draw(const checkpoint *files, const char *path, const char *temporary,
                      bool replace, io_output **picture, tl_error *error) {
    io_output_spec spec = files->spec;
    spec.temporary = temporary;
    spec.replace = replace;
    TL_TRY(io_create(path, &spec, picture, error));
    TL_TRY(folder_read(&files->folder, FOLDER_MIDDLE, files->layout.frame_bytes,
                       (*picture)->picture, error));
    return io_seal(*picture, error);
}
