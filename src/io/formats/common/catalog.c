/* The named arrays in an HDF5 or MATLAB file, and which of them are the data and the angles. */
#include "io/formats/common/catalog.h"
#include "io/formats/common/angle_unit.h"
#include "io/text/words.h"
#include <inttypes.h>
#include <string.h>

/* An array is clearly the largest with this many times the elements of any other. */
enum { CLEAR_LEAD = 2, LISTED = 8 };

static int64_t element_count(const io_entry *entry) {
    int64_t count = 1;
    for (int axis = 0; axis < entry->ndim; axis++)
        count = tl_times(count, entry->shape[axis]);
    return count;
}

static bool is_vector(const io_entry *entry) {
    return element_count(entry) ==
           tl_max(entry->shape[0], tl_max(entry->shape[1], entry->shape[2]));
}

static const char *last_part(const char *name) {
    const char *end = strrchr(name, name[0] == '/' ? '/' : '.');
    return end ? end + 1 : name;
}

static bool is_named_angles(const io_entry *entry) {
    return is_vector(entry) && io_has_word(last_part(entry->name), IO_ANGLE_WORDS);
}

tl_status io_catalog_add(io_catalog *catalog, const char *name, int ndim, const int64_t *shape,
                         tl_error *error) {
    if (ndim < 1 || ndim > 3)
        return TL_OK;
    io_entry entry = {.ndim = ndim};
    memcpy(entry.shape, shape, ndim * sizeof *shape);
    if (element_count(&entry) < 2)
        return TL_OK;
    io_entry *entries = reallocarray(catalog->entries, catalog->count + 1, sizeof entry);
    if (entries)
        catalog->entries = entries;
    if (!entries || !(entry.name = strdup(name)))
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the list of arrays");
    /* Largest first. */
    int place = catalog->count++;
    for (; place > 0 && element_count(&entries[place - 1]) < element_count(&entry); place--)
        entries[place] = entries[place - 1];
    entries[place] = entry;
    return TL_OK;
}

void io_catalog_free(io_catalog *catalog) {
    for (int i = 0; i < catalog->count; i++)
        free(catalog->entries[i].name);
    free(catalog->entries);
}

static const io_entry *find_named(const io_catalog *catalog, const char *name) {
    for (int i = 0; i < catalog->count; i++)
        if (strcmp(catalog->entries[i].name, name) == 0)
            return &catalog->entries[i];
    return NULL;
}

static bool is_named_field(const io_entry *entry) {
    return io_has_word(entry->name, "flat flats white dark darks");
}

static const io_entry *find_largest(const io_catalog *catalog) {
    const io_entry *largest = NULL;
    for (int i = 0; i < catalog->count; i++) {
        const io_entry *entry = &catalog->entries[i];
        if (is_vector(entry) && catalog->count > 1)
            continue;
        if (largest && is_named_field(entry) && !is_named_field(largest))
            continue;
        if (largest)
            return element_count(largest) >= CLEAR_LEAD * element_count(entry) ? largest : NULL;
        largest = entry;
    }
    return largest;
}

/* The only vector named like angles, of `length` values where that is above 0. */
static const io_entry *find_angles(const io_catalog *catalog, int64_t length) {
    const io_entry *found = NULL;
    for (int i = 0; i < catalog->count; i++) {
        const io_entry *entry = &catalog->entries[i];
        if (!is_named_angles(entry) || (length && element_count(entry) != length))
            continue;
        if (found)
            return NULL;
        found = entry;
    }
    return found;
}

static const io_entry *find_angle_list(const io_catalog *catalog) {
    const io_entry *only = NULL;
    int vectors = 0;
    for (int i = 0; i < catalog->count; i++)
        if (is_vector(&catalog->entries[i]) && vectors++ == 0)
            only = &catalog->entries[i];
    return vectors == 1 ? only : find_angles(catalog, 0);
}

static void list_entries(const io_catalog *catalog, char *text, size_t size) {
    for (int i = 0; i < tl_min(catalog->count, LISTED); i++) {
        const io_entry *entry = &catalog->entries[i];
        io_append(text, size, "%s%s (", i ? ", " : "", entry->name);
        for (int axis = 0; axis < entry->ndim; axis++)
            io_append(text, size, "%" PRId64 "%s", entry->shape[axis],
                      axis + 1 < entry->ndim ? " x " : ")");
    }
    if (catalog->count > LISTED)
        io_append(text, size, " and %d smaller", catalog->count - LISTED);
}

tl_status io_catalog_choose(const io_catalog *catalog, const io_source *source, io_file *file,
                            const char **name, tl_error *error) {
    const char *asked = source->hints.dataset;
    const io_entry *chosen = asked                  ? find_named(catalog, asked)
                             : source->wants_angles ? find_angle_list(catalog)
                                                    : find_largest(catalog);
    if (chosen) {
        *name = chosen->name;
        if (!asked)
            io_note(file, "read %s, the %s array in %s; --dataset picks another", *name,
                    catalog->count > 1 ? "largest" : "only", source->path);
        return TL_OK;
    }
    char list[640] = "";
    list_entries(catalog, list, sizeof list);
    if (!catalog->count)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s holds no array of real numbers with up to three dimensions; save the "
                       "data as one",
                       source->path);
    if (asked)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s has no array of real numbers named %s; give --dataset one of %s",
                       source->path, asked, list);
    if (source->wants_angles)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s has no one vector of angles among %s; save them alone, or name them "
                       "'angles'",
                       source->path, list);
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s has no clearly largest array; give --dataset one of %s", source->path, list);
}

const char *io_catalog_angles(const io_catalog *catalog, const io_stack *data) {
    /* In a stack of sinograms, the views are the rows. */
    const io_entry *found = data->ndim == 3 ? find_angles(catalog, data->frames) : NULL;
    if (!found && data->entry_frames)
        found = find_angles(catalog, data->entry_frames);
    if (!found && data->ndim >= 2)
        found = find_angles(catalog, data->rows);
    return found ? found->name : NULL;
}

tl_status io_take_angles(io_stack *vector, const char *name, const char *unit, io_file *file,
                         tl_error *error) {
    if (!*unit && io_unit_rad(last_part(name)) > 0)
        unit = last_part(name);
    TL_TRY(io_load_angles(vector, 1, file, error));
    const double unit_rad = io_convert_angles(vector->path, name, unit, false, file);
    io_note(file, "took the angles from %s in %s, as %s", name, vector->path,
            unit_rad == 1               ? "radians"
            : unit_rad == IO_DEGREE_RAD ? "degrees"
            : unit_rad < 1e-4           ? "its unit says"
                                        : "milliradians");
    return TL_OK;
}
