/* A snapshot is an object with an entry for each input. That has an entry for each of the input's
 * files: the array [identity, time of the last change to its inode, blocks sampled, their CRC].
 * A folder that has a digest is one entry, with the threads to use in place of the time. */
#include "job/checkpoint/snapshot.h"
#include "core/sizes.h"
#include "io/input_files.h"
#include "job/checkpoint/folder.h"
#include "job/sink/checks.h"
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>
#include <zlib.h>

enum { IDENTITY, CHANGE_NS, BLOCKS, CRC, THREADS = CHANGE_NS };

/* About this many blocks of an input are sampled, whatever its size and number of files. */
enum { INPUT_BLOCKS = 64, BLOCK_BYTES = 8192 };

uint64_t identity_of_file(const char *name, const struct stat *facts) {
    char text[NAME_MAX + 64];
    snprintf(text, sizeof text, "%s %lld %lld.%09ld", name, (long long)facts->st_size,
             (long long)facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec);
    return text_hash(text);
}

static json_int_t change_ns(const struct stat *facts) {
    return (json_int_t)facts->st_ctim.tv_sec * 1000000000 + facts->st_ctim.tv_nsec;
}

static json_int_t field(const json_t *state, size_t index) {
    return json_integer_value(json_array_get(state, index));
}

/* The file is cut into equal parts, and one block is read from each. The block's place in its part
 * steps by the golden ratio, so that it does not fall on the same rows of every frame. */
static json_int_t sample_file(const char *path, int64_t size, int64_t blocks) {
    const int descriptor = blocks ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return 0;
    const int64_t part = tl_max(size / blocks, BLOCK_BYTES);
    uLong crc = 0;
    for (int64_t i = 0; i < blocks; i++) {
        Bytef block[BLOCK_BYTES];
        const double share = fmod(0.5 + 0.6180339887 * (double)i, 1);
        const int64_t offset = i * part + (int64_t)(share * (double)(part - BLOCK_BYTES));
        crc = crc32(crc, block, (uInt)tl_max(pread(descriptor, block, sizeof block, offset), 0));
    }
    close(descriptor);
    return (json_int_t)crc;
}

static const char *existing(const char *path) {
    return path && access(path, F_OK) == 0 ? path : NULL;
}

/* The job's own outputs may lie among the input's files, and a file may be reached by several
 * paths. */
static json_t *list_files(const char *input, const settings *set) {
    json_t *paths = io_input_files(input), *seen = json_object(), *files = json_object(), *unused;
    const char *path, *output = existing(set->output), *preview = existing(set->preview);
    json_object_foreach (paths, path, unused) {
        struct stat facts;
        char key[24];
        if (stat(path, &facts) != 0 || is_same_file(output, path) || is_same_file(preview, path))
            continue;
        const uint64_t identity = identity_of_file(basename(path), &facts);
        snprintf(key, sizeof key, "%" PRIx64, identity);
        if (!json_object_get(seen, key))
            json_object_set_new_nocheck(files, path,
                                        json_pack("[II]", (json_int_t)identity, change_ns(&facts)));
        json_object_set_new(seen, key, json_true());
    }
    json_decref(seen);
    json_decref(paths);
    return files;
}

/* If there are more files than blocks, only some files are sampled. They are chosen by their
 * identity, so the choice does not depend on the order in which the folder is listed. */
static json_t *state_of_input(const char *input, const job *work) {
    uint64_t digest;
    if (io_input_digest(input, job_threads(work), &digest)) {
        json_t *folder = json_object();
        json_object_set_new_nocheck(
            folder, input, json_pack("[II]", (json_int_t)digest, (json_int_t)job_threads(work)));
        return folder;
    }
    json_t *files = list_files(input, &work->settings), *state;
    const int64_t count = (int64_t)json_object_size(files);
    const char *path;
    json_object_foreach (files, path, state) {
        struct stat facts;
        const bool is_sampled =
            ((uint64_t)field(state, IDENTITY) >> 16) % tl_ceil_div(count, INPUT_BLOCKS) == 0 &&
            stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
        const int64_t blocks = is_sampled ? tl_ceil_div(INPUT_BLOCKS, count) : 0;
        json_array_append_new(state, json_integer(blocks));
        json_array_append_new(state,
                              json_integer(blocks ? sample_file(path, facts.st_size, blocks) : 0));
    }
    return files;
}

void snapshot_take(const job *work, json_t **snapshot) {
    json_t *before = *snapshot;
    *snapshot = json_object();
    named_input inputs[MOST_INPUTS];
    for (int i = 0, count = job_inputs(work, work->request->source.path, inputs); i < count; i++) {
        const char *path = inputs[i].path;
        /* A --config file has gone into the settings. */
        if (!path || path == work->settings.config || access(path, F_OK) != 0)
            continue;
        json_t *kept = *inputs[i].flag ? NULL : json_incref(json_object_get(before, path));
        json_object_set_new_nocheck(*snapshot, path, kept ? kept : state_of_input(path, work));
    }
    json_decref(before);
}

input_hashes snapshot_hashes(const json_t *snapshot, const char *input) {
    input_hashes sums = {0};
    const char *path;
    json_t *files = json_object_get(snapshot, input), *state;
    json_object_foreach (files, path, state) {
        const uint64_t identity = (uint64_t)field(state, IDENTITY);
        sums.identity += identity;
        sums.contents += (identity | 1) * (uint64_t)field(state, CRC);
    }
    return sums;
}

/* The inode's time also changes with new permissions or links, which leave the data alone. The
 * samples tell those apart from a write that restored the file's modification time. */
static bool has_changed(const char *path, const json_t *state) {
    struct stat facts;
    uint64_t digest;
    if (json_array_size(state) <= BLOCKS)
        return io_input_digest(path, (int)field(state, THREADS), &digest) &&
               (json_int_t)digest != field(state, IDENTITY);
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        change_ns(&facts) == field(state, CHANGE_NS))
        return false;
    return (json_int_t)identity_of_file(basename(path), &facts) != field(state, IDENTITY) ||
           sample_file(path, facts.st_size, field(state, BLOCKS)) != field(state, CRC);
}

tl_status snapshot_expect_unchanged(const json_t *snapshot, tl_error *error) {
    const char *input, *path;
    json_t *files, *state;
    json_object_foreach ((json_t *)snapshot, input, files)
        json_object_foreach (files, path, state)
            if (has_changed(path, state))
                return TL_FAIL(error, TL_ERROR_DATA,
                               "%.800s changed while the job was reading it, so the result was "
                               "discarded; run the job again once the file is complete",
                               path);
    return TL_OK;
}
