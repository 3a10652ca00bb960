/* Choosing the finest bins, and halving from there. */
#include "job/ct/calibrate/view_levels.h"
#include "core/sizes.h"
#include "job/ct/calibrate/view_match.h"

enum { COARSEST_COLUMNS = 24, LEAST_FINEST_COLUMNS = 64, FINEST_COLUMNS = 512 };
enum { FEWEST_ROWS = 12 };
/* Copies of the finest views that are held at once, with the volume and the plans. */
static const double COPIES = 7, MOST_SAMPLES = 1.1e8, MOST_UPDATES = 3e10;

/* Finer views than their number can support would mostly be matched with themselves. */
static pixel_bins finest_bins(const scan *input) {
    const double views = (double)input->views.count;
    for (int64_t bin = 1;; bin++) {
        const pixel_bins bins = {bin, tl_max(tl_min(bin, input->rows / FEWEST_ROWS), 1)};
        const int64_t columns = input->columns / bin, rows = input->rows / bins.rows;
        const double samples = views * (double)(rows * columns);
        if (columns < LEAST_FINEST_COLUMNS ||
            (columns <= FINEST_COLUMNS && (double)columns <= views && samples <= MOST_SAMPLES &&
             samples * (double)columns <= MOST_UPDATES))
            return bins;
    }
}

tl_status read_view_levels(const scan *input, bool is_offset, int64_t spare_bytes, const job *work,
                           view_levels *levels, tl_error *error) {
    small_views *last = levels->at;
    const pixel_bins bins = finest_bins(input);
    const int64_t samples =
        input->views.count * (input->rows / bins.rows) * (input->columns / bins.columns);
    const double lacking = 4 * COPIES * (double)samples - (double)spare_bytes;
    if (lacking > 0)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "--align takes %.0f MiB more than --memory allows; raise it, or use --bin",
                       ceil(lacking / TL_MIB));
    TL_TRY(read_small_views(input, io_span(0, input->views.count), bins, spare_bytes - 4 * samples,
                            work, last, error));
    levels->has_air = take_out_air(last, is_offset);
    for (levels->count = 1; levels->count < MOST_LEVELS && last->columns >= 2 * COARSEST_COLUMNS;
         levels->count++, last++)
        TL_TRY(shrink_views(last, (pixel_bins){2, last->rows >= 2 * FEWEST_ROWS ? 2 : 1}, last + 1,
                            error));
    return TL_OK;
}
