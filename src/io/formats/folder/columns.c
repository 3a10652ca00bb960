/* Reading the fields of a series' names as numbers. Where a name can be read in two ways, as 1.10
 * can, the reading that spaces the series more evenly is taken. */
#include "io/formats/folder/columns.h"
#include "io/formats/folder/times.h"
#include "io/text/words.h"
#include <ctype.h>
#include <string.h>

typedef enum reading {
    WHOLE,      /* the digits before the mark */
    AFTER_MARK, /* those after it, as a number of their own */
    DECIMAL,    /* both as one number */
    WITH_NEXT,  /* the next field gives the decimals, as in 012_500 */
    READINGS
} reading;

static int compare_values(const void *left, const void *right) {
    const long double a = *(const long double *)left, b = *(const long double *)right;
    return (a > b) - (a < b);
}

static spread spread_of(const long double *values, int count, long double *sorted) {
    qsort(memcpy(sorted, values, count * sizeof *values), count, sizeof *sorted, compare_values);
    spread found = {1, sorted[0], sorted[count - 1], 0, 0, 0};
    for (int i = 0; i + 1 < count; i++)
        found.distinct += (sorted[i] = sorted[i + 1] - sorted[i]) > 0;
    qsort(sorted, count - 1, sizeof *sorted, compare_values);
    found.shortest = sorted[0];
    found.usual = sorted[(count - 2) / 2];
    found.longest = sorted[count - 2];
    return found;
}

double unevenness(const spread *values) {
    return values->shortest > 0 ? (double)(values->longest / values->shortest) : INFINITY;
}

/* How many hyphens only separate the field from what is before it. One that every name has is a
 * sign only after another separator, and not before a count from 0 or 1. */
static int separating_hyphens(const image *images, int count, int index) {
    int fewest = 2, most = 0;
    bool is_sign = true;
    for (const image *entry = images; entry < images + count; entry++) {
        const field *number = &entry->fields[index];
        fewest = (int)tl_min(fewest, number->hyphens);
        most = (int)tl_max(most, number->hyphens);
        is_sign &= (number->text - entry->base < 2 || !isalnum((unsigned char)number->text[-2])) &&
                   (number->decimals || digits_value(number->text, number->digits) > 1);
    }
    return fewest > 0 && !(most == 1 && is_sign);
}

static long double value_of(const field *number, reading how, int separating) {
    const char *decimals = how == WITH_NEXT ? number[1].text : number->text + number->digits + 1;
    const int places = how == WITH_NEXT ? number[1].digits : how == WHOLE ? 0 : number->decimals;
    if (how == AFTER_MARK)
        return digits_value(decimals, places);
    const long double size = digits_value(number->text, number->digits) + number->added +
                             (places ? digits_value(decimals, places) / powl(10, places) : 0);
    return number->hyphens > separating ? -size : size;
}

static const char *end_of(const field *number) {
    return number->text + number->digits + (number->decimals ? number->decimals + 1 : 0);
}

static bool ends_in_degrees(const image *entry, const field *number) {
    const char *end = end_of(number);
    EACH_TOKEN (at, entry)
        if (at.text >= end)
            return token_is(at, IO_DEGREE_WORDS " " IO_DEGREE_SIGN);
    return false;
}

static bool follows_angle_word(const image *entry, const field *number) {
    token before = {.text = ""};
    EACH_TOKEN (at, entry)
        before = at.text < number->text ? at : before;
    return token_is(before, IO_ANGLE_WORDS " tilt rot rotation deg");
}

static tl_status read_column(const image *images, int count, int index, reading how, column *read,
                             tl_error *error) {
    *read = (column){.field = index, .is_decimal = how >= DECIMAL};
    TL_TRY(TL_NEW(read->values, 2 * (int64_t)count, images->name, error));
    const int separating = separating_hyphens(images, count, index);
    for (int i = 0; i < count; i++) {
        const field *number = &images[i].fields[index];
        read->values[i] = value_of(number, how, separating);
        read->is_padded |= number->digits > 1 && *number->text == '0';
    }
    read->spread = spread_of(read->values, count, read->values + count);
    read->is_signed = read->spread.low < 0;
    const field *number = &images->fields[index];
    const char after = *end_of(number + (how == WITH_NEXT));
    read->has_unit = isalpha((unsigned char)after) && after != 'd';
    read->is_angle = ends_in_degrees(images, number + (how == WITH_NEXT)) ||
                     ((read->is_decimal || read->is_signed) && follows_angle_word(images, number));
    return TL_OK;
}

/* Digits after an underscore are decimals only if they have one width and do not simply count. */
static bool may_join_next(const image *images, int count, int index) {
    if (index + 1 == images->field_count)
        return false;
    const int width = images->fields[index + 1].digits;
    bool seen[1000] = {false};
    int distinct = 0, lowest = TL_COUNT(seen), highest = 0;
    for (const image *entry = images; entry < images + count; entry++) {
        const field *number = &entry->fields[index], *next = number + 1;
        if (number->decimals || next->decimals || next->digits != width || width > 3 ||
            number->text + number->digits + 1 != next->text || next->text[-1] != '_')
            return false;
        const int value = (int)digits_value(next->text, width);
        distinct += !seen[value];
        seen[value] = true;
        lowest = (int)tl_min(lowest, value);
        highest = (int)tl_max(highest, value);
    }
    return ends_in_degrees(images, &images->fields[index + 1]) ||
           (distinct > 1 && 2 * highest >= pow(10, width) &&
            2 * (highest - lowest) >= 3 * distinct);
}

static void keep_column(columns *table, column *read) {
    if (read->spread.distinct > 1) {
        table->list[table->count++] = *read;
        read->values = NULL;
    }
}

/* Moves `*index` past the fields that it has used. */
static tl_status read_field(const image *images, int count, const time_fields *times, int *index,
                            columns *table, tl_error *error) {
    tl_status status;
    column read[READINGS] = {0};
    bool has_mark = false;
    for (int i = 0; i < count; i++)
        has_mark |= images[i].fields[*index].decimals > 0;
    reading best = WHOLE;
    TL_STEP(read_column(images, count, *index, WHOLE, &read[WHOLE], error));
    if (has_mark) {
        TL_STEP(read_column(images, count, *index, AFTER_MARK, &read[AFTER_MARK], error));
        TL_STEP(read_column(images, count, *index, DECIMAL, &read[DECIMAL], error));
        const double as_decimal = unevenness(&read[DECIMAL].spread),
                     as_count = unevenness(&read[AFTER_MARK].spread);
        const bool counts = read[WHOLE].spread.distinct == 1
                                ? as_count < 0.99 * as_decimal
                                : read[AFTER_MARK].spread.usual == 1 && as_count == 1 && count > 10;
        best = counts && !times->is_time[*index] ? AFTER_MARK : DECIMAL;
    } else if (read[WHOLE].spread.distinct > 1 && !times->is_time[*index] &&
               may_join_next(images, count, *index)) {
        TL_STEP(read_column(images, count, *index, WITH_NEXT, &read[WITH_NEXT], error));
        if (unevenness(&read[WITH_NEXT].spread) < unevenness(&read[WHOLE].spread) ||
            read[WITH_NEXT].is_angle)
            best = WITH_NEXT;
    }
    if (best == AFTER_MARK)
        keep_column(table, &read[WHOLE]);
    keep_column(table, &read[best]);
    *index += best == WITH_NEXT ? 2 : 1;
done:
    for (int how = 0; how < READINGS; how++)
        free(read[how].values);
    return status;
}

/* A scan that seems to pause for half a day or month has run past the end of one. */
static void unwrap(column *part, int count, int half_cycle) {
    if (half_cycle && part->spread.longest > half_cycle)
        for (int i = 0; i < count; i++)
            part->values[i] += part->values[i] < half_cycle ? 4 * half_cycle : 0;
}

tl_status columns_read(const image *images, int count, columns *table, tl_error *error) {
    table->count = 0;
    const time_fields times = find_time_fields(images, count);
    for (int index = 0; count > 1 && index < images->field_count;)
        TL_TRY(read_field(images, count, &times, &index, table, error));
    bool is_first = true;
    for (column *part = table->list; part < table->list + table->count; part++) {
        part->is_time = times.is_time[part->field];
        if (part->is_time && is_first)
            unwrap(part, count, times.half_cycle[part->field]);
        is_first &= !part->is_time;
    }
    return TL_OK;
}

void columns_free(columns *table) {
    for (int i = 0; i < table->count; i++)
        free(table->list[i].values);
}
