/* Listing a folder without looking into its files, and telling whether they are DICOM. */
#include "io/formats/dicom/listing.h"
#include "core/noise.h"
#include "core/parallel.h"
#include "io/formats/dicom/header.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder is judged by so many of its files. */
enum { JUDGED_FILES = 64 };

/* Notes, previews and other results may lie beside a series, and may change during a job. */
static bool may_be_dicom(const io_source *source, const struct dirent *entry) {
    static const char *const texts[] = {".txt", ".md", ".json", ".ini", ".svg", ".out", ".err"};
    const char *name = entry->d_name;
    if (*name == '.' || entry->d_type == DT_DIR)
        return false;
    if (!strchr(name, '.') || io_has_extension(name, ".dcm"))
        return true;
    for (int i = 0; i < TL_COUNT(texts); i++)
        if (io_has_extension(name, texts[i]))
            return false;
    return !io_format_named(source->formats, name);
}

static tl_status add_name(dicom_listing *listing, const char *name, tl_error *error) {
    const int64_t bytes = (int64_t)strlen(name) + 1;
    if (listing->count == DICOM_MOST_FILES)
        return TL_FAIL(error, TL_ERROR_DATA, "%.800s has over %d files; name a folder with fewer",
                       listing->folder, DICOM_MOST_FILES);
    if (listing->name_bytes + bytes > listing->room) {
        listing->room = 2 * (listing->room + bytes);
        char *grown = realloc(listing->names, (size_t)listing->room);
        if (!grown)
            return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for %s", listing->folder);
        listing->names = grown;
    }
    memcpy(listing->names + listing->name_bytes, name, (size_t)bytes);
    listing->name_bytes += bytes;
    listing->count++;
    return TL_OK;
}

tl_status dicom_list(const io_source *source, dicom_listing *listing, tl_error *error) {
    const char *path = source->path;
    const int length = source->is_folder ? io_name_length(path) : 0;
    *listing = (dicom_listing){.descriptor = AT_FDCWD};
    TL_TRY(TL_NEW(listing->folder, length + 2, path, error));
    if (!source->is_folder)
        return add_name(listing, path, error);
    snprintf(listing->folder, (size_t)length + 2, "%.*s/", length, path);
    listing->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = listing->descriptor < 0 ? NULL : opendir(path);
    if (!entries)
        return IO_CANNOT_READ(path, error);
    tl_status status = TL_OK;
    for (const struct dirent *entry; status == TL_OK && (entry = readdir(entries));)
        if (may_be_dicom(source, entry))
            status = add_name(listing, entry->d_name, error);
    closedir(entries);
    return status;
}

void dicom_listing_free(dicom_listing *listing) {
    if (listing->folder && listing->descriptor >= 0)
        close(listing->descriptor);
    free(listing->folder);
    free(listing->names);
    *listing = (dicom_listing){0};
}

void dicom_path(const dicom_listing *listing, const char *name, io_path *path) {
    snprintf(path->text, sizeof path->text, "%s%s", listing->folder, name);
}

/* A pipe among the files must not stall the job. */
int dicom_open_file(const dicom_listing *listing, const char *name) {
    return openat(listing->descriptor, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool starts_as_dicom(int descriptor) {
    char start[DICOM_START_BYTES];
    return dicom_is_start(start, pread(descriptor, start, sizeof start, 0));
}

bool dicom_recognizes_file(const io_source *source) {
    return starts_as_dicom(source->descriptor);
}

/* A stray DICOM file among the images of another format does not make a series. */
bool dicom_recognizes_folder(const io_source *source) {
    const dicom_listing folder = {.descriptor = source->descriptor};
    DIR *entries = source->wants_angles || source->hints.ndim ? NULL : opendir(source->path);
    int lead = 0, judged = 0;
    for (const struct dirent *entry;
         entries && judged < JUDGED_FILES && (entry = readdir(entries));) {
        const io_format *named = io_format_named(source->formats, entry->d_name);
        if (may_be_dicom(source, entry)) {
            const int descriptor = dicom_open_file(&folder, entry->d_name);
            judged++;
            lead += descriptor >= 0 && starts_as_dicom(descriptor) ? 2 : 0;
            if (descriptor >= 0)
                close(descriptor);
        } else if (named && named->is_image) {
            judged++;
            lead--;
        }
    }
    if (entries)
        closedir(entries);
    return lead > 0;
}

/* FNV-1a. */
uint64_t dicom_hash(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3;
    return hash;
}

enum { DIGEST_PIECE_BYTES = 4096 };

typedef struct digesting {
    dicom_listing listing;
    _Atomic uint64_t sum;
} digesting;

/* Takes the names that start in one piece of the list. */
static void digest_piece(void *context, int64_t piece, int thread) {
    digesting *all = context;
    const char *names = all->listing.names, *name = names + piece * DIGEST_PIECE_BYTES;
    const char *end = names + tl_min((piece + 1) * DIGEST_PIECE_BYTES, all->listing.name_bytes);
    (void)thread;
    if (piece && name[-1])
        name += strlen(name) + 1;
    for (struct stat facts; name < end; name += strlen(name) + 1) {
        if (fstatat(all->listing.descriptor, name, &facts, 0) != 0 || !S_ISREG(facts.st_mode))
            continue;
        const uint64_t named = dicom_hash(DICOM_HASH_START, name, strlen(name));
        all->sum += tl_mix(
            tl_mix(tl_mix(named + (uint64_t)facts.st_size) + (uint64_t)facts.st_mtim.tv_sec) +
            (uint64_t)facts.st_mtim.tv_nsec);
    }
}

uint64_t dicom_digest(const io_source *source) {
    digesting all = {0};
    if (dicom_list(source, &all.listing, NULL) == TL_OK)
        tl_parallel_in_order((int)tl_max(source->hints.threads, 1),
                             tl_ceil_div(all.listing.name_bytes, DIGEST_PIECE_BYTES), digest_piece,
                             &all);
    dicom_listing_free(&all.listing);
    return all.sum;
}
