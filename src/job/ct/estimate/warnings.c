/* Judging what no estimate can mend: the coverage of a scan, saturation, and a dark middle. */
#include "job/ct/estimate/warnings.h"
#include "ct/geometry/orbit.h"
#include "job/ct/estimate/outline.h"
#include "job/ct/geometry/field.h"
#include <inttypes.h>

static const double LOPSIDED_SHARE = 0.3;  /* of the width, between the axis and the near edge */
static const double LEAST_SATURATED = 0.1; /* of the flats' pixels */
static const double ROD_COLUMNS = 1.5;     /* from the axis to the middle of a rod's shadow */
/* The second is the median fourth difference of line integrals whose noise is 0.002. */
static const float CLIPPED_INTEGRAL = 1e-5F, NOISY_BEND = 0.011F;

static double near_columns(const tl_ct_geometry *geometry) {
    return fmin(geometry->center_column, (double)geometry->columns - 1 - geometry->center_column);
}

/* The fully scanned length is a cautious one, so a slice may lie a row beyond it. */
static void warn_of_helix(const setup *made, const job *work) {
    const tl_ct_geometry *geometry = &made->geometry;
    const tl_ct_grid *grid = &made->grid;
    const index_range *slices = &work->settings.slices;
    const bool has_all = slices->end == UNSET;
    const double top = tl_grid_z_mm(grid, has_all ? 0 : (double)slices->first);
    const double bottom = tl_grid_z_mm(grid, (double)(has_all ? grid->slices : slices->end) - 1);
    const double row_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
    const tl_bounds full = fully_scanned(geometry, &made->coverage);
    if (!(full.low < full.high))
        job_warn(work,
                 "this helix scans no slice from all directions; expect streaks and wrong values");
    else if (top > full.high + row_mm || bottom < full.low - row_mm)
        job_warn(
            work,
            "the slices run from z = %.5g to %.5g mm, and the helix scans only %.5g to %.5g mm "
            "fully, so the others are wrong or empty; see --slice-count and --volume-center",
            bottom, top, full.low, full.high);
}

/* For a circle with a flying focal spot, whose coverage the library does not measure. */
static void warn_of_short_arc(const tl_ct_geometry *geometry, const job *work) {
    tl_bounds degrees = TL_NO_BOUNDS;
    for (int64_t view = 0; view < geometry->views; view++)
        tl_include(&degrees, geometry->angles_rad[view] * DEGREES);
    if (degrees.high - degrees.low < 180)
        job_warn(work, "the views cover only %.1f degrees; expect streaks and wrong values",
                 degrees.high - degrees.low);
}

void warn_of_coverage(const setup *made, const job *work) {
    const tl_ct_coverage *coverage = &made->coverage;
    const double range = coverage->range_rad * DEGREES;
    const scan_kind kind = setup_kind(made);
    job_report(work, "{ss}", "scan-kind", scan_kind_name(kind));
    if (made->geometry.views == 1)
        job_warn(work, "there is only one view, which gives no slices; if each file of the scan "
                       "holds one, name their folder");
    else if (kind == HELIX)
        warn_of_helix(made, work);
    else if (kind == FREE_ORBIT && !made->geometry.vectors)
        warn_of_short_arc(&made->geometry, work);
    else if (kind == LIMITED_ANGLE)
        job_warn(work,
                 "the views cover %.1f degrees, and %.1f degrees are missing for a complete "
                 "reconstruction; expect streaks and wrong values",
                 range, coverage->missing_rad * DEGREES);
    else if (kind == OFFSET_DETECTOR)
        job_note(work,
                 "this is a full turn with an offset detector, whose field is %" PRId64
                 " columns wide",
                 coverage->field_columns * made->bin_columns);
    else if (kind == SHORT_SCAN)
        job_note(work, "this is a short scan of %.1f degrees, with Parker weights", range);
    const double near = near_columns(&made->geometry);
    if (coverage->offset_detector && near < 2)
        job_note(work,
                 "only %.1f columns lie between the axis and the edge, which may leave a ring "
                 "round the axis",
                 near);
}

static bool has_unbridged_gap(const tl_ct_geometry *geometry) {
    bool is_seen[360] = {false};
    int empty = 0, longest = 0;
    for (int64_t view = 0; view < geometry->views; view++)
        is_seen[(int)(fmod(geometry->angles_rad[view] * DEGREES, 360) + 360) % 360] = true;
    for (int degree = 0; degree < 2 * 360; degree++) {
        empty = is_seen[degree % 360] ? 0 : empty + 1;
        longest = empty > longest ? empty : longest;
    }
    return longest + 1 > TL_WIDEST_BRIDGE_RAD * DEGREES;
}

static tl_status passes_near_edge(const tl_array *sample, const setup *made, const settings *set,
                                  bool *passes, tl_error *error) {
    const tl_ct_geometry *geometry = &made->geometry;
    const int edge = 2 * geometry->center_column > (double)geometry->columns - 1;
    const double border = edge ? (double)geometry->columns - 0.5 : -0.5;
    outline_request asked = {tl_rim_of(geometry, &made->coverage), .air = set->air_level};
    outline found;
    TL_TRY(find_outline(sample, geometry, &asked, &found, error));
    asked = (outline_request){{edge, 1, tl_column_reach_mm(geometry, border)}, .air = found.air};
    TL_TRY(find_outline(sample, geometry, &asked, &found, error));
    *passes = found.covers_edge;
    return TL_OK;
}

tl_status judge_near_edge(const tl_array *sample, const setup *made, const job *work,
                          estimate_use use, tl_error *error) {
    const tl_ct_geometry *geometry = &made->geometry;
    const settings *set = &work->settings;
    const double near = near_columns(geometry);
    bool passes = false;
    if (!geometry->vectors && made->coverage.circular &&
        (made->coverage.offset_detector ? has_unbridged_gap(geometry)
                                        : near < LOPSIDED_SHARE * (double)geometry->columns))
        TL_TRY(passes_near_edge(sample, made, set, &passes, error));
    if (!passes)
        return TL_OK;
    tl_error why;
    tl_describe(
        &why, TL_ERROR_DATA,
        "the axis is %.0f columns from the detector's edge, the object reaches beyond that, "
        "and the views make no full turn",
        near * (double)made->bin_columns);
    if (use == FOR_VOLUME && !IS_GIVEN(set, method))
        return TL_FAIL(
            error, TL_ERROR_DATA,
            "%.500s, so filtered back-projection would be wrong even at the center; give "
            "--method sart, or --method fbp for a rough picture",
            why.message);
    job_warn(work, "%s; %s", why.message,
             IS_SET(set, support) ? "expect streaks outside the circle of that radius"
                                  : "only an iterative --method gives nearly right values");
    return TL_OK;
}

/* Whether some column of the middle row equals its flat in every view, although the others are
 * noisy. A simulation has noise either everywhere or nowhere. */
static bool has_clipped_air(const tl_array *sample) {
    const int64_t step = sample->strides[0];
    const float *row = (const float *)sample->data + sample->shape[1] / 2 * sample->strides[1];
    int64_t clipped = 0, noisy = 0, measured = 0;
    for (const float *pixel = row; pixel < row + sample->shape[2]; pixel++) {
        const int64_t before = measured;
        for (const float *at = pixel + 2 * step; at < pixel + (sample->shape[0] - 2) * step;
             at += step) {
            if (fabsf(*at) < CLIPPED_INTEGRAL)
                continue;
            measured++;
            noisy += fabsf(at[-2 * step] + at[2 * step] - 4 * (at[-step] + at[step]) + 6 * *at) >
                     NOISY_BEND;
        }
        clipped += measured == before;
    }
    return clipped > 0 && 2 * noisy > measured;
}

/* The highest count of a detector, which may be one of 12 bits that are stored in the upper of 16.
 */
static bool is_full_scale(double count) {
    const double scale = exp2(ceil(log2(count)));
    return scale >= 256 && count < scale && scale - count <= fmax(1, scale / 4096) + 0.5;
}

static bool describe_saturation(const scan *input, const tl_array *sample, tl_error *why) {
    const double share = input->findings.saturated;
    if (input->needs_open_beam && is_full_scale(input->flat.level) && has_clipped_air(sample))
        tl_describe(
            why, TL_ERROR_DATA,
            "the air saturates the detector at %.0f counts, so the open beam is unknown and "
            "values would come out too low; give its level with --flats",
            input->flat.level);
    else if (share > LEAST_SATURATED && (share < 1 - LEAST_SATURATED || has_clipped_air(sample)))
        tl_describe(
            why, TL_ERROR_DATA,
            "%.0f%% of the flats' pixels are saturated, so the open beam there is unknown and "
            "values would come out too low; give --flats from a shorter exposure, scaled up to "
            "this one, or --bad-pixels none to use them as they are",
            100 * share);
    else
        return false;
    return true;
}

tl_status judge_flats(const scan *input, const tl_array *sample, const job *work, estimate_use use,
                      tl_error *error) {
    tl_error why;
    if (!describe_saturation(input, sample, &why))
        return TL_OK;
    if (use == FOR_VOLUME)
        return TL_FAIL(error, TL_ERROR_DATA, "%s", why.message);
    job_warn(work, "%s", why.message);
    return TL_OK;
}

/* Only a rod that is centered on the axis stays on the same pixels in every view. */
tl_status judge_dark_middle(const scan *input, const job *work, estimate_use use, tl_error *error) {
    const number_list *center = &work->settings.center.numbers;
    const double stored = input->findings.rod_column;
    const double column = input->flips ? (double)input->file_columns - 1 - stored : stored;
    if (use != FOR_VOLUME || stored == 0 || !center->count ||
        fabs(column - center->values[0]) > ROD_COLUMNS)
        return TL_OK;
    return TL_FAIL(
        error, TL_ERROR_DATA,
        "the columns round the axis are dark in every view, as behind an opaque rod or in "
        "a gap of the detector; list the detector's gaps in --bad-pixels FILE, which is all zeros "
        "if it has none");
}
