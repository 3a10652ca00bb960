/* The noise rule, and the sentences that follow from it. */
#include "core/sizes.h"
#include "probe/sheet.h"

tl_spread tl_ratio(tl_spread above, tl_spread below) {
    return (tl_spread){above.value / below.value, above.low / below.high, above.high / below.low};
}

/* The repeats must not overlap, and the medians must be further apart than the sheet's floor. The
 * floor is what keeps verdicts steady: repeats within a run agree better than two runs do. */
int tl_order(const tl_sheet *sheet, tl_spread a, tl_spread b) {
    return (a.low > b.high && a.value > b.value * sheet->noise) -
           (b.low > a.high && b.value > a.value * sheet->noise);
}

__attribute__((format(printf, 2, 3))) static void append(char *text, const char *format, ...) {
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, TL_SHEET_TEXT - length, format, arguments);
    va_end(arguments);
}

static void append_to_both(tl_sheet *sheet, const char *first, const char *second) {
    append(sheet->verdict, "%s%s", first, second);
    append(sheet->finding, "%s%s", first, second);
}

static int decimals(tl_spread ratio) {
    return ratio.value < 10 ? 2 : ratio.value < 100;
}

static void open_clause(tl_sheet *sheet, const char *where, tl_spread ratio) {
    if (sheet->verdict[0]) {
        append_to_both(sheet, "; ", "");
    } else {
        sheet->result.ratio = ratio.value;
        sheet->result.ratio_low = ratio.low;
        sheet->result.ratio_high = ratio.high;
    }
    if (where)
        append_to_both(sheet, where, ", ");
}

static void append_ratio(tl_sheet *sheet, tl_spread ratio) {
    const int digits = decimals(ratio);
    append(sheet->verdict, " (ratio %.*f, %.*f to %.*f)", digits, ratio.value, digits, ratio.low,
           digits, ratio.high);
}

static void append_lead(tl_sheet *sheet, tl_spread ratio, const char *times, const char *loser) {
    const int digits = decimals(ratio);
    append(sheet->verdict, " %.*f %s %s (%.*f to %.*f)", digits, ratio.value, times, loser, digits,
           ratio.low, digits, ratio.high);
}

void tl_say(tl_sheet *sheet, const char *gist, tl_spread ratio, const char *details, ...) {
    char text[TL_SHEET_TEXT];
    va_list arguments;
    va_start(arguments, details);
    vsnprintf(text, sizeof text, details, arguments);
    va_end(arguments);
    open_clause(sheet, NULL, ratio);
    append_to_both(sheet, gist, "");
    append(sheet->verdict, ": %s", text);
    append_ratio(sheet, ratio);
}

void tl_weigh(tl_sheet *sheet, const char *where, tl_side a, tl_side b, tl_wording wording) {
    const int order = tl_order(sheet, a.spread, b.spread);
    const tl_side winner = order < 0 ? b : a, loser = order < 0 ? a : b;
    const tl_spread ratio = tl_ratio(winner.spread, loser.spread);
    open_clause(sheet, where, ratio);
    if (order) {
        append(sheet->finding, "%s %s %s", winner.name, wording.exceeds, loser.name);
        append(sheet->verdict, "%s %s", winner.name, wording.verb);
        append_lead(sheet, ratio, wording.times, loser.name);
    } else {
        append_to_both(sheet, "there is no difference between ", a.name);
        append_to_both(sheet, " and ", b.name);
        append_ratio(sheet, ratio);
    }
}

static const tl_wording faster = {"is faster than", "is", "times as fast as"};

static tl_spread speed_of(const tl_sheet *sheet, tl_spread spread) {
    return sheet->result.higher_is_better ? spread : tl_ratio((tl_spread){1, 1, 1}, spread);
}

void tl_race(tl_sheet *sheet, const char *where, tl_side a, tl_side b) {
    tl_weigh(sheet, where, (tl_side){a.name, speed_of(sheet, a.spread)},
             (tl_side){b.name, speed_of(sheet, b.spread)}, faster);
}

void tl_race_bars(tl_sheet *sheet, const char *label, const char *a, const char *b) {
    tl_race(sheet, label, (tl_side){a, tl_bar(sheet, a, label)},
            (tl_side){b, tl_bar(sheet, b, label)});
}

/* The series with a bar at `label`, as speeds. Returns how many. */
static int speeds_at(const tl_sheet *sheet, const char *label, tl_side *sides) {
    int count = 0;
    for (int i = 0; i < sheet->result.series_count; i++) {
        const tl_spread bar = tl_bar(sheet, sheet->series[i].name, label);
        if (bar.value > 0)
            sides[count++] = (tl_side){sheet->series[i].name, speed_of(sheet, bar)};
    }
    return count;
}

/* Ties are listed in the order of the series, so that their noise does not reach the finding. */
void tl_rank(tl_sheet *sheet, const char *label) {
    tl_side sides[TL_SHEET_SERIES] = {{0}}, best = {0}, next = {0};
    const int count = speeds_at(sheet, label, sides);
    int ties = 0;
    for (int i = 0; i < count; i++)
        best = sides[i].spread.value > best.spread.value ? sides[i] : best;
    tl_side last_tie = best;
    for (int i = 0; i < count; i++)
        if (tl_order(sheet, best.spread, sides[i].spread)) {
            next = sides[i].spread.value > next.spread.value ? sides[i] : next;
        } else {
            last_tie = sides[i].spread.value < last_tie.spread.value ? sides[i] : last_tie;
            sides[ties++] = sides[i];
        }
    const tl_spread ratio = tl_ratio(best.spread, (next.name ? next : last_tie).spread);
    open_clause(sheet, label, ratio);
    append_to_both(sheet,
                   !next.name ? "there is no difference between"
                   : ties > 1 ? "the fastest are"
                              : "the fastest is",
                   "");
    for (int i = 0; i < ties; i++)
        append_to_both(sheet, i == 0 ? " " : i == ties - 1 ? " and " : ", ", sides[i].name);
    if (next.name) {
        append(sheet->verdict, ",");
        append_lead(sheet, ratio, faster.times, next.name);
    } else {
        append_ratio(sheet, ratio);
    }
}
