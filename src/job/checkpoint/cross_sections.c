/* The preview of three planes. Whoever writes a frame also keeps its middle line and its middle
 * column, [frame][line's columns, column's lines], in a file of the work folder. Of a series, only
 * the middle volume counts. */
#include "core/element.h"
#include "core/sizes.h"
#include "io/sink/output.h"
#include "job/checkpoint/state.h"
#include "report/montage.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

static const double MOST_STRETCH = 16;

static int64_t cross_values(const io_output_spec *spec) {
    return spec->columns + spec->rows;
}

tl_status sections_keep(const checkpoint *files, int64_t first, const void *frames, int64_t count,
                        tl_error *error) {
    const io_output_spec *spec = &files->spec;
    const int64_t rows = spec->rows, columns = spec->columns, bytes = 4 * cross_values(spec);
    const int64_t slices = io_volume_frames(spec), start = first - spec->volumes / 2 * slices;
    const int64_t skipped = tl_max(-start, 0);
    if ((count = tl_min(count, slices - start) - skipped) <= 0)
        return TL_OK;
    float *values;
    TL_TRY(TL_NEW(values, count * cross_values(spec), "the preview", error));
    for (int64_t frame = skipped, kept = 0; frame < skipped + count; frame++) {
        for (int64_t i = 0; i < columns; i++)
            values[kept++] =
                tl_element(frames, spec->type, (frame * rows + rows / 2) * columns + i);
        for (int64_t i = 0; i < rows; i++)
            values[kept++] =
                tl_element(frames, spec->type, (frame * rows + i) * columns + columns / 2);
    }
    io_output file = {.path = (char *)files->preview,
                      .descriptor = open(folder_file(&files->folder, FOLDER_SECTIONS).text,
                                         O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
    const tl_status status = file.descriptor < 0 ? IO_CANNOT_WRITE(files->preview, errno, error)
                                                 : io_write_at(&file, (start + skipped) * bytes,
                                                               values, count * bytes, error);
    const tl_status closed = io_leave(&file, status == TL_OK ? error : NULL);
    free(values);
    return status == TL_OK ? closed : status;
}

static tl_status read_panels(const checkpoint *files, montage_panel panels[3], tl_error *error) {
    const io_output_spec *spec = &files->spec;
    const int64_t area = spec->rows * spec->columns, width = cross_values(spec);
    const int64_t slices = panels[1].rows;
    tl_status status;
    float *stored;
    TL_TRY(TL_NEW(stored, tl_max(area, slices * width), "the preview", error));
    for (int i = 0; i < 3; i++)
        TL_STEP(TL_NEW(panels[i].values, panels[i].rows * panels[i].columns, "the preview", error));
    TL_STEP(folder_read(&files->folder, FOLDER_MIDDLE, files->layout.frame_bytes, stored, error));
    for (int64_t i = 0; i < area; i++)
        panels[0].values[i] = tl_element(stored, spec->type, i);
    TL_STEP(folder_read(&files->folder, FOLDER_SECTIONS, 4 * slices * width, stored, error));
    for (int64_t frame = 0; frame < slices; frame++)
        for (int i = 1; i < 3; i++)
            memcpy(panels[i].values + frame * panels[i].columns,
                   stored + frame * width + (i - 1) * spec->columns, 4 * (size_t)panels[i].columns);
done:
    free(stored);
    return status;
}

tl_status sections_draw(const checkpoint *files, const char *temporary, io_output **picture,
                        tl_error *error) {
    static const char *const names[] = {"slice", "line", "column"};
    io_output_spec spec = files->spec;
    spec.temporary = temporary;
    spec.replace = files->replaces_preview;
    const double *mm = spec.spacing_mm;
    const double stretch = mm[0] > 0 && mm[1] > 0 ? fmin(mm[0] / mm[1], MOST_STRETCH) : 1;
    const int64_t extents[] = {io_volume_frames(&spec), spec.rows, spec.columns};
    montage_panel panels[] = {{.rows = spec.rows, spec.columns},
                              {.rows = extents[0], spec.columns, stretch},
                              {.rows = extents[0], spec.rows, stretch}};
    montage page = {0};
    tl_status status;
    for (int i = 0; i < 3; i++)
        snprintf(panels[i].label, sizeof panels[i].label, "%s %" PRId64, names[i], extents[i] / 2);
    TL_STEP(read_panels(files, panels, error));
    TL_STEP(montage_open(&page, panels, 3, 3, error));
    TL_STEP(montage_choose_window(&page, panels, 3, &spec, error));
    for (int i = 0; i < 3; i++)
        montage_draw(&page, i, &panels[i]);
    TL_STEP(montage_write(&page, files->preview, &spec, picture, error));
    status = io_seal(*picture, error);
done:
    for (int i = 0; i < 3; i++)
        free(panels[i].values);
    free(page.picture);
    return status;
}
