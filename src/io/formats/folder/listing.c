/* Listing the images in a folder, grouping them into series, and looking into a series' files. */
#include "io/formats/folder/listing.h"
#include "io/formats/common/series.h"
#include "io/formats/folder/sub_folders.h"
#include "io/formats/tiff/planes.h"
#include <dirent.h>
#include <sys/stat.h>

/* A folder with more than these is no one scan, and looking into all would take long. */
enum { MOST_FOLDERS = 64, MOST_OPENED = 64, MOST_IMAGES = 1 << 21 };

static tl_status add_image(listing *found, const char *name, const io_format *format, int64_t bytes,
                           tl_error *error) {
    const char *path = found->source->path;
    const int count = found->image_count;
    if (count == MOST_IMAGES)
        return TL_FAIL(error, TL_ERROR_DATA, "%.800s has over %d images; name a folder with fewer",
                       path, MOST_IMAGES);
    if ((count & (count - 1)) == 0) {
        image *grown = reallocarray(found->images, 2 * (size_t)count + 1, sizeof *grown);
        if (!grown)
            return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for %s", path);
        found->images = grown;
    }
    image *entry = &found->images[found->image_count++];
    TL_TRY(image_split(name, *format->extensions, entry, error));
    entry->bytes = bytes;
    entry->asked = dataset_fit(found->dataset, name);
    /* A pattern that fits several sub-folders joins their series. */
    if (found->dataset && entry->asked && is_in_sub_folder(entry) && strchr(found->dataset, '/') &&
        strncmp(name, found->dataset, strcspn(found->dataset, "/")) != 0) {
        const char *last = strrchr(entry->pattern, '/');
        memmove(entry->pattern, last, strlen(last) + 1);
    }
    return TL_OK;
}

/* `folder` is "" for the one that was named. */
static tl_status add_entry(listing *found, const char *folder, const char *own_name,
                           tl_error *error) {
    char name[NAME_TEXT];
    struct stat facts = {0};
    snprintf(name, sizeof name, "%s%s%s", folder, *folder ? "/" : "", own_name);
    const io_format *format = io_format_named(found->source->formats, name);
    /* An image that cannot be examined stays in, so that opening it reports why. */
    if (fstatat(found->source->descriptor, name, &facts, 0) == 0 && S_ISDIR(facts.st_mode)) {
        if (!*folder)
            json_array_append_new(found->folders, json_string_nocheck(name));
    } else if (format && format->is_parameter_file && !format->shares_extension && !*folder) {
        snprintf(found->scanner_file, sizeof found->scanner_file, "%s", own_name);
    } else if (format && format->is_image) {
        return add_image(found, name, format, facts.st_size, error);
    }
    return TL_OK;
}

static tl_status add_folder(listing *found, const char *folder, tl_error *error) {
    struct dirent **entries;
    const int count = scandir(listing_path(found, folder).text, &entries, NULL, versionsort);
    if (count < 0)
        return *folder ? TL_OK : IO_CANNOT_READ(found->source->path, error);
    tl_status status = TL_OK;
    for (int i = 0; i < count; i++) {
        if (status == TL_OK && entries[i]->d_name[0] != '.')
            status = add_entry(found, folder, entries[i]->d_name, error);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static int compare_series(const image *a, const image *b) {
    return a->asked != b->asked ? b->asked - a->asked : strcasecmp(a->pattern, b->pattern);
}

static int compare_images(const void *left, const void *right) {
    const image *a = left, *b = right;
    const int order = compare_series(a, b);
    return order ? order : strverscmp(a->name, b->name);
}

static tl_status group_images(listing *found, tl_error *error) {
    free(found->series);
    found->series_count = 0;
    TL_TRY(TL_NEW(found->series, found->image_count + 1, found->source->path, error));
    if (found->image_count)
        qsort(found->images, found->image_count, sizeof(image), compare_images);
    for (int i = 0; i < found->image_count; i++) {
        const image *entry = &found->images[i];
        if (i == 0 || compare_series(entry, entry - 1) != 0)
            found->series[found->series_count++].images = entry;
        found->series[found->series_count - 1].count++;
        found->series[found->series_count - 1].bytes += entry->bytes;
    }
    return TL_OK;
}

/* A series such as m90 to m2 and one such as p0 to p88 are one, with words for signs. */
static tl_status join_signed_series(listing *found, tl_error *error) {
    const series *end =
        found->series + (found->series_count <= MOST_OPENED ? found->series_count : 0);
    char one[NAME_TEXT], other[NAME_TEXT];
    for (const series *negative = found->series; negative < end; negative++)
        for (const series *rest = found->series; rest < end; rest++)
            if (negative->count > 1 && pattern_without_signs(negative->images, one) &&
                !pattern_without_signs(rest->images, other) && strcasecmp(one, other) == 0 &&
                negative->images->asked == rest->images->asked) {
                for (int i = 0; i < negative->count; i++)
                    image_take_signs(&found->images[negative->images - found->images + i]);
                for (int i = 0; i < rest->count; i++)
                    image_take_signs(&found->images[rest->images - found->images + i]);
                return group_images(found, error);
            }
    return TL_OK;
}

/* Whether the folder itself has a series that may be the projections. */
static bool has_own_series(const listing *found) {
    for (int i = 0; i < found->series_count; i++) {
        const series *group = &found->series[i];
        const marks named = marks_of(group->images, NULL);
        if (found->dataset ? group->images->asked
                           : group->count > 1 && !named.role &&
                                 !(named.is_output && found->source->hints.is_scan))
            return true;
    }
    return false;
}

/* Flats and darks may lie one folder deeper, as in flats/before or calibration/darks. */
static tl_status add_sub_folder(listing *found, const char *folder, bool is_wanted,
                                tl_error *error) {
    tl_status status = TL_OK;
    json_t *inner = json_array();
    const bool has_references = may_hold_references(found->source, folder, inner);
    if (is_wanted || has_references)
        TL_STEP(add_folder(found, folder, error));
    for (size_t i = 0; has_references && i < json_array_size(inner) && i < MOST_FOLDERS; i++)
        TL_STEP(add_folder(found, io_name_at(inner, i), error));
done:
    json_decref(inner);
    return status;
}

tl_status listing_read(const io_source *source, listing *found, tl_error *error) {
    *found = (listing){source, source->hints.dataset, .folders = json_array()};
    TL_TRY(add_folder(found, "", error));
    TL_TRY(group_images(found, error));
    if (found->dataset && !has_own_series(found) && tiff_is_choice(found->dataset))
        found->dataset = NULL;
    const size_t folders = json_array_size(found->folders);
    const bool takes_all = !has_own_series(found) && folders <= MOST_FOLDERS;
    const int own_images = found->image_count;
    for (size_t i = 0; i < folders; i++)
        TL_TRY(add_sub_folder(found, io_name_at(found->folders, i), takes_all, error));
    if (found->image_count > own_images)
        TL_TRY(group_images(found, error));
    return join_signed_series(found, error);
}

void listing_free(listing *found) {
    for (int i = 0; i < found->image_count; i++)
        image_free(&found->images[i]);
    for (int i = 0; i < found->series_count; i++)
        free(found->series[i].look);
    free(found->images);
    free(found->series);
    json_decref(found->folders);
}

io_path listing_path(const listing *found, const char *name) {
    io_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", found->source->path, name);
    return path;
}

/* NULL if it cannot be read. */
static io_file *open_image(const listing *found, const image *entry) {
    io_file *file = NULL;
    found->source->open(listing_path(found, entry->name).text,
                        &(io_hints){.dataset = found->source->hints.dataset}, &file, NULL);
    return file;
}

bool series_is_readable(listing *found, series *group) {
    if (!group->is_opened && found->opened_count++ < MOST_OPENED) {
        io_file *file = open_image(found, group->images);
        if (file)
            group->first = (io_stack){file->data->type, file->data->ndim, file->data->frames,
                                      file->data->rows, .columns = file->data->columns};
        io_close(file);
    }
    group->is_opened = true;
    return group->first.frames > 0;
}

bool series_match(listing *found, series *one, series *other) {
    return series_is_readable(found, one) && series_is_readable(found, other) &&
           one->first.rows == other->first.rows && one->first.columns == other->first.columns;
}

const look *series_look(listing *found, series *group) {
    static const look nothing = {0};
    if (group->look || !series_is_readable(found, group) ||
        !(group->look = calloc(1, sizeof(look))))
        return group->look ? group->look : &nothing;
    const int count = (int)tl_min(group->count, LOOK_FRAMES);
    for (int i = 0; i < count; i++) {
        io_file *file = open_image(found, &group->images[(int64_t)i * group->count / count]);
        if (file && count == 1)
            look_through(file->data, group->look, NULL);
        else if (file && io_frames_match(file->data, &group->first))
            look_at(file->data, 0, group->look, NULL);
        io_close(file);
    }
    return group->look;
}
