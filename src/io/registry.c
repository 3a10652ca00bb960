/* All formats, and telling which of them a file has. */
#include "io/registry.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* One row a format: ROW(x) stands for the descriptor io_x_format in formats/x/x.c. A format that is
 * read or written in a second form has a row for that too. The first that
 * recognizes a file, or has the extension of an output, gets it. So raw data, which the user has
 * described, comes first; MATLAB comes before HDF5, as its version 7.3 is HDF5 behind a header; and
 * the folder, which takes any name that ends in a slash, comes last. */
#define FORMATS(ROW)     \
    ROW(raw)             \
    ROW(tiff)            \
    ROW(png)             \
    ROW(fits)            \
    ROW(npy)             \
    ROW(npz)             \
    ROW(matlab)          \
    ROW(hdf5)            \
    ROW(nifti)           \
    ROW(nifti_gzip)      \
    ROW(metaimage)       \
    ROW(metaimage_pair)  \
    ROW(rtk)             \
    ROW(zeiss)           \
    ROW(zarr)            \
    ROW(dicom)           \
    ROW(dicom_file)      \
    ROW(thorlabs)        \
    ROW(thorlabs_folder) \
    ROW(thorlabs_header) \
    ROW(nikon)           \
    ROW(bruker)          \
    ROW(phoenix)         \
    ROW(rx)              \
    ROW(scanner_folder)  \
    ROW(folder)

#define DECLARE(name) extern const io_format io_##name##_format;
FORMATS(DECLARE)
#define ADDRESS(name) &io_##name##_format,
const io_format *const io_formats[] = {FORMATS(ADDRESS) NULL};

bool io_holds_arrays(const io_format *format) {
    return format->open && *format->extensions && !format->is_folder && !format->is_parameter_file;
}

tl_status io_expect_built(const char *path, tl_error *error) {
    const io_format *named = io_format_named(io_formats, path);
    return named && named->missing_library
               ? TL_FAIL(error, TL_ERROR_UNSUPPORTED, "%.700s is %s" IO_BUILD_WITH, path,
                         named->name, named->missing_library)
               : TL_OK;
}

static bool claims(const io_format *format, const io_source *source) {
    return format->recognizes && format->is_folder == source->is_folder &&
           (format->is_reentrant || !source->hints.is_on_worker) &&
           (!format->is_parameter_file || source->takes_parameter_files) &&
           format->recognizes(source);
}

tl_status io_recognize(io_source *source, const io_format **format, tl_error *error) {
    struct stat facts;
    *format = NULL;
    source->formats = io_formats;
    source->descriptor = -1;
    source->size = -1;
    if (stat(source->path, &facts) != 0)
        return IO_CANNOT_READ(source->path, error);
    if (source->hints.ndim == 0)
        TL_TRY(io_expect_built(source->path, error));
    source->is_folder = S_ISDIR(facts.st_mode);
    if (!source->is_folder && !S_ISREG(facts.st_mode))
        return TL_OK;
    source->size = facts.st_size;
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC);
    if (source->descriptor < 0)
        return IO_CANNOT_READ(source->path, error);
    if (!source->is_folder)
        TL_TRY(io_read_at(source->descriptor, source->path, 0,
                          tl_min(source->size, sizeof source->start), source->start, error));
    for (int i = 0; io_formats[i] && !*format; i++)
        if (claims(io_formats[i], source))
            *format = io_formats[i];
    return TL_OK;
}

void io_source_close(const io_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
}
