/* Naming, locking and emptying the folder of an unfinished output. Every rank holds a shared lock,
 * which ends with its process however that dies. A new first rank must first get it for itself. */
#include "job/checkpoint/folder.h"
#include "io/bytes.h"
#include "io/notes.h"
#include "io/paths.h"
#include "io/sink.h"
#include "io/text/words.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "lock"

/* The ranks of a job that was killed a moment ago take a second or two to notice. */
enum { LOCK_TRIES = 150, PAUSE_MICROSECONDS = 20000, LONGEST_NAME = 200, HASH_DIGITS = 16 };
enum { FILE_MIB = 8 }; /* a record past this is damaged */

/* FNV-1a. */
uint64_t text_hash(const char *text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

char *checked_line(const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII), *line = NULL;
    if (text && asprintf(&line, "%016" PRIx64 " %s\n", text_hash(text), text) < 0)
        line = NULL;
    free(text);
    return line;
}

json_t *checked_value(const char *line) {
    char *end;
    const uint64_t hash = strtoull(line, &end, 16);
    char *text =
        end == line + HASH_DIGITS && *end ? strndup(end + 1, strcspn(end + 1, "\n")) : NULL;
    json_t *value = text && text_hash(text) == hash ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    return value;
}

json_t *checked_file(const char *path) {
    char *text;
    const tl_status status = io_read_text(path, (io_text_limit){FILE_MIB, ""}, &text, NULL);
    json_t *value = status == TL_OK ? checked_value(text) : NULL;
    free(text);
    return value;
}

work_folder folder_of(const char *output) {
    work_folder folder = {.lock = -1};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", io_name_length(output), output);
    const char *name = basename(path);
    io_append(folder.path, sizeof folder.path, "%.*s.%.*s", (int)(name - path), path, LONGEST_NAME,
              name);
    if (strlen(name) > LONGEST_NAME)
        io_append(folder.path, sizeof folder.path, "%016" PRIx64, text_hash(name));
    io_append(folder.path, sizeof folder.path, ".part");
    return folder;
}

file_name folder_file(const work_folder *folder, const char *name) {
    file_name path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder->path, name);
    return path;
}

/* A file system without locks lets everyone in. */
static bool take_lock(const work_folder *folder, short kind) {
    return fcntl(folder->lock, F_OFD_SETLK, &(struct flock){.l_type = kind}) == 0 ||
           (errno != EAGAIN && errno != EACCES);
}

/* A job that ends removes the file that others are waiting for. */
static bool lock_is_current(const work_folder *folder) {
    struct stat held, named;
    return fstat(folder->lock, &held) == 0 &&
           stat(folder_file(folder, LOCK_NAME).text, &named) == 0 && held.st_ino == named.st_ino;
}

tl_status folder_claim(work_folder *folder, const char *output, tl_error *error) {
    for (int attempt = 0; attempt < LOCK_TRIES; attempt++) {
        struct stat facts;
        if (mkdir(folder->path, 0777) != 0 && errno != EEXIST)
            return IO_CANNOT_WRITE(output, errno, error);
        if (lstat(folder->path, &facts) == 0 && !S_ISDIR(facts.st_mode))
            return TL_FAIL(error, TL_ERROR_FILE,
                           "%.450s is needed as a folder to write %.450s; remove it", folder->path,
                           output);
        folder->lock =
            open(folder_file(folder, LOCK_NAME).text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (folder->lock < 0 && errno != ENOENT)
            return IO_CANNOT_WRITE(output, errno, error);
        if (folder->lock >= 0 && take_lock(folder, F_WRLCK) && lock_is_current(folder) &&
            take_lock(folder, F_RDLCK))
            return TL_OK;
        folder_leave(folder, false);
        usleep(PAUSE_MICROSECONDS);
    }
    return TL_FAIL(error, TL_ERROR_FILE,
                   "another job is writing %.900s; wait for it, or choose another name", output);
}

tl_status folder_enter(work_folder *folder, const char *output, tl_error *error) {
    folder->lock = open(folder_file(folder, LOCK_NAME).text, O_RDONLY | O_CLOEXEC);
    if (folder->lock >= 0 && take_lock(folder, F_RDLCK))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_FILE,
                   "cannot join rank 0 in writing %.800s: %s; the output must be on a file system "
                   "that all ranks share",
                   output, strerror(errno));
}

tl_status folder_read(const work_folder *folder, const char *name, int64_t bytes, void *data,
                      tl_error *error) {
    const file_name path = folder_file(folder, name);
    const int descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
    const tl_status status = io_read_at(descriptor, path.text, 0, bytes, data, NULL);
    if (descriptor >= 0)
        close(descriptor);
    return status == TL_OK ? TL_OK : IO_LOST_FRAMES(path.text, "cannot be read", error);
}

void folder_sync(const work_folder *folder) {
    static const char *const names[] = {FOLDER_JOB, FOLDER_MIDDLE, FOLDER_SECTIONS, "."};
    for (int i = 0; i < TL_COUNT(names); i++) {
        const int descriptor = open(folder_file(folder, names[i]).text, O_RDONLY | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        fsync(descriptor);
        close(descriptor);
    }
}

void folder_clear(const work_folder *folder) {
    unlink(folder_file(folder, FOLDER_JOB).text);
    DIR *listing = opendir(folder->path);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, LOCK_NAME) != 0)
            io_remove_tree(folder_file(folder, name).text);
    }
    if (listing)
        closedir(listing);
}

void folder_leave(work_folder *folder, bool removes) {
    if (folder->lock < 0)
        return;
    if (removes) {
        folder_clear(folder);
        unlink(folder_file(folder, LOCK_NAME).text);
    }
    close(folder->lock);
    folder->lock = -1;
    if (removes)
        rmdir(folder->path);
}
