/* Choosing a folder's projections among its series, and giving the others their roles. Names
 * propose a role, and the frames' brightness decides wherever a name could also be a sample's. */
#include "io/formats/folder/roles.h"
#include "io/formats/common/series.h"
#include <string.h>

/* The projections have this many times the files of any other series that could be them. */
enum { CLEAR_LEAD = 4, FEW_FILES = 16 };

static bool is_image(const io_format *format) {
    return format->is_image;
}

static bool is_comparable(const series *group, const series *projections) {
    return group->count >= projections->count ||
           (group->count > 1 && group->count * CLEAR_LEAD > projections->count);
}

static folder_role judge(listing *found, series *group, series *projections) {
    const marks named = marks_of(group->images, projections->images);
    const bool is_long = is_comparable(group, projections) && group->count >= FEW_FILES;
    if (named.is_sure)
        return named.role;
    if (named.is_output || (!named.is_hinted && !found->source->hints.is_scan))
        return ROLE_DATA;
    if (!series_match(found, projections, group))
        return is_long ? ROLE_DATA : named.role;
    const tl_type type = group->first.type;
    if (!named.is_hinted && (type != projections->first.type || type == TL_F32 || type == TL_F64))
        return ROLE_DATA;
    const look *seen = series_look(found, group), *views = series_look(found, projections);
    const folder_role role = look_role(seen, views);
    if (!role || (named.role && named.role != role) || (is_long && !look_is_still(seen, views)))
        return ROLE_DATA;
    return named.is_hinted || look_is_plain(seen, views) ? role : ROLE_DATA;
}

static bool is_candidate(const listing *found, const series *group) {
    return !found->dataset ||
           (group->images->asked && group->images->asked == found->images->asked);
}

/* A scan's folder often holds its reconstruction too. */
static bool is_result(const listing *found, const series *group) {
    return found->source->hints.is_scan && marks_of(group->images, NULL).is_output;
}

static int plainness(const listing *found, const series *group) {
    const marks named = marks_of(group->images, NULL);
    if (named.is_sure)
        return 0;
    if (group->count == 1)
        return named.is_hinted ? 1 : 2;
    return is_result(found, group) ? 3 : named.role ? 4 : named.is_hinted ? 5 : 6;
}

/* The longest of the series whose names are plainest. A folder that is nearly all flats is read as
 * data, as they are then what was asked for. */
static series *first_guess(const listing *found) {
    series *best = NULL, *largest = NULL;
    int64_t bytes = 0;
    int best_rank = 0;
    for (series *group = found->series; group < found->series + found->series_count; group++) {
        if (!is_candidate(found, group))
            continue;
        const int rank = plainness(found, group);
        if (!best || rank > best_rank || (rank == best_rank && group->count > best->count)) {
            best = group;
            best_rank = rank;
        }
        largest = !largest || group->bytes > largest->bytes ? group : largest;
        bytes += group->bytes;
    }
    if (best_rank <= 2 && largest && largest->bytes >= bytes - bytes / 4 &&
        (largest->count > 1 || !best_rank || plainness(found, largest) == best_rank))
        return largest;
    return best_rank ? best : NULL;
}

/* Gives the longest other series that could be the projections, or NULL. */
static series *assign_roles(listing *found, series *projections) {
    series *rival = NULL;
    projections->role = ROLE_DATA;
    for (series *group = found->series; group < found->series + found->series_count; group++) {
        if (group == projections)
            continue;
        group->role = judge(found, group, projections);
        const bool gives_way = is_result(found, group) && !is_result(found, projections) &&
                               projections->count >= FEW_FILES;
        const bool is_aside = group->count < FEW_FILES && projections->count > 1 &&
                              marks_of(group->images, projections->images).role;
        if (!group->role && is_candidate(found, group) && !gives_way && !is_aside &&
            (!rival || group->count > rival->count))
            rival = group;
    }
    return rival;
}

void describe_series(const series *group, char *list) {
    io_append(list, LIST_TEXT, "%s%s (%d file%s)", *list ? ", " : "", group->images->name,
              group->count, group->count > 1 ? "s" : "");
}

static tl_status refuse(const listing *found, bool has_rivals, tl_error *error) {
    const char *path = found->source->path;
    io_format_list names;
    const char *images = io_format_names(found->source->formats, is_image, &names);
    char list[LIST_TEXT] = "";
    if (!has_rivals && !found->dataset && json_array_size(found->folders)) {
        for (size_t i = 0; i < json_array_size(found->folders); i++)
            io_append(list, sizeof list, "%s%s", i ? ", " : "", io_name_at(found->folders, i));
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.300s holds no series of %s projections; name a file in it, or one of its "
                       "folders: %s",
                       path, images, list);
    }
    if (!found->image_count)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.700s holds no %s files; for another format, name the file itself", path,
                       images);
    for (int i = 0; i < found->series_count; i++)
        describe_series(&found->series[i], list);
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%s holds no one series of projections, but those starting at %s; give the "
                   "start of the names with --dataset, or move the others away",
                   path, list);
}

/* pco's software marks the second part with @0001, Andor's with _X2, and Micro-Manager with _1. */
series *first_of_two_parts(listing *found, series *second) {
    const image *next = second->images;
    const field *number = &next->fields[tl_max(next->field_count - 1, 0)];
    if (second->count > 1 || !next->field_count || number->text == next->base)
        return NULL;
    const char mark = number->text[-1];
    if (digits_value(number->text, number->digits) != (mark == 'X' ? 2 : 1) ||
        (mark != '@' && mark != 'X' && !strstr(next->base, "_MMStack")))
        return NULL;
    for (series *first = found->series; first < found->series + found->series_count; first++)
        if (first->count == 1 && lacks_only_number(first->images, next, number) &&
            series_match(found, first, second) && first->first.frames > 1 &&
            first->first.frames >= second->first.frames)
            return first;
    return NULL;
}

/* Whether a series in another sub-folder has the same names, with other numbers. */
static bool is_continued(const series *one, const series *other) {
    return is_in_sub_folder(one->images) && is_in_sub_folder(other->images) &&
           strcasecmp(strrchr(one->images->pattern, '/'), strrchr(other->images->pattern, '/')) ==
               0 &&
           (strverscmp(other->images->base, one->images[one->count - 1].base) > 0 ||
            strverscmp(other->images[other->count - 1].base, one->images->base) < 0);
}

tl_status choose_projections(listing *found, series **chosen, tl_error *error) {
    series *best = first_guess(found);
    if (!best)
        return refuse(found, false, error);
    if (found->source->hints.is_growing && marks_of(best->images, NULL).is_sure)
        return TL_FAIL(error, TL_ERROR_DATA, "%.800s holds flats or darks, but no projections",
                       found->source->path);
    series *rival = assign_roles(found, best);
    /* Sub-folders are often whole scans, so there a longer series is not the better one. */
    if (rival && rival->count > best->count && !is_in_sub_folder(rival->images)) {
        best = rival;
        rival = assign_roles(found, best);
    }
    if (rival && first_of_two_parts(found, rival) == best) {
        best = rival;
        rival = assign_roles(found, best);
    }
    if (rival && rival == first_of_two_parts(found, best)) {
        *chosen = best;
        return TL_OK;
    }
    if (rival && is_continued(best, rival) &&
        marks_of(rival->images, best->images).role == ROLE_DATA &&
        !kinship_of(rival->images, best->images, best->count).foreign)
        return TL_FAIL(
            error, TL_ERROR_DATA,
            "%.300s has a series whose numbers run through several folders, as in %s and %s; "
            "join them with --dataset '*/', or name one folder",
            found->source->path, best->images->name, rival->images->name);
    const bool is_inside = is_in_sub_folder(best->images);
    if (rival && (is_comparable(rival, best) || (is_inside && rival->count >= FEW_FILES)))
        return refuse(found, true, error);
    if (!found->dataset && json_array_size(found->folders) && best->count == 1 &&
        (is_inside || !best->images->field_count) &&
        !(series_is_readable(found, best) && best->first.frames > 1 && !is_inside))
        return refuse(found, false, error);
    *chosen = best;
    return TL_OK;
}
