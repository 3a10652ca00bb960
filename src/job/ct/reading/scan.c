/* Working out what a scan's source holds: its layout, its views, its flats and darks. */
#include "job/ct/reading/scan.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "job/ct/estimate/conventions.h"
#include "job/ct/reading/scaled.h"
#include "job/source/source.h"
#include "job/transfer.h"
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

tl_status scan_open(scan *input, job *work, bool only_looks, tl_error *error) {
    io_hints hints;
    input->path = request_input(work->request);
    TL_TRY(source_scan_hints(&work->settings, &hints, error));
    hints.takes_entries = work->request->command & (CT | PLAIN_ARRAY);
    hints.takes_complex = hints.takes_no_data = only_looks;
    TL_TRY(source_open(work, &hints, &input->file, error));
    return check_conventions(input->file, work, error);
}

/* A raw field is stored like the scan, with as many frames as fill the file. */
static tl_status open_field_file(const scan *input, const job *work, const char *path, bool is_flat,
                                 io_file **file, tl_error *error) {
    const settings *set = &work->settings;
    struct stat facts;
    TL_TRY(source_open_array(work, path, file, error));
    const io_hints wanted = {.wants_flats = is_flat, .wants_darks = !is_flat};
    const tl_status status = *file ? TL_OK : io_open(path, &wanted, file, error);
    if (status == TL_OK || !set->shape.count || stat(path, &facts) != 0)
        return status;
    const int64_t frame_bytes =
        input->rows * input->columns * (int64_t)tl_type_size((tl_type)set->type);
    const io_hints hints = {.ndim = 3,
                            .shape = {tl_max((facts.st_size - set->header) / frame_bytes, 1),
                                      input->rows, input->columns},
                            .type = (tl_type)set->type,
                            .big_endian = set->byte_order == ORDER_BIG,
                            .header_bytes = set->header};
    return io_open(path, &hints, file, error);
}

static tl_status heed_doubt(const io_file *file, io_doubt_kind kind, tl_error *error) {
    return *file->doubts[kind] ? TL_FAIL(error, TL_ERROR_DATA, "%s", file->doubts[kind]) : TL_OK;
}

static tl_status prepare_field(scan *input, const job *work, bool is_flat, tl_error *error) {
    const numbers_or_text *setting = is_flat ? &work->settings.flats : &work->settings.darks;
    scan_field *field = is_flat ? &input->flat : &input->dark;
    stack_chain *frames = &field->frames;
    field->has_level = setting->numbers.count;
    field->level = (float)setting->numbers.values[0];
    if (!setting->text)
        return TL_OK;
    if (setting->text != input->path && !frames->file) {
        TL_TRY(open_field_file(input, work, setting->text, is_flat, &frames->file, error));
        if (input->file->is_flipped)
            TL_TRY(io_flip_rows(frames->file, error));
    }
    const io_file *file = frames->file ? frames->file : input->file;
    job_add_remarks(work, file->notes, NULL);
    TL_TRY(heed_doubt(file, is_flat ? IO_DOUBT_FLATS : IO_DOUBT_DARKS, error));
    io_stack *stack = is_flat ? file->flats : file->darks;
    stack = frames->stack = frames->stored = stack ? stack : file->data;
    if (stack->columns == input->columns &&
        (stack->rows == input->rows || (input->rows == 1 && stack->frames == 1)))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "the %s in %.700s are %" PRId64 " x %" PRId64
                   ", but the projections are %" PRId64 " x %" PRId64 " (rows x columns)",
                   is_flat ? "flats" : "darks", setting->text, stack->rows, stack->columns,
                   input->rows, input->columns);
}

static tl_status match_exposure(scan *input, tl_error *error) {
    stack_chain *flats = &input->flat.frames;
    const double exposure = (flats->file ? flats->file : input->file)->flat_exposure;
    if (!flats->stack || exposure == 0)
        return TL_OK;
    frame_scale *scales;
    if (!flats->exposed)
        TL_TRY(scaled_stack(scan_frames(input, flats), scan_field_frames(input, flats->stack),
                            scan_field_source(input, true), (frame_scale){(float)(1 / exposure), 0},
                            &flats->exposed, &scales, error));
    flats->stack = flats->stored = flats->exposed;
    return TL_OK;
}

static tl_status negate_views(scan *input, settings *set, tl_error *error) {
    stack_chain *views = &input->data;
    frame_scale *scales;
    if (IS_GIVEN(set, values) && set->values != VALUES_ATTENUATION)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--negate applies only to --values attenuation");
    STATE(set, values, VALUES_ATTENUATION);
    if (!views->negated)
        TL_TRY(scaled_stack(scan_frames(input, views), input->file_views, (field_source){0},
                            (frame_scale){-1, 0}, &views->negated, &scales, error));
    views->stack = views->stored = views->negated;
    input->array.data = NULL;
    return TL_OK;
}

static void state_fields(const scan *input, const tl_source *source, settings *set) {
    const io_file *file = input->file;
    const numbers_or_text own = {.text = input->path};
    if (file->flats || file->scan.white_level > 0)
        STATE(set, flats, file->scan.white_level > 0 ? one_number(file->scan.white_level) : own);
    if (file->darks || !isnan(source->dark_level))
        STATE(set, darks, file->darks ? own : one_number(source->dark_level));
    else if (file->dark_level > 0)
        STATE(set, darks, one_number(file->dark_level));
}

tl_status scan_prepare_values(scan *input, job *work, tl_error *error) {
    settings *set = &work->settings;
    const tl_source *source = &work->request->source;
    const io_file *file = input->file;
    const bool is_float = file->data->type == TL_F32 || file->data->type == TL_F64;
    const bool gives_fields = IS_GIVEN(set, flats) || IS_GIVEN(set, darks);
    const bool has_fields = gives_fields || file->flats || file->darks || file->dark_level > 0 ||
                            *file->doubts[IO_DOUBT_FLATS] || file->scan.white_level > 0 ||
                            file->scan.is_from_scanner;
    if ((source->holds_integrals || file->holds_integrals) && !has_fields)
        STATE(set, values, VALUES_ATTENUATION);
    /* A scanner that takes the logarithm has calibrated the air. Its views are screened only if the
     * reader has a doubt, as that takes another pass over the files. */
    if (file->holds_integrals && !has_fields) {
        DEFAULT_TO(set, air_level, 0);
        if (!file->has_sudden_view)
            DEFAULT_TO(set, skip_views, "none");
    }
    if (set->weights) /* the screening would take masked samples for a fault of the beam */
        DEFAULT_TO(set, skip_views, "none");
    DEFAULT_TO(set, values,
               !is_float || has_fields || source->holds_counts ? VALUES_COUNTS
                                                               : VALUES_ATTENUATION);
    if (set->values != VALUES_COUNTS) {
        input->flat.has_level = set->values == VALUES_TRANSMISSION;
        input->flat.level = 1;
        if (file->flats)
            job_note(work, "the file's flats are not used, as its values are not counts");
        return gives_fields ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                                      "--flats and --darks apply only to --values counts")
                            : TL_OK;
    }
    if (!IS_GIVEN(set, flats))
        TL_TRY(heed_doubt(file, IO_DOUBT_FLATS, error));
    if (!IS_GIVEN(set, darks))
        TL_TRY(heed_doubt(file, IO_DOUBT_DARKS, error));
    state_fields(input, source, set);
    input->needs_open_beam =
        !IS_SET(set, flats) || (set->flats.text && strcasecmp(set->flats.text, "auto") == 0);
    input->flat.has_level = false;
    if (!input->needs_open_beam)
        TL_TRY(prepare_field(input, work, true, error));
    TL_TRY(prepare_field(input, work, false, error));
    if (input->flat.has_level && input->flat.level <= input->dark.level)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--flats %g must be above the dark level, %g",
                       input->flat.level, input->dark.level);
    return match_exposure(input, error);
}

static tl_status bin_frames(const scan *input, stack_chain *frames, io_bins bins, tl_error *error) {
    if (frames->stack && !frames->mended)
        TL_TRY(mended_stack(scan_frames(input, frames), &input->findings.mask, &frames->mended,
                            error));
    if (frames->stack && !frames->binned)
        TL_TRY(io_binned_stack(frames->mended, bins, &frames->binned, error));
    frames->stack = frames->binned;
    return TL_OK;
}

static tl_status prepare_bins(scan *input, const number_list *bin, tl_error *error) {
    const int64_t columns = bin->count ? (int64_t)bin->values[0] : 1;
    const int64_t rows = bin->count == 2 ? (int64_t)bin->values[1] : tl_min(columns, input->rows);
    if (columns > input->columns || rows > input->rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--bin %" PRId64 ",%" PRId64 " is more than the detector's %" PRId64
                       " columns and %" PRId64 " rows",
                       columns, rows, input->columns, input->rows);
    input->bin_columns = columns;
    input->bin_rows = rows;
    if (columns * rows == 1)
        return TL_OK;
    /* The columns that are dropped are the last ones after a flip. */
    const io_bins bins = {1, rows, columns, input->flips ? input->columns % columns : 0};
    TL_TRY(bin_frames(input, &input->flat.frames, bins, error));
    TL_TRY(bin_frames(input, &input->dark.frames, bins, error));
    TL_TRY(bin_frames(input, &input->data,
                      input->is_sinograms ? (io_bins){rows, 1, columns, bins.first_column} : bins,
                      error));
    input->columns /= columns;
    input->rows /= rows;
    input->array.data = NULL;
    return TL_OK;
}

static tl_status prepare_hardening(scan *input, settings *set, tl_error *error) {
    const double *stated = input->file->scan.hardening;
    number_list own = {0};
    for (int i = 0; i < TL_COUNT(input->file->scan.hardening); i++)
        if ((own.values[i] = stated[i]) != 0)
            own.count = i + 1;
    if (own.count)
        STATE(set, beam_hardening, own);
    const number_list *terms = &set->beam_hardening;
    for (int power = 1; power < TL_COUNT(input->hardening); power++)
        input->hardening[power] = power <= terms->count ? (float)terms->values[power - 1] : 0;
    if (!IS_GIVEN(set, beam_hardening) || terms->values[0] > 0)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "--beam-hardening starts with the factor of p itself, which must be above 0, as "
                   "in 1,0.1");
}

/* These follow the estimates, which may not hold for the next request. */
static void drop_found_stacks(scan *input) {
    for (int i = 0; i < SCAN_CHAINS; i++)
        io_stack_close(&scan_chain(input, i)->upright);
    io_stack_close(&input->data.shifted);
    io_stack_close(&input->kept.stack);
    free(input->kept.views);
    input->kept = (view_choice){0};
    io_stack_close(&input->data.monitored);
    io_stack_close(&input->data.leveled);
    free(input->beam_changes);
    input->beam_changes = NULL;
    input->upright_rows = 0;
}

static bool spaces_views_evenly(const scan *input, const settings *set) {
    if (set->vectors || (IS_GIVEN(set, angles) && set->angles.text))
        return false;
    return IS_GIVEN(set, angles) || IS_GIVEN(set, angle_step) ||
           !input->file->scan.trajectory.angles_rad;
}

tl_status scan_prepare(scan *input, job *work, tl_error *error) {
    settings *set = &work->settings;
    input->data.stack = input->data.stored = input->file->data;
    input->array = work->request->source.data;
    drop_found_stacks(input);
    TL_TRY(scan_choose_entry(input, set, error));
    const io_stack *data = input->data.stored;
    if (data->ndim < 2)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.900s holds a list of %" PRId64
                       " numbers; a scan has two or three dimensions",
                       input->path, data->columns);
    if (input->file->scan.layout != IO_UNSTATED)
        STATE(set, layout, input->file->scan.layout);
    DEFAULT_TO(set, layout, data->ndim == 2 ? IO_LAYOUT_SINOGRAMS : IO_LAYOUT_PROJECTIONS);
    input->is_sinograms = data->ndim == 2 || set->layout == IO_LAYOUT_SINOGRAMS;
    input->flips = set->flip_columns;
    input->readers = 1;
    input->file_views = input->is_sinograms ? data->rows : data->frames;
    input->rows = input->file_rows = input->is_sinograms ? data->frames : data->rows;
    input->columns = input->file_columns = data->columns;
    if (input->file_views > TL_CT_MAX_VIEWS || input->columns > TL_CT_MAX_COLUMNS)
        return TL_FAIL(
            error, TL_ERROR_DATA,
            "%.800s has %" PRId64 " views of %" PRId64 " columns; the limits are %d and %d",
            input->path, input->file_views, input->columns, TL_CT_MAX_VIEWS, TL_CT_MAX_COLUMNS);
    input->array = array_with_axes(input->array, 3);
    if (input->is_sinograms)
        input->array = array_transposed(input->array);
    const io_growth *growth = &input->file->growth;
    const int64_t described = growth->described_views ? growth->described_views : input->file_views;
    TL_TRY(scan_choose_views(input, described, work, error));
    if (!input->is_sinograms && spaces_views_evenly(input, set))
        TL_TRY(heed_doubt(input->file, IO_DOUBT_ANGLES, error));
    if (!IS_GIVEN(set, lean) && !set->vectors)
        TL_TRY(heed_doubt(input->file, IO_DOUBT_LEAN, error));
    TL_TRY(prepare_hardening(input, set, error));
    if (set->negate)
        TL_TRY(negate_views(input, set, error));
    TL_TRY(scan_prepare_values(input, work, error));
    SETTLE(set, shape, IS_GIVEN(set, shape) ? ORIGIN_GIVEN : ORIGIN_STATED,
           (number_list){
               3, {(double)described, (double)input->file_rows, (double)input->file_columns}});
    return prepare_bins(input, &set->bin, error);
}

void scan_close(scan *input) {
    drop_found_stacks(input);
    for (int i = 0; i < SCAN_CHAINS; i++) {
        stack_chain *chain = scan_chain(input, i);
        io_stack_close(&chain->staged);
        io_stack_close(&chain->binned);
        io_stack_close(&chain->mended);
        io_stack_close(&chain->exposed);
        io_stack_close(&chain->negated);
        io_stack_close(&chain->entry);
        io_close(chain->file);
    }
    mask_free(&input->findings.mask);
    free(input->findings.odd_frames[0]);
    free(input->findings.odd_frames[1]);
    io_close(input->weights);
    io_close(input->file);
    free(input->series.starts);
    free(input->series.positions);
    *input = (scan){0};
}
