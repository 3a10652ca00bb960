/* Which files of a folder are read, in which role and in what order. */
#include "io/formats/folder/contents.h"
#include "io/formats/common/series.h"
#include "io/formats/folder/order.h"
#include "io/formats/folder/references.h"
#include "io/formats/folder/roles.h"
#include "io/text/words.h"

/* Cameras may number their files only from the second on, which is then 1 or 2. */
static series *find_first_file(listing *found, series *projections, const order *sorted) {
    const image *next = &projections->images[sorted->files[0]];
    const column *counter = sorted->counter;
    if (projections->count == 1)
        return first_of_two_parts(found, projections);
    if (!counter || counter->spread.usual != 1 || counter->spread.low < 1 ||
        counter->spread.low > 2)
        return NULL;
    for (series *lone = found->series; lone < found->series + found->series_count; lone++)
        if (lone->count == 1 &&
            lacks_only_number(lone->images, next, &next->fields[counter->field]) &&
            series_match(found, projections, lone) && lone->first.type == projections->first.type &&
            lone->first.frames == projections->first.frames) {
            const look *seen = series_look(found, lone), *views = series_look(found, projections);
            bool is_copy = true;
            for (int box = 0; box < seen->boxes; box++)
                is_copy &= seen->means[0][box] == views->means[0][box];
            if (!is_copy && !look_is_plain(seen, views))
                return lone;
        }
    return NULL;
}

/* Whether flats and darks have just the numbers that the projections lack, as one counter ran
 * through all files. */
static bool are_gaps_filled(const listing *found, const series *projections,
                            const column *counter) {
    const int from_end = projections->images->field_count - counter->field;
    long double inside = 0;
    for (const series *group = found->series; group < found->series + found->series_count; group++)
        for (int i = 0; i < group->count && group->role && group->images->field_count >= from_end;
             i++) {
            const field *number = &group->images[i].fields[group->images->field_count - from_end];
            const long double value = digits_value(number->text, number->digits);
            for (int k = 0; k < projections->count; k++)
                if (counter->values[k] == value)
                    return false;
            inside += value > counter->spread.low && value < counter->spread.high;
        }
    return inside + projections->count == counter->spread.high - counter->spread.low + 1;
}

static tl_status state_angles(const listing *found, const series *projections, const order *sorted,
                              io_file *file, tl_error *error) {
    io_trajectory *views = &file->scan.trajectory;
    const char *path = found->source->path;
    TL_TRY(TL_NEW(views->angles_rad, sorted->count, path, error));
    views->angle_count = sorted->count;
    for (int i = 0; i < sorted->count; i++)
        views->angles_rad[i] = (double)sorted->angles->values[sorted->files[i]] * IO_DEGREE_RAD;
    io_note(file, "the names in %s give the angles, from %g degrees in %s on", path,
            views->angles_rad[0] / IO_DEGREE_RAD, projections->images[sorted->files[0]].name);
    if (order_breaks(sorted, sorted->angles, &(int){0}))
        io_doubt(
            file, IO_DOUBT_ANGLES,
            "the names in %.600s give angles that are not evenly spaced; leave out --angles and "
            "--angle-step to use those, or list each view's angle with --angles FILE",
            path);
    return TL_OK;
}

static void check_gaps(const listing *found, const series *projections, const order *sorted,
                       io_file *file) {
    int first = 0;
    const int gaps = sorted->counter ? order_breaks(sorted, sorted->counter, &first) : 0;
    if (!gaps || are_gaps_filled(found, projections, sorted->counter))
        return;
    char where[1000];
    file->growth.has_gaps = true;
    snprintf(where, sizeof where,
             "the numbering in %.300s has %d gap(s), the first between %s and %s",
             found->source->path, gaps, projections->images[sorted->files[first - 1]].name,
             projections->images[sorted->files[first]].name);
    io_note(file, "%s", where);
    io_doubt(file, IO_DOUBT_ANGLES,
             "%s; restore the files, or list each view's angle with --angles FILE", where);
}

static bool has_images_in(const series *group, const char *folder) {
    const size_t length = strlen(folder);
    for (const image *entry = group->images; entry < group->images + group->count; entry++)
        if (strncmp(entry->name, folder, length) == 0 && entry->name[length] == '/')
            return true;
    return false;
}

static void note_what_is_left(const listing *found, const series *projections, const series *first,
                              io_file *file) {
    const char *path = found->source->path;
    char others[LIST_TEXT] = "", folders[LIST_TEXT] = "";
    const series *end = found->series + found->series_count;
    for (const series *group = found->series; group < end; group++)
        if (group != projections && group != first &&
            (group->role == ROLE_DATA || group->role == ROLE_PASSED_OVER))
            describe_series(group, others);
    if (*others || is_in_sub_folder(projections->images))
        io_note(file, "read the series starting at %s in %s%s%s", projections->images->name, path,
                *others ? ", and passed over " : "", others);
    for (size_t i = 0; i < json_array_size(found->folders); i++) {
        const char *name = io_name_at(found->folders, i);
        const series *group = found->series;
        while (group < end && !has_images_in(group, name))
            group++;
        if (group == end)
            io_append(folders, sizeof folders, "%s%s", *folders ? ", " : "", name);
    }
    if (*folders)
        io_note(file, "passed over the folders in %s: %s", path, folders);
}

tl_status sort_out_folder(listing *found, json_t *names[ROLE_COUNT], io_file *file,
                          tl_error *error) {
    const io_source *source = found->source;
    tl_status status;
    series *projections = NULL;
    order sorted;
    if ((source->hints.wants_flats || source->hints.wants_darks) &&
        take_only_references(found, source->hints.wants_flats ? ROLE_FLATS : ROLE_DARKS,
                             names[ROLE_DATA]))
        return TL_OK;
    if (*found->scanner_file)
        io_note(file, "the geometry in %s is not used for these images; name that file to use it",
                found->scanner_file);
    TL_TRY(choose_projections(found, &projections, error));
    TL_STEP(order_find(source->path, found->dataset, projections->images, projections->count,
                       &sorted, error));
    const series *first = find_first_file(found, projections, &sorted);
    if (first) {
        io_note(file, "took %s in %s for the first of the series", first->images->name,
                source->path);
        json_array_append_new(names[ROLE_DATA], json_string_nocheck(first->images->name));
    }
    for (int i = 0; i < sorted.count; i++)
        if (json_array_append_new(names[ROLE_DATA],
                                  json_string_nocheck(projections->images[sorted.files[i]].name)))
            TL_STEP(TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for %s", source->path));
    for (folder_role role = ROLE_FLATS; role < ROLE_COUNT; role++)
        choose_references(found, projections, role, names[role], file);
    if (sorted.angles && source->hints.is_scan && series_is_readable(found, projections) &&
        projections->first.frames == 1)
        TL_STEP(state_angles(found, projections, &sorted, file, error));
    else
        check_gaps(found, projections, &sorted, file);
    note_what_is_left(found, projections, first, file);
done:
    order_free(&sorted);
    return status;
}
