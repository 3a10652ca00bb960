/* Filling in a result's plot and table, and looking things up in them. */
#include "probe/sheet.h"
#include "core/sizes.h"
#include <ctype.h>
#include <math.h>

void tl_sheet_start(tl_sheet *sheet, tl_probe_result heading, double noise) {
    memset(sheet, 0, sizeof *sheet);
    sheet->noise = noise;
    sheet->result = heading;
    sheet->result.series = sheet->series;
    sheet->result.facts = sheet->facts;
    sheet->result.verdict = sheet->verdict;
    sheet->result.finding = sheet->finding;
}

const tl_probe_series *tl_series(const tl_sheet *sheet, const char *name) {
    for (int i = 0; i < sheet->result.series_count; i++)
        if (strcmp(sheet->series[i].name, name) == 0)
            return &sheet->series[i];
    return NULL;
}

void tl_plot(tl_sheet *sheet, const char *series, const char *label, double x, tl_spread spread) {
    const tl_probe_series *known = tl_series(sheet, series);
    const int index = known ? (int)(known - sheet->series) : sheet->result.series_count;
    if (index == TL_SHEET_SERIES || sheet->series[index].point_count == TL_SHEET_POINTS) {
        sheet->overflowed = true;
        return;
    }
    if (!known)
        sheet->series[sheet->result.series_count++] =
            (tl_probe_series){series, sheet->points[index], 0};
    sheet->points[index][sheet->series[index].point_count++] =
        (tl_probe_point){label, x, spread.value, spread.low, spread.high};
}

static void add_fact(tl_sheet *sheet, tl_probe_fact fact) {
    if (sheet->result.fact_count == TL_SHEET_FACTS)
        sheet->overflowed = true;
    else
        sheet->facts[sheet->result.fact_count++] = fact;
}

void tl_fact(tl_sheet *sheet, const char *subject, const char *name, double value) {
    add_fact(sheet, (tl_probe_fact){subject, name, NULL, value});
}

void tl_note(tl_sheet *sheet, const char *subject, const char *name, const char *text) {
    add_fact(sheet, (tl_probe_fact){subject, name, text, 0});
}

static tl_spread look_up(const tl_sheet *sheet, const char *name, const char *label, double x) {
    const tl_probe_series *series = tl_series(sheet, name);
    for (int i = 0; series && i < series->point_count; i++) {
        const tl_probe_point *point = &series->points[i];
        if (label ? strcmp(point->label, label) == 0 : point->x == x)
            return (tl_spread){point->value, point->low, point->high};
    }
    return (tl_spread){0};
}

tl_spread tl_bar(const tl_sheet *sheet, const char *series, const char *label) {
    return look_up(sheet, series, label, 0);
}

tl_spread tl_line_at(const tl_sheet *sheet, const char *series, double x) {
    return look_up(sheet, series, NULL, x);
}

static bool is_finite(const tl_probe_result *result) {
    double sum = result->ratio + result->ratio_low + result->ratio_high;
    for (int i = 0; i < result->series_count; i++)
        for (int k = 0; k < result->series[i].point_count; k++) {
            const tl_probe_point *point = &result->series[i].points[k];
            sum += point->value + point->low + point->high;
        }
    for (int i = 0; i < result->fact_count; i++)
        sum += result->facts[i].value;
    return isfinite(sum);
}

static void end_sentence(char *text) {
    const size_t length = strlen(text);
    text[0] = (char)toupper((unsigned char)text[0]);
    snprintf(text + length, TL_SHEET_TEXT - length, ".");
}

tl_status tl_sheet_finish(tl_sheet *sheet, tl_error *error) {
    if (sheet->overflowed)
        return TL_FAIL(error, TL_ERROR_MEMORY, "the probe's %s has more results than fit",
                       sheet->result.id);
    if (!is_finite(&sheet->result))
        return TL_FAIL(error, TL_ERROR_DEVICE,
                       "the device's clock gave the probe's %s a time of 0; try again",
                       sheet->result.id);
    end_sentence(sheet->verdict);
    end_sentence(sheet->finding);
    return TL_OK;
}
