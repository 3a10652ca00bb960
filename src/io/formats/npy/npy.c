/* Reading NumPy's .npy files, versions 1 to 3. */
#include "io/format.h"
#include "io/formats/npy/header.h"
#include "io/formats/npy/write.h"

static tl_status open_npy(const io_source *source, io_file *file, tl_error *error) {
    char start[NPY_START_BYTES + 1] = "";
    npy_header header;
    TL_TRY(io_read_at(source->descriptor, source->path, 0,
                      tl_min(tl_max(source->size, 12), NPY_START_BYTES), start, error));
    TL_TRY(npy_parse_header(source->path, start, source->hints.takes_complex, &header, error));
    file->is_complex = header.is_complex;
    const int64_t entry_frames = source->hints.takes_entries && !header.fortran_order
                                     ? io_join_entries(&header.ndim, header.stored)
                                     : 0;
    TL_TRY(io_raw_stack(source->path, header.bytes, header.encoding, header.ndim, header.stored,
                        &file->data, error));
    file->data->entry_frames = entry_frames;
    return header.fortran_order ? io_column_major_stack(false, &file->data, error) : TL_OK;
}

static bool recognizes(const io_source *source) {
    return IO_STARTS_WITH(source, NPY_MAGIC);
}

const io_format io_npy_format = {
    .name = "NumPy",
    .extensions = {".npy"},
    .recognizes = recognizes,
    .open = open_npy,
    .writer = &io_npy_writer,
};
