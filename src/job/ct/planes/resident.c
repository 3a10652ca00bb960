/* Reading the rows that are missing, in pieces between which the job can be cancelled. */
#include "job/ct/planes/resident.h"
#include "core/sizes.h"
#include "job/ct/reading/decoding.h"
#include "job/ct/reading/window.h"

static const int64_t PIECE_BYTES = 4 * TL_MIB, BYTES_A_READER = 32 * TL_MIB;

tl_status resident_open(resident_scan *resident, const scan *input, const job *work, int64_t bytes,
                        tl_error *error) {
    const tl_context *gpu = job_gpu(work);
    *resident = (resident_scan){work, band_of(input, gpu, 0),
                                .readers = {input->readers, PIECE_BYTES, .gpu = gpu}};
    row_band *band = &resident->band;
    band->keeps_series = input->series.count > 1;
    band->capacity = tl_min(tl_max(bytes / window_row_bytes(*band), 1), input->rows);
    TL_TRY(held_rows_open(&resident->rows, input->rows, band->capacity, error));
    TL_TRY(io_threads_open(&resident->readers, error));
    resident->bytes = band_bytes(band);
    return tl_device_allocate(work->context, resident->bytes, (void **)&band->memory, error);
}

void resident_close(resident_scan *resident) {
    if (resident->band.memory)
        tl_device_free(resident->work->context, resident->band.memory);
    io_threads_close(&resident->readers);
    free(resident->rows.is_held);
    *resident = (resident_scan){0};
}

tl_status resident_expect(const resident_scan *resident, io_range rows, tl_error *error) {
    return held_rows_have(&resident->rows, rows)
               ? TL_OK
               : scan_decode_rows(resident->band.input, &rows, 1, resident->work, error);
}

static tl_status read_rows(void *user, io_range rows, tl_error *error) {
    resident_scan *resident = user;
    TL_TRY(job_advance(resident->work, 0, error));
    resident->band.rows = resident->rows.cover;
    return band_fill_rows(&resident->band, rows, &resident->readers, error);
}

tl_status resident_samples(resident_scan *resident, io_range rows, tl_ct_samples *samples,
                           tl_error *error) {
    const int64_t piece =
        resident->readers.count * BYTES_A_READER / window_row_bytes(resident->band);
    TL_TRY(resident_expect(resident, rows, error));
    TL_TRY(held_rows_need(&resident->rows, rows, tl_max(piece, 1), read_rows, resident, error));
    *samples = band_samples(&resident->band, rows);
    return TL_OK;
}
