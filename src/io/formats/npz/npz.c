/* Reading NumPy's .npz files: ZIP archives of .npy files. libzip lists them, and each is then read
 * in parts from its place in the archive. */
#include "io/formats/common/fields.h"
#include "io/formats/npy/header.h"
#include "io/stacks/inflated.h"
#include <string.h>
#include <zip.h>

enum { MOST_MEMBERS = 4096, NAME_BYTES = 512 };
static const char SUFFIX[] = ".npy";

typedef struct archive {
    const io_source *source;
    FILE *stream; /* which `zip` owns */
    zip_t *zip;
    io_catalog catalog;
} archive;

static tl_status damaged(const archive *npz, const char *cause, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.700s is a truncated or damaged .npz file (%s)" IO_COPY_AGAIN,
                   npz->source->path, cause);
}

static tl_status open_archive(archive *npz, tl_error *error) {
    zip_error_t cause;
    if (!(npz->stream = fopen(npz->source->path, "re")))
        return IO_CANNOT_READ(npz->source->path, error);
    zip_error_init(&cause);
    zip_source_t *bytes = zip_source_filep_create(npz->stream, 0, -1, &cause);
    npz->zip = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &cause) : NULL;
    const tl_status status = npz->zip ? TL_OK : damaged(npz, zip_error_strerror(&cause), error);
    if (!bytes)
        fclose(npz->stream);
    else if (!npz->zip)
        zip_source_free(bytes);
    zip_error_fini(&cause);
    return status;
}

/* The first bytes of a member, and their count. */
static int64_t read_start(const archive *npz, int64_t index, zip_flags_t flags, char *out,
                          int64_t bytes) {
    zip_file_t *member = zip_fopen_index(npz->zip, index, flags);
    const int64_t count = member ? zip_fread(member, out, bytes) : -1;
    if (member)
        zip_fclose(member);
    return count;
}

/* `*is_array` is false for a member that is sound, but holds no numbers that can be read. */
static tl_status read_header(const archive *npz, int64_t index, npy_header *header, bool *is_array,
                             tl_error *error) {
    char start[NPY_START_BYTES + 1] = "";
    if (read_start(npz, index, 0, start, NPY_START_BYTES) < 0)
        return damaged(npz, "an array does not open", error);
    *is_array =
        memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) == 0 &&
        npy_parse_header("", start, npz->source->hints.takes_complex, header, NULL) == TL_OK;
    return TL_OK;
}

static tl_status list_arrays(archive *npz, tl_error *error) {
    const int64_t count = zip_get_num_entries(npz->zip, 0);
    if (count > MOST_MEMBERS)
        return TL_FAIL(error, TL_ERROR_DATA, "%.900s holds over %d arrays; stack them into one",
                       npz->source->path, MOST_MEMBERS);
    for (int64_t index = 0; index < count; index++) {
        const char *member = zip_get_name(npz->zip, index, 0);
        const int length = member ? (int)(strlen(member) - strlen(SUFFIX)) : 0;
        char name[NAME_BYTES];
        npy_header header;
        bool is_array;
        if (length < 1 || length >= NAME_BYTES || strcmp(member + length, SUFFIX) != 0)
            continue;
        snprintf(name, sizeof name, "%.*s", length, member);
        TL_TRY(read_header(npz, index, &header, &is_array, error));
        if (is_array)
            TL_TRY(io_catalog_add(&npz->catalog, name, header.ndim, header.shape, error));
    }
    return TL_OK;
}

/* libzip does not say where a member's bytes start, but reading a few leaves the stream behind
 * them. Comparing them with the file confirms the place. */
static tl_status find_offset(const archive *npz, int64_t index, int64_t *offset, tl_error *error) {
    char given[16], stored[sizeof given];
    const int64_t count = read_start(npz, index, ZIP_FL_COMPRESSED, given, sizeof given);
    *offset = ftello(npz->stream) - count;
    return count == sizeof given && *offset > 0 &&
                   io_read_at(npz->source->descriptor, "", *offset, count, stored, NULL) == TL_OK &&
                   memcmp(given, stored, sizeof given) == 0
               ? TL_OK
               : damaged(npz, "an array is not where it is listed", error);
}

static tl_status open_array(const archive *npz, const char *name, io_file *file, io_stack **stack,
                            tl_error *error) {
    const char *path = npz->source->path;
    char member[NAME_BYTES + sizeof SUFFIX];
    snprintf(member, sizeof member, "%s%s", name, SUFFIX);
    zip_stat_t facts;
    npy_header header;
    bool is_array = false;
    int64_t offset;
    if (zip_stat(npz->zip, member, 0, &facts) == 0)
        TL_TRY(read_header(npz, (int64_t)facts.index, &header, &is_array, error));
    if (!is_array)
        return damaged(npz, "an array is listed twice", error);
    const bool is_deflated = facts.comp_method == ZIP_CM_DEFLATE;
    if (!is_deflated && facts.comp_method != ZIP_CM_STORE)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.900s is not compressed as NumPy does it; unzip it, or save it again",
                       path);
    TL_TRY(find_offset(npz, (int64_t)facts.index, &offset, error));
    TL_TRY(is_deflated ? io_inflated_stack(path, offset, header.bytes, header.encoding, header.ndim,
                                           header.stored, stack, error)
                       : io_raw_stack(path, offset + header.bytes, header.encoding, header.ndim,
                                      header.stored, stack, error));
    if (is_deflated)
        io_inflate_bare(*stack, facts.crc);
    if ((zip_uint64_t)(header.bytes + io_stack_bytes(*stack) / (header.encoding.half ? 2 : 1)) >
        facts.size)
        return damaged(npz, "an array is shorter than its shape", error);
    if (stack == &file->data)
        file->is_complex = header.is_complex;
    return header.fortran_order ? io_column_major_stack(is_deflated, stack, error) : TL_OK;
}

static tl_status open_npz(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    archive npz = {.source = source};
    io_stack *vector = NULL;
    const char *name;
    TL_STEP(open_archive(&npz, error));
    TL_STEP(list_arrays(&npz, error));
    TL_STEP(io_catalog_choose(&npz.catalog, source, file, &name, error));
    if (!source->wants_angles) {
        TL_STEP(open_array(&npz, name, file, &file->data, error));
        TL_STEP(io_take_fields(&npz.catalog, name, source, file, error));
        name = io_catalog_angles(&npz.catalog, file->data);
    }
    if (name) {
        TL_STEP(open_array(&npz, name, file, &vector, error));
        TL_STEP(io_take_angles(vector, name, "", file, error));
    }
done:
    io_stack_close(&vector);
    io_catalog_free(&npz.catalog);
    if (npz.zip)
        zip_discard(npz.zip);
    return status;
}

/* The first member's name follows 30 bytes of header, and its length is at byte 26. */
static bool recognizes(const io_source *source) {
    uint8_t length[2];
    char end[sizeof SUFFIX] = "";
    return IO_STARTS_WITH(source, "PK\3\4") &&
           io_read_at(source->descriptor, "", 26, sizeof length, length, NULL) == TL_OK &&
           io_read_at(source->descriptor, "", 26 + length[0] + 256 * length[1], sizeof end - 1, end,
                      NULL) == TL_OK &&
           strcmp(end, SUFFIX) == 0;
}

const io_format io_npz_format = {
    .name = "NumPy archive",
    .extensions = {".npz"},
    .recognizes = recognizes,
    .open = open_npz,
};
