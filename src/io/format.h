/* A format's descriptor, which says all that the rest of Tomolith knows about it. */
#ifndef TL_IO_FORMAT_H
#define TL_IO_FORMAT_H

#include "io/file.h"
#include "io/notes.h"
#include "io/sink/output.h"
#include "io/spectra/recording.h"
#include <string.h>

typedef struct io_format io_format;

/* What a format's functions are given. */
typedef struct io_source {
    const char *path;
    io_hints hints;
    bool wants_angles; /* of a file with several arrays, only the angles are needed */
    bool takes_parameter_files;

    int descriptor; /* open while the format's function runs */
    int64_t size;   /* -1 for a pipe or a device */
    bool is_folder;
    char start[16]; /* the file's first bytes, and zeros past its end */

    /* For a format that is made of other files: the registry, which ends with NULL, and io_open().
     */
    const io_format *const *formats;
    tl_status (*open)(const char *path, const io_hints *hints, io_file **file, tl_error *error);
} io_source;

#define IO_HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"
#define IO_STARTS_WITH(source, magic) (memcmp((source)->start, magic, sizeof(magic) - 1) == 0)

/* A format fills in only the members that apply to it. */
struct io_format {
    const char *name;          /* for messages, and the default of io_file.format */
    const char *extensions[3]; /* how its names end; the usual one comes first */
    bool is_folder;

    bool (*recognizes)(const io_source *source);
    /* Each fills in its result, which the caller closes also after a failure. The second is for an
     * OCT recording that is more than an array. */
    tl_status (*open)(const io_source *source, io_file *file, tl_error *error);
    tl_status (*open_spectra)(const io_source *source, const io_spectra_hints *hints,
                              io_spectra *spectra, tl_error *error);

    /* For a file of geometry alone: 12 values a view, as io_read_poses() gives them. */
    tl_status (*read_poses)(const io_source *source, double **poses, int64_t *views,
                            tl_error *error);

    /* Adds the other files of the input with io_add_path(). `for_reading` tells io_files_read()
     * from io_input_files(). */
    void (*list_files)(const io_source *source, bool for_reading, json_t *paths);
    /* Takes the place of that for a folder of very many files: a hash of their names, sizes and
     * times. */
    uint64_t (*digest)(const io_source *source);
    /* Whether a file of this name may describe the images that it lies among. */
    bool (*is_companion)(const char *name);

    /* For a parameter file that shares its extension: text that its first lines hold. */
    const char *signature;

    bool is_image;          /* a folder of such files is read as one stack */
    bool is_reentrant;      /* several threads may recognize and open files at once */
    bool is_parameter_file; /* it states a scan whose projections lie beside it */
    bool shares_extension;  /* unrelated files have its extension too */
    bool has_named_lists;   /* it takes the hints `key_dataset` and `angle_dataset` */

    const io_writer *writer;
    const char *missing_library; /* the build lacks it, and so the format has only its names */
};

/* The first of `formats` that has the extension of `path`, or NULL. */
const io_format *io_format_named(const io_format *const *formats, const char *path);

typedef bool io_format_test(const io_format *format);
typedef struct io_format_list {
    char text[200];
} io_format_list;

/* "A, B or C" of the formats that pass the test: their names, or their usual extensions. */
const char *io_format_names(const io_format *const *formats, io_format_test *test,
                            io_format_list *list);
const char *io_format_extensions(const io_format *const *formats, io_format_test *test,
                                 io_format_list *list);

static inline void io_add_path(json_t *paths, const char *path) {
    json_object_set_new_nocheck(paths, path, json_true());
}

#endif
