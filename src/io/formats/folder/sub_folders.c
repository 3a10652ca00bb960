/* Telling from names alone whether a sub-folder holds flats or darks. */
#include "io/formats/folder/sub_folders.h"
#include "io/formats/folder/marks.h"
#include <dirent.h>
#include <sys/stat.h>

/* A folder of flats and darks may hold a mask or a preview, too. */
enum { STRAY_IMAGES = 2 };

static bool is_hinted(const char *folder, const char *own_name) {
    char name[2 * NAME_TEXT];
    image entry;
    snprintf(name, sizeof name, "%s/%s", folder, own_name);
    const bool has_hint =
        image_split(name, "", &entry, NULL) == TL_OK && marks_of(&entry, NULL).is_hinted;
    image_free(&entry);
    return has_hint;
}

bool may_hold_references(const io_source *source, const char *folder, json_t *inner) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", source->path, folder);
    DIR *entries = opendir(path);
    const bool is_named = is_hinted(folder, ".");
    int others = 0;
    int64_t lead_bytes = 0; /* a stray that outweighs the rest is a scan in one file */
    for (const struct dirent *entry;
         entries && others <= STRAY_IMAGES && (entry = readdir(entries));) {
        char name[NAME_TEXT];
        const io_format *format = io_format_named(source->formats, entry->d_name);
        snprintf(name, sizeof name, "%s/%s", folder, entry->d_name);
        struct stat facts;
        if (*entry->d_name == '.' || fstatat(source->descriptor, name, &facts, 0) != 0)
            continue;
        if (format && format->is_image) {
            const bool is_stray = !is_named && !is_hinted(folder, entry->d_name);
            others += is_stray;
            lead_bytes += is_stray ? -2 * facts.st_size : facts.st_size;
        } else if (S_ISDIR(facts.st_mode)) {
            others += is_hinted(name, ".") ? 0 : STRAY_IMAGES + 1;
            json_array_append_new(inner, json_string_nocheck(name));
        }
    }
    if (entries)
        closedir(entries);
    return entries && others <= STRAY_IMAGES && lead_bytes >= 0;
}
