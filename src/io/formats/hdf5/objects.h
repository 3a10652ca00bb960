/* Opening the files and objects of HDF5, with failures put into words. */
#ifndef TL_IO_HDF5_OBJECTS_H
#define TL_IO_HDF5_OBJECTS_H

#include "io/file.h"
#include <hdf5.h>
#include <limits.h>

enum { HDF5_TEXT = 256 };

/* Every call to HDF5 is made within this. It holds a lock, as not every build of HDF5 is
 * thread-safe, and it keeps HDF5 from printing errors. The program's own error handler is restored
 * afterwards. */
#define HDF5_LOCKED(statement) \
    do {                       \
        hdf5_lock();           \
        H5E_BEGIN_TRY {        \
            statement;         \
        }                      \
        H5E_END_TRY            \
        hdf5_unlock();         \
    } while (0)
void hdf5_lock(void);
void hdf5_unlock(void);

/* The innermost cause of the last failure. Any other call to HDF5 forgets it. */
const char *hdf5_cause(char text[HDF5_TEXT]);

/* Whether the last failure came of a format that is newer than the library, and the error for it.
 * `name` is the object, or "" for the file. */
bool hdf5_is_too_new(void);
tl_status hdf5_expect_known_version(const char *path, const char *name, tl_error *error);

/* Closes an identifier of any kind. Accepts an invalid one. */
void hdf5_release(hid_t id);

/* Whether there is a link of that name, even if it or a link on the way leads nowhere. */
bool hdf5_has(hid_t root, const char *name);

/* Names the missing file, where an external link leads to one. */
tl_status hdf5_open_object(hid_t root, const char *path, const char *name, hid_t *object,
                           tl_error *error);

/* False unless the object is a dataset of real numbers. */
bool hdf5_describe(hid_t object, tl_type *type, int *ndim, int64_t shape[H5S_MAX_RANK]);

hid_t hdf5_native_type(tl_type type);

/* Two float32 named r and i, which h5py reads as complex64. To be released. */
hid_t hdf5_complex_type(void);

tl_status hdf5_open_file(const char *path, hid_t *root, tl_error *error);

/* The same for a file that may be being written: it takes no lock, and reads by the rules of SWMR.
 */
tl_status hdf5_open_growing_file(const char *path, hid_t *root, tl_error *error);

/* Opens another file in the way in which that of `object` is open. */
hid_t hdf5_open_like(hid_t object, const char *path);

/* Says why a file that `path` links to does not open, if it is there. */
tl_status hdf5_check_linked_file(const char *path, const char *linked, tl_error *error);

/* Adds the object to `seen`, and says whether it was new. Several links may lead to one object. */
bool hdf5_is_new(json_t *seen, hid_t object);

#endif
