/* Laying a montage out, and drawing its panels and their labels. */
#include "report/montage.h"
#include "core/sizes.h"
#include <ctype.h>
#include <math.h>

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5, GAP = 4 };

enum { WINDOW_SAMPLES = 1 << 18 };

montage montage_lay_out(int64_t panels, int64_t across, int64_t size, int64_t lines,
                        int64_t letters) {
    montage page = {panels, across ? across : (int64_t)ceil(sqrt((double)panels)), size, lines,
                    .dot = tl_max(2, size / 100)};
    page.cell_width = tl_max(size, letters * (GLYPH_WIDTH + 1) * page.dot) + GAP;
    page.cell_height = lines + (GLYPH_HEIGHT + 2) * page.dot + GAP;
    page.width = page.across * page.cell_width + GAP;
    page.height = tl_ceil_div(panels, page.across) * page.cell_height + GAP;
    return page;
}

static int64_t height_of(const montage_panel *panel) {
    return panel->stretch > 0 ? tl_max(llround((double)panel->rows * panel->stretch), 1)
                              : panel->rows;
}

tl_status montage_open(montage *page, const montage_panel *panels, int64_t count, int64_t across,
                       tl_error *error) {
    int64_t size = 0, lines = 0, letters = 0;
    for (const montage_panel *panel = panels; panel < panels + count; panel++) {
        size = tl_max(size, panel->columns);
        lines = tl_max(lines, height_of(panel));
        letters = tl_max(letters, (int64_t)strlen(panel->label) + 1);
    }
    *page = montage_lay_out(count, across, size, lines, letters);
    return TL_NEW(page->picture, page->width * page->height, "the montage", error);
}

tl_status montage_choose_window(montage *page, const montage_panel *panels, int64_t count,
                                const io_output_spec *spec, tl_error *error) {
    int64_t pixels = 0, kept = 0;
    for (int64_t i = 0; i < count; i++)
        pixels += panels[i].rows * panels[i].columns;
    const int64_t step = tl_ceil_div(pixels, WINDOW_SAMPLES) | 1;
    float *samples, lowest = INFINITY, highest = -INFINITY;
    TL_TRY(TL_NEW(samples, WINDOW_SAMPLES + count, "the montage", error));
    for (const montage_panel *panel = panels; panel < panels + count; panel++)
        for (int64_t i = 0; i < panel->rows * panel->columns; i += step)
            if (io_is_shown(spec, panel->values[i])) {
                lowest = fminf(lowest, panel->values[i]);
                highest = fmaxf(highest, panel->values[i]);
                samples[kept++] = panel->values[i];
            }
    io_picture_window(spec, samples, tl_max(kept, 1), page->window);
    if (page->window[0] == page->window[1] && kept)
        page->window[0] = lowest, page->window[1] = highest;
    free(samples);
    return TL_OK;
}

/* An octal digit is a line of a glyph, from the top. */
static int glyph(char letter) {
    static const char known[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ.,:=+-";
    static const int shapes[] = {
        075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717, 025755,
        065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655, 044447,
        057755, 065555, 025552, 065644, 025563, 065655, 034216, 072222, 055557, 055552, 055775,
        055255, 055222, 071247, 000002, 000024, 002020, 007070, 002720, 000700};
    const char *place = strchr(known, toupper((unsigned char)letter));
    return place ? shapes[place - known] : 0;
}

static void draw_label(const montage *page, unsigned char *corner, const montage_panel *panel) {
    const int64_t length = (int64_t)strlen(panel->label);
    for (int64_t y = 0; y < (GLYPH_HEIGHT + 2) * page->dot; y++)
        for (int64_t x = 0; x < page->cell_width - GAP; x++) {
            const int64_t line = y / page->dot - 1, dot = x / page->dot;
            const int64_t letter = dot / (GLYPH_WIDTH + 1), part = dot % (GLYPH_WIDTH + 1) - 1;
            const bool is_ink = line >= 0 && line < GLYPH_HEIGHT && part >= 0 && letter < length &&
                                glyph(panel->label[letter]) >> (14 - GLYPH_WIDTH * line - part) & 1;
            corner[y * page->width + x] = is_ink != panel->is_marked ? 255 : 0;
        }
}

void montage_draw(const montage *page, int64_t place, const montage_panel *panel) {
    unsigned char *corner = page->picture +
                            (GAP + place / page->across * page->cell_height) * page->width + GAP +
                            place % page->across * page->cell_width;
    draw_label(page, corner, panel);
    corner += (GLYPH_HEIGHT + 2) * page->dot * page->width;
    const int64_t size = panel->columns, height = height_of(panel);
    const float black = (float)page->window[0], span = (float)(page->window[1] - black);
    for (int64_t line = 0; line < height; line++, corner += page->width) {
        const float *row = panel->values + (2 * line + 1) * panel->rows / (2 * height) * size;
#pragma omp simd
        for (int64_t i = 0; i < size; i++) {
            const float gray = 256 * (row[i] - black) / span, lit = gray > 0 ? gray : 0;
            corner[i] = (unsigned char)(lit < 255 ? lit : 255);
        }
    }
}

tl_status montage_write(const montage *page, const char *path, const io_output_spec *spec,
                        io_output **output, tl_error *error) {
    const io_output_spec own = {TL_U8,
                                2,
                                1,
                                page->height,
                                page->width,
                                .metadata = spec->metadata,
                                .replace = spec->replace,
                                .threads = spec->threads,
                                .temporary = spec->temporary};
    TL_TRY(io_create(path, &own, output, error));
    return io_write(*output, page->picture, 1, error);
}
