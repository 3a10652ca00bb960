/* Finding flats and darks among a file's named arrays, by the words and the brightness that also
 * tell them in a folder. */
#include "io/formats/common/fields.h"
#include "io/formats/common/series.h"
#include "io/formats/folder/references.h"
#include "io/text/words.h"
#include <string.h>

enum { MOST_SETS = 32 };

/* Floats this many times darker than their flats have been divided by them already. */
static const double CORRECTED = 200;

typedef struct field_set {
    const char *name;
    io_stack *stack;
    folder_role role;
    uint64_t foreign;
    int score;
    bool is_late, is_misfit;
} field_set;

typedef struct search {
    const io_source *source;
    io_file *file;
    image data;
    look views;
    field_set sets[MOST_SETS];
    int count;
    bool is_corrected;
} search;

/* Groups and structs stand for sub-folders. */
static tl_status split_name(const char *name, image *entry, tl_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.4000s.", name + (*name == '/'));
    for (char *dot = path; *name != '/' && (dot = strchr(dot, '.'))[1];)
        *dot = '/';
    return image_split(path, "", entry, error);
}

/* The length of the groups that both lie in, or -1 if `entry` then goes on in a group that is not
 * named for references, and so may be another scan. */
static int shared_groups(const image *entry, const image *data) {
    int shared = 0;
    for (int i = 0; entry->name[i] && entry->name[i] == data->name[i]; i++)
        shared = entry->name[i] == '/' ? i + 1 : shared;
    const char *next = entry->name + shared;
    image part = {.name = (char *)next, .base = next, .end = next + strcspn(next, "/")};
    return marks_of(&part, NULL).is_hinted ? shared : -1;
}

static bool is_listed(const search *found, const char *name) {
    for (int i = 0; i < found->count; i++)
        if (strcmp(found->sets[i].name, name) == 0)
            return true;
    return false;
}

static tl_status judge(search *found, field_set *set, tl_error *error) {
    io_stack *data = found->file->data;
    look seen;
    if (!found->views.frames)
        TL_TRY(look_at(data, 0, &found->views, error));
    TL_TRY(look_through(set->stack, &seen, error));
    if (!set->role)
        set->role = look_role(&seen, &found->views);
    /* A map of gains near 1 is darker than any counts. */
    if (set->role == ROLE_DARKS && io_has_word(set->name, "gain") &&
        !io_has_word(set->name, "dark"))
        set->role = ROLE_DATA;
    set->is_misfit = set->role && look_contradicts(&seen, &found->views, set->role);
    if ((data->type == TL_F32 || data->type == TL_F64) && set->role)
        found->is_corrected |= look_outshines(&seen, &found->views, CORRECTED) ||
                               (set->role == ROLE_DARKS && set->is_misfit);
    return TL_OK;
}

static tl_status consider(search *found, const char *name, tl_error *error) {
    tl_status status;
    image entry;
    io_file *other = NULL;
    TL_STEP(split_name(name, &entry, error));
    const marks named = marks_of(&entry, &found->data);
    const int shared = shared_groups(&entry, &found->data);
    if (!named.is_hinted || named.is_output || shared < 0 || is_listed(found, name))
        goto done;
    TL_STEP(found->source->open(found->source->path, &(io_hints){.dataset = name}, &other, error));
    const kinship kin = kinship_of(&entry, &found->data, 1);
    const bool is_mean = io_has_word(entry.base, "avg average mean median");
    field_set *set = &found->sets[found->count++];
    *set = (field_set){name,
                       other->data,
                       named.role,
                       kin.foreign,
                       8 * shared + 4 * (named.role != ROLE_DATA) + 2 * !kin.foreign + !is_mean,
                       .is_late = named.is_late};
    other->data = NULL;
    status = judge(found, set, error);
done:
    io_close(other);
    image_free(&entry);
    return status;
}

/* Sets that differ only in their time, as flat_pre and flat_post do, are joined. */
static tl_status take_best(search *found, folder_role role, io_stack **stack, tl_error *error) {
    io_file *file = found->file;
    const char *path = found->source->path, *what = role_name(role);
    const field_set *best = NULL;
    field_set *end = found->sets + found->count;
    for (const field_set *set = found->sets; set < end; set++)
        best = set->role == role && (!best || set->score > best->score) ? set : best;
    for (int pass = 0; pass < 2 && best; pass++)
        for (field_set *set = found->sets; set < end; set++) {
            if (set->role != role || set->score != best->score || set->is_late != pass)
                continue;
            if (set->foreign != best->foreign || (*stack && !io_frames_match(*stack, set->stack))) {
                io_doubt(file, role_doubt(role),
                         "%.300s has several sets of %s, as in %.200s and %.200s; save the right "
                         "one alone, and name it with --%s",
                         path, what, best->name, set->name, what);
                return TL_OK;
            }
            if (set->is_misfit && !*file->doubts[role_doubt(role)])
                io_doubt(file, role_doubt(role),
                         "%.200s in %.300s is named like %s, but does not look like them; give "
                         "--%s",
                         set->name, path, what, what);
            io_note(file, "took the %s from %s in %s", what, set->name, path);
            TL_TRY(io_join_stacks(stack, &set->stack, error));
        }
    return TL_OK;
}

static bool has_like_frames(const io_entry *entry, const io_stack *data) {
    return entry->ndim >= 2 && entry->shape[entry->ndim - 2] == data->rows &&
           entry->shape[entry->ndim - 1] == data->columns;
}

tl_status io_take_fields(const io_catalog *catalog, const char *data, const io_source *source,
                         io_file *file, tl_error *error) {
    tl_status status;
    search found = {.source = source, .file = file};
    TL_STEP(split_name(data, &found.data, error));
    /* The sets are opened by their names, and must not go on to open each other. */
    if (file->data->ndim != 3 || file->is_complex || source->hints.has_sinograms ||
        (source->hints.dataset && !source->hints.is_scan && marks_of(&found.data, NULL).is_hinted))
        goto done;
    for (int i = 0; i < catalog->count && found.count < MOST_SETS; i++)
        if (has_like_frames(&catalog->entries[i], file->data))
            TL_STEP(consider(&found, catalog->entries[i].name, error));
    if (found.is_corrected) {
        io_note(file, "passed over the flats and darks in %s, as %s is not in their units",
                source->path, data);
        goto done;
    }
    if (!file->flats)
        TL_STEP(take_best(&found, ROLE_FLATS, &file->flats, error));
    if (!file->darks)
        TL_STEP(take_best(&found, ROLE_DARKS, &file->darks, error));
done:
    for (int i = 0; i < found.count; i++)
        io_stack_close(&found.sets[i].stack);
    image_free(&found.data);
    return status;
}
