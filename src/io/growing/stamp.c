/* Hashing what the file system says about an input, and reading HDF5's mark of a writer. */
#include "io/growing/stamp.h"
#include "io/registry.h"
#include <fcntl.h>
#include <fts.h>
#include <math.h>
#include <unistd.h>
#include <zlib.h>

/* Flats may lie in flats/before. */
enum { DEEPEST_LEVEL = 3 };

/* The superblock's consistency flags have a bit for a writer and one for SWMR. Trying HDF5's lock
 * would tell as much, but could make the writer's own attempt fail. */
static io_writer_state read_writer(const char *path) {
    enum { VERSION_AT = 8, OLD_FLAGS_AT = 20, FLAGS_AT = 11, WRITES = 1, WRITES_SWMR = 4 };
    unsigned char start[24] = "";
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return IO_WRITER_UNKNOWN;
    const bool is_hdf5 = pread(descriptor, start, sizeof start, 0) == sizeof start &&
                         memcmp(start, IO_HDF5_SIGNATURE, VERSION_AT) == 0;
    close(descriptor);
    const int flags = start[start[VERSION_AT] < 2 ? OLD_FLAGS_AT : FLAGS_AT];
    return !is_hdf5              ? IO_WRITER_UNKNOWN
           : flags & WRITES_SWMR ? IO_WRITER_SWMR
           : flags & WRITES      ? IO_WRITER_EXCLUSIVE
                                 : IO_WRITER_CLOSED;
}

static uint64_t hash_of(const FTSENT *entry) {
    const struct stat *facts = entry->fts_statp;
    const int64_t numbers[] = {facts->st_size, facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec};
    return crc32(crc32(0, (const Bytef *)entry->fts_name, entry->fts_namelen),
                 (const Bytef *)numbers, sizeof numbers);
}

static bool is_image_or_parameters(const char *name) {
    const io_format *named = io_format_named(io_formats, name);
    return named && (named->is_image || (named->is_parameter_file && !named->shares_extension));
}

static io_stamp stamp_tree(const char *root, bool takes_all) {
    io_stamp stamp = {0};
    double first = INFINITY, last = -INFINITY;
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        const bool is_too_deep = entry->fts_info == FTS_D && entry->fts_level >= DEEPEST_LEVEL;
        if (entry->fts_level > 0 && (*entry->fts_name == '.' || is_too_deep)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && entry->fts_statp->st_size &&
                   (takes_all || is_image_or_parameters(entry->fts_name))) {
            stamp.hash += hash_of(entry);
            stamp.files++;
            first = fmin(first, (double)entry->fts_statp->st_mtime);
            last = fmax(last, (double)entry->fts_statp->st_mtime);
        }
    }
    if (tree)
        fts_close(tree);
    stamp.seconds_apart = stamp.files > 1 ? (last - first) / (double)(stamp.files - 1) : 0;
    return stamp;
}

/* A log may go on growing after the scan, so other files count only where there are no images. */
io_stamp io_stamp_of(const char *path) {
    const io_format *named = io_format_named(io_formats, path);
    io_path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s.", io_folder_length(path), path);
    const char *root = named && named->is_parameter_file ? folder.text : path;
    io_stamp stamp = stamp_tree(root, false);
    if (!stamp.files)
        stamp = stamp_tree(root, true);
    stamp.writer = stamp.files == 1 ? read_writer(path) : IO_WRITER_UNKNOWN;
    stamp.hash += stamp.writer;
    return stamp;
}
