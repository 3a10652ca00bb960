/* Checking the flags of the corrections against each other, and filling in their defaults. */
#include "job/ct/plan/corrections.h"
#include "core/sizes.h"
#include "job/options/flag_use.h"

static tl_status expect_switches(const settings *set, tl_error *error) {
    if (!set->zingers && !isnan(set->zinger_threshold))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--zinger-threshold needs --zingers");
    if (!set->metal && !isnan(set->metal_threshold))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--metal-threshold needs --metal");
    if (!set->rings && (set->ring_width.count || !isnan(set->ring_snr)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s needs --rings",
                       set->ring_width.count ? "--ring-width" : "--ring-snr");
    return TL_OK;
}

/* The widths count binned columns, as the stripes do; the defaults keep their reach. They also
 * shrink on a narrow detector, because a filter that spans most of it flattens the object. */
static double default_width(int64_t width, int64_t bin, int64_t columns) {
    const int64_t narrow_columns = 128;
    return (double)tl_max(tl_min(width / bin, width * columns / narrow_columns) | 1, 3);
}

static tl_status choose_rings(int64_t bin, int64_t columns, settings *set,
                              tl_correction_options *options, tl_error *error) {
    double *widths = set->ring_width.values;
    if (set->ring_width.count < 1)
        widths[0] = default_width(TL_DEFAULT_RING_WIDTH, bin, columns);
    if (set->ring_width.count < 2)
        widths[1] = fmax(widths[0], default_width(TL_DEFAULT_LARGE_RING_WIDTH, bin, columns));
    set->ring_width.count = 2;
    for (int i = 0; i < 2; i++)
        if (widths[i] < 3 || widths[i] > TL_MAX_RING_WIDTH || fmod(widths[i], 2) != 1)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "--ring-width takes odd numbers from 3 to %d, not %.0f",
                           TL_MAX_RING_WIDTH, widths[i]);
    DEFAULT_TO(set, ring_snr, TL_DEFAULT_RING_SNR);
    options->rings = 1;
    options->ring_width = (int)widths[0];
    options->large_ring_width = (int)widths[1];
    options->ring_snr = set->ring_snr;
    return TL_OK;
}

static tl_status choose_paganin(const setup *made, job *work, tl_correction_options *options,
                                tl_error *error) {
    settings *set = &work->settings;
    const tl_ct_geometry *geometry = &made->geometry;
    const double behind_mm = geometry->source_detector_mm - geometry->source_axis_mm;
    if (geometry->beam != TL_BEAM_PARALLEL && behind_mm > 0)
        DEFAULT_TO(set, distance, behind_mm);
    const char *missing = first_used((flag_use[]){
        {"the pixel size: --pixel MM", !made->has_pitch},
        {"the beam's energy: --energy KEV", isnan(set->energy)},
        {"the distance from the object to the detector: --distance MM", isnan(set->distance)},
        {NULL, false}});
    if (missing)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--paganin needs %s", missing);
    options->delta_beta = set->paganin;
    options->energy_kev = set->energy;
    options->distance_mm = set->distance;
    return TL_OK;
}

tl_status choose_corrections(const scan *input, const setup *made, job *work,
                             tl_correction_options *options, bool *are_needed, tl_error *error) {
    settings *set = &work->settings;
    *options = tl_correction_options_default();
    *are_needed =
        set->zingers || set->rings || set->metal || !isnan(set->paganin) || input->series.count > 1;
    if (input->series.count > 1) {
        options->flat_series = input->series.count;
        options->flat_positions = input->series.positions;
    }
    TL_TRY(expect_switches(set, error));
    if (set->zingers) {
        DEFAULT_TO(set, zinger_threshold, TL_DEFAULT_ZINGER_THRESHOLD);
        options->zingers = 1;
        options->zinger_threshold = set->zinger_threshold;
    }
    if (set->rings)
        TL_TRY(choose_rings(made->bin_columns * tl_max(work->request->source.binned_columns, 1),
                            made->geometry.columns, set, options, error));
    return isnan(set->paganin) ? TL_OK : choose_paganin(made, work, options, error);
}
