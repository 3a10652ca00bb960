/* The calibration's plot: peak width and fall-off against depth, as SVG. */
#include "core/sizes.h"
#include "pipeline/oct/mirrors.h"

enum { WIDTH = 720, PANEL = 220, LEFT = 70, RIGHT = 690, SPACING = 290 };

typedef struct axis {
    double low, high, step;
} axis;

typedef struct series {
    const char *name, *color;
    size_t field;
} series;

static double field_of(const tl_oct_peak *peak, const series *line) {
    return *(const double *)((const char *)peak + line->field);
}

/* Round numbers that enclose the range, in steps of 1, 2 or 5 times a power of ten. */
static axis axis_for(double low, double high) {
    const double rough = fmax(high - low, 1) / 5, power = pow(10, floor(log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    return (axis){step * floor(low / step), step * (floor(high / step) + 1), step};
}

static double place(const axis *scale, double value, double from, double to) {
    return from + (to - from) * (value - scale->low) / (scale->high - scale->low);
}

static void draw_frame(FILE *svg, const axis *x, const axis *y, int top, const char *title) {
    for (int i = 0; i <= lround((y->high - y->low) / y->step); i++) {
        const double value = y->low + i * y->step, at = place(y, value, top + PANEL, top);
        fprintf(svg,
                "<path d='M%d %.1fH%d' stroke='#ddd'/><text x='%d' y='%.1f' "
                "text-anchor='end'>%g</text>\n",
                LEFT, at, RIGHT, LEFT - 8, at + 4, value);
    }
    for (int i = 0; i <= lround((x->high - x->low) / x->step); i++)
        fprintf(svg, "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                place(x, x->low + i * x->step, LEFT, RIGHT), top + PANEL + 18,
                x->low + i * x->step);
    fprintf(svg, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", LEFT, top - 14, title);
}

static void draw_panel(FILE *svg, const tl_oct_peak *peaks, int count, const series *lines,
                       int line_count, int top, const char *title) {
    double low = line_count > 1 ? 0 : INFINITY, high = -INFINITY;
    for (int i = 0; i < count * line_count; i++) {
        low = fmin(low, field_of(&peaks[i % count], &lines[i / count]));
        high = fmax(high, field_of(&peaks[i % count], &lines[i / count]));
    }
    const axis x = axis_for(0, peaks[count - 1].bin), y = axis_for(low, high);
    draw_frame(svg, &x, &y, top, title);
    for (int k = 0; k < line_count; k++) {
        const int legend = RIGHT - 110 * (line_count - k);
        fprintf(svg,
                "<g fill='%s' stroke='%s'><text x='%d' y='%d' stroke='none'>%s</text>\n<polyline "
                "fill='none' points='",
                lines[k].color, lines[k].color, legend, top - 14, lines[k].name);
        for (int pass = 0; pass < 2; pass++) {
            for (int i = 0; i < count; i++) {
                const double across = place(&x, peaks[i].bin, LEFT, RIGHT),
                             down = place(&y, field_of(&peaks[i], &lines[k]), top + PANEL, top);
                if (pass)
                    fprintf(svg, "<circle cx='%.1f' cy='%.1f' r='%d'/>", across, down,
                            k == 2 ? 2 : 4);
                else
                    fprintf(svg, "%.1f,%.1f ", across, down);
            }
            fputs(pass ? "</g>\n" : "'/>\n", svg);
        }
    }
}

static int by_depth(const void *left, const void *right) {
    return tl_order_doubles(&((const tl_oct_peak *)left)->bin, &((const tl_oct_peak *)right)->bin);
}

char *plot_peaks(const tl_oct_peak *peaks, int count) {
    static const series widths[] = {
        {"as recorded", "#d55e00", offsetof(tl_oct_peak, raw_width)},
        {"calibrated", "#0072b2", offsetof(tl_oct_peak, width)},
        {"transform limit", "#000", offsetof(tl_oct_peak, limit_width)}};
    static const series height = {"calibrated", "#0072b2", offsetof(tl_oct_peak, height_db)};
    tl_oct_peak sorted[MOST_TEXTS];
    qsort(memcpy(sorted, peaks, sizeof *peaks * count), (size_t)count, sizeof *peaks, by_depth);
    char *text = NULL;
    size_t length;
    FILE *svg = open_memstream(&text, &length);
    if (!svg)
        return NULL;
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n",
            WIDTH, 2 * SPACING + 20);
    draw_panel(svg, sorted, count, widths, TL_COUNT(widths), 40, "Peak width (FWHM, bins)");
    draw_panel(svg, sorted, count, &height, 1, 40 + SPACING, "Fall-off: peak height (dB)");
    fprintf(svg, "<text x='%d' y='%d' text-anchor='middle'>depth (bins)</text>\n</svg>\n",
            (LEFT + RIGHT) / 2, 2 * SPACING + 10);
    fclose(svg);
    return text;
}
