/* Choosing the numbers in a series' names that give its order: a counter, a time or an angle. */
#include "io/formats/folder/order.h"
#include "core/sizes.h"
#include <math.h>
#include <string.h>

/* Fewer different time stamps than this belong to whole scans, not to their files. */
enum { FEW_STAMPS = 8 };

static const double MOST_UNEVEN = 1.5;

typedef struct sort_keys {
    const column *list[2 * MOST_FIELDS];
    int count;
} sort_keys;

static int compare_files(const void *left, const void *right, void *user) {
    const sort_keys *keys = user;
    for (int i = 0; i < keys->count; i++) {
        const long double *values = keys->list[i]->values;
        const long double a = values[*(const int *)left], b = values[*(const int *)right];
        if (a != b)
            return a < b ? -1 : 1;
    }
    return 0;
}

/* Gives the number of files that the keys tell apart. */
static int sort_by(order *found, sort_keys *keys) {
    qsort_r(found->files, found->count, sizeof(int), compare_files, keys);
    int distinct = 1;
    for (int i = 1; i < found->count; i++)
        distinct += compare_files(&found->files[i - 1], &found->files[i], keys) != 0;
    return distinct;
}

static void add_keys(const columns *table, bool is_time, sort_keys *keys) {
    for (const column *part = table->list; part < table->list + table->count; part++)
        if (part->is_time == is_time)
            keys->list[keys->count++] = part;
}

static bool rises(const order *found, const column *which) {
    for (int i = 1; i < found->count; i++)
        if (which->values[found->files[i]] <= which->values[found->files[i - 1]])
            return false;
    return true;
}

/* How much a column looks like a count of the files. 0 is for one whose values repeat. */
enum { UNEVEN = 1, EVEN = 2, STEPS_BY_ONE = 4, EVEN_WHOLE = 6, GAPLESS = 8 };

static int counter_rank(const column *part) {
    const spread *values = &part->spread;
    const bool is_even = unevenness(values) <= MOST_UNEVEN;
    if (values->shortest == 0 || part->is_time)
        return 0;
    if (part->is_decimal || part->is_signed || part->is_angle)
        return is_even ? EVEN : UNEVEN;
    const int rank = values->usual == 1 ? (is_even ? GAPLESS : STEPS_BY_ONE)
                     : is_even          ? EVEN_WHOLE
                                        : 0;
    return rank ? rank + part->is_padded : UNEVEN;
}

static const column *best_counter(const columns *table) {
    const column *best = NULL;
    for (const column *part = table->list; part < table->list + table->count; part++)
        if (counter_rank(part) > (best ? counter_rank(best) : 0))
            best = part;
    return best;
}

/* Another number that stays the same for long runs, and comes first, parts several scans. */
static bool sort_by_time(order *found) {
    sort_keys keys = {0};
    add_keys(&found->table, true, &keys);
    const column *first = found->table.list;
    if (!keys.count || sort_by(found, &keys) < tl_min(found->count, FEW_STAMPS) ||
        (!first->is_time && first->spread.distinct < tl_min(found->count, FEW_STAMPS)))
        return false;
    add_keys(&found->table, false, &keys);
    return sort_by(found, &keys) == found->count;
}

static tl_status expect_one_order(const char *folder, const image *images, const order *found,
                                  tl_error *error) {
    const columns *table = &found->table;
    for (const column *part = table->list; part < table->list + table->count; part++) {
        if (counter_rank(part) != counter_rank(found->counter) || rises(found, part))
            continue;
        const field *number = &images->fields[tl_max(part->field, found->counter->field)];
        const char *start = images->fields[tl_min(part->field, found->counter->field)].text;
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.400s has names such as %s, with two numbers that give different orders; "
                       "put # for the one that counts, as in --dataset '%.*s*%c#'",
                       folder, images->name, (int)(start - images->name), images->name,
                       number->text[-1]);
    }
    return TL_OK;
}

static tl_status sort_files(const char *folder, const char *dataset, const image *images,
                            order *found, tl_error *error) {
    const columns *table = &found->table;
    const int marked = marked_field(dataset, images);
    const column *best = best_counter(table);
    sort_keys keys = {0};
    if (marked >= 0) {
        const bool has_more_marks = strchr(strchr(dataset, '#') + 1, '#');
        for (const column *part = table->list; part < table->list + table->count; part++)
            if (part->field == marked || (has_more_marks && part->field > marked))
                keys.list[keys.count++] = part;
    } else if ((!best || counter_rank(best) < GAPLESS) && sort_by_time(found)) {
        found->counter =
            best && counter_rank(best) >= STEPS_BY_ONE && rises(found, best) ? best : NULL;
        return TL_OK;
    } else if (best) {
        keys.list[keys.count++] = best;
    }
    if (sort_by(found, &keys) < found->count)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.400s holds several series, as the numbers repeat from %s to %s; give the "
                       "start of the names or a pattern with --dataset, or move the others away",
                       folder, images->name, images[found->count - 1].name);
    found->counter = keys.count == 1 && !keys.list[0]->is_time ? keys.list[0] : NULL;
    return marked < 0 && best ? expect_one_order(folder, images, found, error) : TL_OK;
}

/* Without a word that says so, decimals are angles only if they jump about within a turn. */
static bool holds_angles(const order *found, const column *part) {
    const spread *values = &part->spread;
    const long double span = values->high - values->low;
    if (part->is_angle)
        return span > 10;
    int falls = 0;
    for (int i = 1; i < found->count; i++)
        falls += part->values[found->files[i]] < part->values[found->files[i - 1]];
    return part->is_decimal && !part->is_time && !part->has_unit && span > 150 && span <= 360 &&
           values->low >= -180 && values->high <= 360 && falls > 0 && falls < found->count - 1;
}

tl_status order_find(const char *folder, const char *dataset, const image *images, int count,
                     order *found, tl_error *error) {
    *found = (order){.count = count};
    TL_TRY(TL_NEW(found->files, count, folder, error));
    for (int i = 0; i < count; i++)
        found->files[i] = i;
    TL_TRY(columns_read(images, count, &found->table, error));
    TL_TRY(sort_files(folder, dataset, images, found, error));
    for (int i = found->table.count - 1; i >= 0; i--)
        if (holds_angles(found, &found->table.list[i]))
            found->angles = &found->table.list[i];
    return TL_OK;
}

void order_free(order *found) {
    columns_free(&found->table);
    free(found->files);
}

int order_breaks(const order *found, const column *which, int *first) {
    const long double *values = which->values;
    const long double sense = values[found->files[1]] < values[found->files[0]] ? -1 : 1;
    int breaks = 0;
    for (int i = 1; i < found->count; i++) {
        const long double step = sense * (values[found->files[i]] - values[found->files[i - 1]]);
        if ((step > MOST_UNEVEN * which->spread.usual ||
             MOST_UNEVEN * step < which->spread.usual) &&
            !breaks++)
            *first = i;
    }
    return breaks;
}
