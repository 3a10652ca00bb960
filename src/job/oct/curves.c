/* The chain's resampling and dispersion: from tables, polynomials, a calibration or the data. */
#include "job/oct/curves.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "io/records/calibration.h"
#include "job/oct/focusing.h"
#include "job/oct/nearest_terms.h"
#include "job/oct/unpack.h"
#include "job/source/source.h"
#include <inttypes.h>

tl_status job_chain_new(job_chain *made, const recording *input, tl_error *error) {
    const int64_t samples = input->file->samples, channels = input->file->channels;
    *made = (job_chain){.chain = recording_chain(input)};
    TL_TRY(TL_NEW(made->background, (3 + 2 * channels) * samples, "the chain", error));
    made->positions = made->background + channels * samples;
    made->phase_rad = made->positions + samples;
    made->window = made->phase_rad + samples;
    made->own_positions = made->window + samples;
    return TL_OK;
}

tl_oct_chain chain_for(const job_chain *steps, const io_spectra *file, const bscan_buffer *bscans,
                       int64_t place, int channel) {
    tl_oct_chain chain = steps->chain;
    chain.background_spectrum =
        (steps->follows_file ? bscans->backgrounds + place * file->channels * chain.samples
                             : steps->background) +
        channel * chain.samples;
    if (channel && chain.positions && steps->has_own_positions)
        chain.positions = steps->own_positions + channel * chain.samples;
    return chain;
}

static tl_status expect_length(const char *path, int64_t count, int64_t samples, tl_error *error) {
    if (count == samples)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.800s has %" PRId64 " values, but a spectrum has %" PRId64 " samples", path,
                   count, samples);
}

tl_status read_curve(const job *work, const char *path, bool is_phase, int64_t samples,
                     double *curve, tl_error *error) {
    tl_status status;
    double *values = NULL;
    int64_t count;
    TL_STEP(source_read_list(work, path, is_phase ? io_read_phase : io_read_curve, 1, 1, &values,
                             &count, error));
    TL_STEP(expect_length(path, count, samples, error));
    memcpy(curve, values, sizeof *curve * samples);
done:
    free(values);
    return status;
}

/* In t = n / (N - 1). */
static void evaluate(const number_list *terms, int64_t samples, double *curve) {
    for (int64_t n = 0; n < samples; n++) {
        curve[n] = 0;
        for (int power = terms->count - 1; power >= 0; power--)
            curve[n] = curve[n] * (double)n / (double)(samples - 1) + terms->values[power];
    }
}

static tl_status take_calibration(job_chain *made, const job *work, const char *path,
                                  tl_error *error) {
    const int64_t samples = made->chain.samples;
    const tl_array *array = request_array(work->request, path);
    made->chain.phase_rad = made->phase_rad;
    if (array && (array->ndim != 2 || array->shape[0] != 2 || array->place != TL_PLACE_HOST))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s must be [2][sample], on the host", path);
    if (array) {
        const tl_array tables = tl_array_2d(made->positions, TL_F64, 2, samples);
        TL_TRY(expect_length(path, array->shape[1], samples, error));
        return tl_array_copy(&tables, array, error);
    }
    io_calibration stored;
    TL_TRY(io_calibration_read(path, &stored, error));
    const tl_status status = expect_length(path, stored.samples, samples, error);
    if (status == TL_OK) {
        memcpy(made->positions, stored.positions, sizeof(double) * samples);
        memcpy(made->phase_rad, stored.phase_rad, sizeof(double) * samples);
    }
    io_calibration_free(&stored);
    return status;
}

/* `table` is scratch for a table that has to be inverted. */
static tl_status invert(job_chain *made, const job *work, const char *path, bool is_wavelengths,
                        double *table, tl_error *error) {
    const int64_t samples = made->chain.samples;
    tl_error why;
    TL_TRY(read_curve(work, path, false, samples, table, error));
    if (is_wavelengths && !(table[0] >= 100 && table[0] <= 100000))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s starts at %g, which is no wavelength of light in nm", path,
                       table[0]);
    if ((is_wavelengths
             ? tl_oct_positions_from_wavelengths(table, samples, made->positions, &made->bin_mm,
                                                 &why)
             : tl_oct_positions_from_chirp(table, samples, made->positions, &why)) == TL_OK)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA, "%.400s: %.600s", path, why.message);
}

/* A table in other units would be clamped to a corner of the spectrum, and give a blank image. */
static tl_status expect_positions(const job_chain *made, const char *path, tl_error *error) {
    const double last = (double)made->chain.samples - 1, first = made->positions[0],
                 end = made->positions[made->chain.samples - 1];
    if (fabs(fmin(fmax(end, 0), last) - fmin(fmax(first, 0), last)) >= last / 4)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.700s runs from %g to %g, but positions are raw samples from 0 to %.0f; a "
                   "table in nm is for --wavelengths",
                   path, first, end, last);
}

tl_status choose_resampling(job_chain *made, const recording *input, job *work, tl_error *error) {
    settings *set = &work->settings;
    tl_oct_chain *chain = &made->chain;
    const bool is_resampled = input->stage && input->stage->applies_table;
    chain->positions = made->positions;
    if (set->calibration) {
        TL_TRY(take_calibration(made, work, set->calibration, error));
    } else if (set->wavelengths || set->chirp) {
        TL_TRY(invert(made, work, set->wavelengths ? set->wavelengths : set->chirp,
                      set->wavelengths, made->phase_rad, error));
    } else if (set->resample && !is_auto(set->resample) && !is_resampled) {
        if (input->table)
            memcpy(made->positions, input->table, sizeof(double) * (size_t)chain->samples);
        else
            TL_TRY(read_curve(work, set->resample, false, chain->samples, made->positions, error));
        TL_TRY(expect_positions(made, set->resample, error));
    } else if (set->resample_polynomial.count) {
        evaluate(&set->resample_polynomial, chain->samples, made->positions);
        for (int64_t n = 0; n < chain->samples; n++) /* as OCTproZ, whose polynomial this is */
            made->positions[n] = fmin(made->positions[n], (double)chain->samples - 3);
        TL_TRY(expect_positions(made, "--resample-polynomial", error));
    } else if (recording_has_positions(input)) {
        STATE(set, chirp, input->path);
        TL_TRY(recording_positions(input, made->own_positions, error));
        memcpy(made->positions, made->own_positions, sizeof(double) * (size_t)chain->samples);
        made->has_own_positions = true;
    } else {
        chain->positions = NULL;
    }
    for (int i = 0; set->uniform_k && chain->positions && made->has_side_background &&
                    i < input->file->channels;
         i++) {
        double *background = made->background + i * chain->samples;
        TL_TRY(tl_oct_resample(chain, background, background, error));
    }
    if (set->uniform_k || is_resampled)
        chain->positions = NULL;
    else if (!chain->positions && set->clock_channel == UNSET && chain->values != TL_VALUES_RAW)
        job_note(work, "the spectra are taken to be uniform in k; if peaks widen with depth, see "
                       "--wavelengths and `tomolith calibrate`");
    return TL_OK;
}

static tl_status choose_sign(job_chain *made, recording *input, const bscan_buffer *sample,
                             job *work, tl_error *error) {
    const settings *set = &work->settings;
    tl_oct_chain *chain = &made->chain;
    if (set->dispersion_sign == SIGN_AUTO)
        TL_TRY(find_sign(chain, input, sample, work, error));
    if (set->dispersion_sign == SIGN_MINUS) {
        chain->d2_rad *= -1;
        chain->d3_rad *= -1;
        for (int64_t n = 0; n < chain->samples; n++)
            made->phase_rad[n] *= -1;
    }
    return TL_OK;
}

/* A maker's factor says that there is dispersion, but not how much. */
static tl_status follow_factor(const tl_oct_chain *chain, recording *input,
                               const bscan_buffer *sample, job *work, tl_error *error) {
    tl_error why;
    job_note(work,
             "the file states a dispersion factor of %g, in units that its maker does not "
             "publish, so the dispersion is sought in the data; --dispersion 0 leaves it out",
             input->file->dispersion_factor);
    const tl_status status = find_dispersion(chain, input, sample, work, &why);
    if (status == TL_ERROR_DATA)
        job_warn(work, "no dispersion is corrected: %s", why.message);
    return status == TL_OK || status == TL_ERROR_DATA ? TL_OK
                                                      : TL_FAIL(error, status, "%s", why.message);
}

tl_status choose_dispersion(job_chain *made, recording *input, const bscan_buffer *sample,
                            job *work, tl_error *error) {
    settings *set = &work->settings;
    tl_oct_chain *chain = &made->chain;
    const numbers_or_text *given = &set->dispersion;
    if (chain->values == TL_VALUES_RAW)
        return TL_OK;
    if (input->file->dispersion_factor != 0 && !IS_SET(set, dispersion) && !set->calibration &&
        !set->dispersion_polynomial.count)
        TL_TRY(follow_factor(chain, input, sample, work, error));
    if (is_auto(given->text)) {
        chain->phase_rad = NULL;
        TL_TRY(find_dispersion(chain, input, sample, work, error));
    }
    const bool is_calibrated = set->calibration && !given->text && !given->numbers.count &&
                               !set->dispersion_polynomial.count;
    if (given->text)
        TL_TRY(read_curve(work, given->text, true, chain->samples, made->phase_rad, error));
    if (set->dispersion_polynomial.count)
        evaluate(&set->dispersion_polynomial, chain->samples, made->phase_rad);
    chain->phase_rad =
        is_calibrated || given->text || set->dispersion_polynomial.count ? made->phase_rad : NULL;
    chain->d2_rad = given->numbers.values[0];
    chain->d3_rad = given->numbers.values[1];
    if (set->dispersion_sign == UNSET || !(chain->phase_rad || given->numbers.count))
        REFINE(set, dispersion_sign, is_calibrated ? SIGN_AUTO : SIGN_PLUS);
    TL_TRY(choose_sign(made, input, sample, work, error));
    if (chain->phase_rad)
        report_nearest_terms(chain, work);
    return TL_OK;
}
