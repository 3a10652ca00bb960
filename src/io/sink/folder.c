/* A folder is whole or absent as a file is, and replaces only an earlier output of its own kind. */
#include "io/sink/folder.h"
#include "io/notes.h"
#include "io/paths.h"
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static tl_status check_entries(char *path, io_member_test *is_member, bool replace,
                               tl_error *error) {
    tl_status status = TL_OK;
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return IO_CANNOT_WRITE(path, errno, error);
    bool is_empty = true;
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            TL_STEP(IO_CANNOT_WRITE(entry->fts_path, entry->fts_errno, error));
        if (entry->fts_level == 0 || entry->fts_info == FTS_DP)
            continue;
        is_empty = false;
        if ((entry->fts_info != FTS_F && entry->fts_info != FTS_D) ||
            !is_member(entry->fts_path, entry->fts_level, entry->fts_info == FTS_D))
            TL_STEP(TL_FAIL(error, TL_ERROR_FILE,
                            "%.400s is no part of an earlier output of this kind, so not even "
                            "--force replaces %.400s; choose another name",
                            entry->fts_path, path));
    }
    if (!is_empty && !replace)
        status = IO_EXISTS(path, error);
done:
    fts_close(tree);
    return status;
}

tl_status io_folder_check(const char *path, io_member_test *is_member, bool replace,
                          tl_error *error) {
    char name[PATH_MAX + 1], parent[PATH_MAX + 2];
    struct stat facts, above;
    snprintf(name, sizeof name, "%.*s", io_name_length(path), path);
    snprintf(parent, sizeof parent, "%.*s.", io_folder_length(name), name);
    if (access(parent, W_OK | X_OK) != 0 || stat(parent, &above) != 0)
        return IO_CANNOT_WRITE(path, errno, error);
    if (lstat(name, &facts) != 0)
        return errno == ENOENT ? TL_OK : IO_CANNOT_WRITE(path, errno, error);
    if (!S_ISDIR(facts.st_mode))
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%.900s is a file or a link, not a folder; choose another name", name);
    const char *last = name + io_folder_length(name);
    if (!*last || !strcmp(last, ".") || !strcmp(last, "..") || facts.st_dev != above.st_dev)
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%.900s cannot be replaced as a whole; name a new folder inside it", path);
    return check_entries(name, is_member, replace, error);
}

/* A folder cannot be renamed onto a full one. The two swap their names, or on file systems that
 * cannot do that the old one steps aside first. */
tl_status io_folder_take_name(const io_output *output, tl_error *error) {
    char aside[PATH_MAX + 80];
    TL_TRY(io_folder_check(output->path, output->writer->is_member, output->spec.replace, error));
    if (rename(output->temporary_path, output->path) == 0)
        return TL_OK;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return IO_CANNOT_WRITE(output->path, errno, error);
    if (renameat2(AT_FDCWD, output->temporary_path, AT_FDCWD, output->path, RENAME_EXCHANGE) == 0) {
        io_remove_tree(output->temporary_path);
        return TL_OK;
    }
    snprintf(aside, sizeof aside, "%s.old", output->temporary_path);
    if (rename(output->path, aside) != 0)
        return IO_CANNOT_WRITE(output->path, errno, error);
    if (rename(output->temporary_path, output->path) != 0) {
        const int cause = errno;
        rename(aside, output->path);
        return IO_CANNOT_WRITE(output->path, cause, error);
    }
    io_remove_tree(aside);
    return TL_OK;
}

bool io_member_has_mark(const char *path, const char *mark) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char start[512];
    const size_t bytes = fread(start, 1, sizeof start, file);
    fclose(file);
    return memmem(start, bytes, mark, strlen(mark)) != NULL;
}

tl_status io_member_open(const io_output *output, const char *name, io_output *member,
                         tl_error *error) {
    enum { FLAGS = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC };
    char path[PATH_MAX + 256];
    const int start = snprintf(path, sizeof path, "%s/", output->temporary_path);
    io_append(path, sizeof path, "%s", name);
    *member = *output;
    member->descriptor = open(path, FLAGS, 0666);
    if (member->descriptor >= 0)
        return TL_OK;
    for (char *slash = path + start; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return IO_CANNOT_WRITE(output->path, errno, error);
    }
    member->descriptor = open(path, FLAGS, 0666);
    return member->descriptor < 0 ? IO_CANNOT_WRITE(output->path, errno, error) : TL_OK;
}

tl_status io_member_close(io_output *member, tl_status status, tl_error *error) {
    const tl_status closed = io_leave(member, status == TL_OK ? error : NULL);
    return status == TL_OK ? closed : status;
}

tl_status io_member_write(const io_output *output, const char *name, const void *data,
                          int64_t bytes, tl_error *error) {
    io_output member;
    TL_TRY(io_member_open(output, name, &member, error));
    return io_member_close(&member, io_write_at(&member, 0, data, bytes, error), error);
}
