/* Opening the files and objects of HDF5, with failures put into words. */
#include "io/formats/hdf5/objects.h"
#include "io/notes.h"
#include "io/paths.h"
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void hdf5_lock(void) {
    pthread_mutex_lock(&lock);
}

/* Errors left on another thread's stack keep HDF5 from closing at the end of the process. */
void hdf5_unlock(void) {
    H5Eclear2(H5E_DEFAULT);
    pthread_mutex_unlock(&lock);
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *text) {
    if (depth == 0 && entry->desc)
        snprintf(text, HDF5_TEXT, "%.*s", (int)strcspn(entry->desc, "\n"), entry->desc);
    return 0;
}

const char *hdf5_cause(char text[HDF5_TEXT]) {
    snprintf(text, HDF5_TEXT, "no cause given");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, text);
    return text;
}

/* A wrong version of an object's header, or of an index, is damage: those have not changed since
 * HDF5 1.8. */
bool hdf5_is_too_new(void) {
    char cause[HDF5_TEXT];
    hdf5_cause(cause);
    return strstr(cause, "bad version number for") || strstr(cause, "bad superblock version");
}

tl_status hdf5_expect_known_version(const char *path, const char *name, tl_error *error) {
    if (!hdf5_is_too_new())
        return TL_OK;
    return TL_FAIL(
        error, TL_ERROR_UNSUPPORTED,
        "%.400s%s%.300s is too new for HDF5 %d.%d, which this build uses; build Tomolith "
        "with a later HDF5, or write the file with libver=('earliest', 'v110')",
        path, *name ? ": " : "", name, H5_VERS_MAJOR, H5_VERS_MINOR);
}

void hdf5_release(hid_t id) {
    if (id > 0)
        H5Idec_ref(id);
}

/* Follows `name` link by link. False where one is absent; else `reached` is the first that leads
 * nowhere, or the whole name. */
static bool follow_links(hid_t root, const char *name, char reached[PATH_MAX]) {
    for (const char *end = name; *(end += strspn(end, "/"));) {
        end += strcspn(end, "/");
        snprintf(reached, PATH_MAX, "%.*s", (int)(end - name), name);
        if (H5Lexists(root, reached, H5P_DEFAULT) <= 0)
            return false;
        if (H5Oexists_by_name(root, reached, H5P_DEFAULT) <= 0)
            break;
    }
    return true;
}

bool hdf5_has(hid_t root, const char *name) {
    char reached[PATH_MAX];
    return follow_links(root, name, reached);
}

/* The file that `name` leads to through soft and external links, kept in `value`; or NULL. */
static const char *linked_file(hid_t root, const char *name, char value[PATH_MAX]) {
    for (int hops = 0; hops < 16; hops++) {
        char reached[PATH_MAX] = "";
        const char *target = NULL;
        H5L_info_t link;
        if (!follow_links(root, name, reached) ||
            H5Lget_info(root, reached, &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD ||
            link.u.val_size > PATH_MAX ||
            H5Lget_val(root, reached, value, PATH_MAX, H5P_DEFAULT) < 0)
            break;
        if (link.type == H5L_TYPE_EXTERNAL) {
            H5Lunpack_elink_val(value, link.u.val_size, NULL, &target, NULL);
            return target;
        }
        /* A soft link may be relative to its group. */
        reached[*value == '/' ? 0 : io_folder_length(reached)] = 0;
        io_append(reached, PATH_MAX, "%s", value);
        name = memcpy(value, reached, PATH_MAX);
    }
    return NULL;
}

tl_status hdf5_open_object(hid_t root, const char *path, const char *name, hid_t *object,
                           tl_error *error) {
    *object = H5Oopen(root, name, H5P_DEFAULT);
    if (*object >= 0)
        return TL_OK;
    char cause[HDF5_TEXT], value[PATH_MAX];
    TL_TRY(hdf5_expect_known_version(path, name, error));
    hdf5_cause(cause);
    const char *target = linked_file(root, name, value);
    if (target)
        TL_TRY(hdf5_check_linked_file(path, target, error));
    if (target)
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%s: %s is a link into %s, which is missing or lacks it; put that file "
                       "beside this one",
                       path, name, target);
    return TL_FAIL(error, TL_ERROR_DATA, "%s: cannot open %s (%s)" IO_COPY_AGAIN, path, name,
                   cause);
}

bool hdf5_describe(hid_t object, tl_type *type, int *ndim, int64_t shape[H5S_MAX_RANK]) {
    if (H5Iget_type(object) != H5I_DATASET)
        return false;
    const hid_t stored = H5Dget_type(object), space = H5Dget_space(object);
    const H5T_class_t family = H5Tget_class(stored);
    const int64_t size = (int64_t)H5Tget_size(stored);
    const char kind = family == H5T_FLOAT ? 'f' : H5Tget_sign(stored) == H5T_SGN_2 ? 'i' : 'u';
    hsize_t extents[H5S_MAX_RANK];
    *ndim = H5Sget_simple_extent_dims(space, extents, NULL);
    for (int axis = 0; axis < *ndim; axis++)
        shape[axis] = (int64_t)extents[axis];
    hdf5_release(stored);
    hdf5_release(space);
    /* HDF5 itself converts from any byte order and any width. */
    io_encoding encoding;
    *type = io_encoding_of(kind, size, &encoding) ? encoding.type : TL_F64;
    return *ndim >= 0 && (family == H5T_FLOAT || family == H5T_INTEGER);
}

hid_t hdf5_native_type(tl_type type) {
    const hid_t types[] = {
        [TL_F32] = H5T_NATIVE_FLOAT,  [TL_F64] = H5T_NATIVE_DOUBLE, [TL_U8] = H5T_NATIVE_UINT8,
        [TL_I8] = H5T_NATIVE_INT8,    [TL_U16] = H5T_NATIVE_UINT16, [TL_I16] = H5T_NATIVE_INT16,
        [TL_U32] = H5T_NATIVE_UINT32, [TL_I32] = H5T_NATIVE_INT32,  [TL_U64] = H5T_NATIVE_UINT64,
        [TL_I64] = H5T_NATIVE_INT64};
    return types[type];
}

hid_t hdf5_complex_type(void) {
    const hid_t type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));
    H5Tinsert(type, "r", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(type, "i", sizeof(float), H5T_NATIVE_FLOAT);
    return type;
}

/* HDF5 doubles its pause before each attempt to read a record again, from a nanosecond on. */
static hid_t open_growing(const char *path) {
    enum { READ_ATTEMPTS = 26 };
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_metadata_read_attempts(access, READ_ATTEMPTS);
    const hid_t root = H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
    const hid_t failures = H5Eget_current_stack();
    hdf5_release(access);
    H5Eset_current_stack(failures);
    return root;
}

hid_t hdf5_open_like(hid_t object, const char *path) {
    unsigned intent = 0;
    const hid_t file = H5Iget_file_id(object);
    H5Fget_intent(file, &intent);
    hdf5_release(file);
    return intent & H5F_ACC_SWMR_READ ? open_growing(path)
                                      : H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
}

static tl_status expect_open(const char *path, hid_t root, tl_error *error) {
    char cause[HDF5_TEXT];
    if (root >= 0)
        return TL_OK;
    TL_TRY(hdf5_expect_known_version(path, "", error));
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s is a truncated, damaged or locked HDF5 file (%s); close the program that "
                   "writes it, or copy it again",
                   path, hdf5_cause(cause));
}

tl_status hdf5_open_file(const char *path, hid_t *root, tl_error *error) {
    *root = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    return expect_open(path, *root, error);
}

tl_status hdf5_open_growing_file(const char *path, hid_t *root, tl_error *error) {
    *root = open_growing(path);
    return expect_open(path, *root, error);
}

tl_status hdf5_check_linked_file(const char *path, const char *linked, tl_error *error) {
    char beside[2 * PATH_MAX] = "";
    hid_t root = H5I_INVALID_HID;
    io_append(beside, sizeof beside, "%.*s%s", *linked == '/' ? 0 : io_folder_length(path), path,
              linked);
    if (strcmp(linked, ".") != 0 && access(beside, F_OK) == 0)
        TL_TRY(hdf5_open_file(beside, &root, error));
    hdf5_release(root);
    return TL_OK;
}

bool hdf5_is_new(json_t *seen, hid_t object) {
    char file[PATH_MAX] = "", key[PATH_MAX + 32];
    H5O_info_t facts = {0};
    H5Fget_name(object, file, sizeof file);
    H5Oget_info2(object, &facts, H5O_INFO_BASIC);
    snprintf(key, sizeof key, "%s %llu", file, (unsigned long long)facts.addr);
    return !json_object_get(seen, key) && json_object_set_new_nocheck(seen, key, json_true()) == 0;
}
