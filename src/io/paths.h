/* The parts of a path, and what lies at one. */
#ifndef TL_IO_PATHS_H
#define TL_IO_PATHS_H

#include <limits.h>
#include <stdbool.h>

typedef struct io_path {
    char text[PATH_MAX + 16];
} io_path;

/* Whether the path ends so, in any letter case. `extension` includes its dot. */
bool io_has_extension(const char *path, const char *extension);

bool io_is_folder(const char *path);

/* The length of a path up to and including its last slash. */
int io_folder_length(const char *path);

/* The length of a path without the slashes at its end. */
int io_name_length(const char *path);

/* Opens a new file without a name in a folder. Gives -1 with errno set if it cannot. */
int io_open_scratch(const char *folder);

/* TMPDIR, or else /tmp. */
const char *io_temporary_folder(void);

/* Removes a file, or a folder with all that is in it, as far as it can. Follows no link. */
void io_remove_tree(const char *path);

#endif
