/* The parts of a path, and what lies at one. */
#include "io/paths.h"
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool io_has_extension(const char *path, const char *extension) {
    const size_t length = strlen(path), end = strlen(extension);
    return length >= end && strcasecmp(path + length - end, extension) == 0;
}

bool io_is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

int io_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

int io_name_length(const char *path) {
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void io_remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Network file systems lack O_TMPFILE. */
int io_open_scratch(const char *folder) {
    io_path name;
    snprintf(name.text, sizeof name.text, "%s/.tomolith-XXXXXX", folder);
    const int descriptor = mkostemp(name.text, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(name.text);
    return descriptor;
}

const char *io_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}
