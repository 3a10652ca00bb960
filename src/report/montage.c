/* Laying a montage out, and drawing its panels and their digits. */
#include "report/montage.h"
#include "core/sizes.h"
#include "io/sink/spec.h"
#include <math.h>
#include <stdbool.h>

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5, GAP = 4 };

enum { WINDOW_SAMPLES = 1 << 16 };

montage montage_lay_out(int64_t panels, int64_t size, int64_t lines) {
    montage page = {panels, (int64_t)ceil(sqrt((double)panels)), size, lines,
                    .dot = tl_max(2, size / 100)};
    page.cell_width = tl_max(size, 8 * (GLYPH_WIDTH + 1) * page.dot) + GAP;
    page.cell_height = lines + (GLYPH_HEIGHT + 2) * page.dot + GAP;
    page.width = page.across * page.cell_width + GAP;
    page.height = tl_ceil_div(panels, page.across) * page.cell_height + GAP;
    return page;
}

tl_status montage_choose_window(montage *page, const float *slice, tl_error *error) {
    const int64_t step = tl_ceil_div(page->size * page->lines, WINDOW_SAMPLES) | 1;
    const int64_t pixels = tl_ceil_div(page->size * page->lines, step);
    float *values;
    TL_TRY(TL_NEW(values, pixels, "the montage", error));
    for (int64_t i = 0; i < pixels; i++)
        values[i] = slice[i * step];
    page->black = io_ranked(values, pixels, pixels / 500);
    page->span = io_ranked(values, pixels, pixels - 1 - pixels / 500) - page->black;
    free(values);
    return TL_OK;
}

/* An octal digit is a line of a glyph, from the top. */
static int glyph(char letter) {
    static const int digits[] = {075557, 026227, 071747, 071717, 055711,
                                 074717, 074757, 071111, 075757, 075717};
    return letter == '.' ? 000002 : letter == '-' ? 000700 : digits[letter - '0'];
}

static void draw_label(const montage *page, unsigned char *corner, double label, bool is_marked) {
    char text[16];
    snprintf(text, sizeof text, "%.2f", label);
    for (int64_t y = 0; y < (GLYPH_HEIGHT + 2) * page->dot; y++)
        for (int64_t x = 0; x < page->cell_width - GAP; x++) {
            const int64_t line = y / page->dot - 1, dot = x / page->dot;
            const int64_t letter = dot / (GLYPH_WIDTH + 1), part = dot % (GLYPH_WIDTH + 1) - 1;
            const bool is_ink = line >= 0 && line < GLYPH_HEIGHT && part >= 0 &&
                                letter < (int64_t)strlen(text) &&
                                glyph(text[letter]) >> (14 - GLYPH_WIDTH * line - part) & 1;
            corner[y * page->width + x] = is_ink != is_marked ? 255 : 0;
        }
}

void montage_draw(const montage *page, int64_t panel, const float *slice, double label) {
    unsigned char *corner = page->picture +
                            (GAP + panel / page->across * page->cell_height) * page->width + GAP +
                            panel % page->across * page->cell_width;
    draw_label(page, corner, label, panel == page->panels / 2);
    corner += (GLYPH_HEIGHT + 2) * page->dot * page->width;
    const int64_t size = page->size;
    const float black = page->black, span = page->span;
    for (int64_t row = 0; row < page->lines; row++, corner += page->width, slice += size)
#pragma omp simd
        for (int64_t i = 0; i < size; i++) {
            const float gray = 256 * (slice[i] - black) / span, lit = gray > 0 ? gray : 0;
            corner[i] = (unsigned char)(lit < 255 ? lit : 255);
        }
}
