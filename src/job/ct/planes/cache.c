/* Telling from the settings which of the kept rows still hold, and sharing memory among them. */
#include "job/ct/planes/cache.h"
#include "core/sizes.h"
#include "job/options/value.h"
#include <string.h>

/* The flags that change no sample that is read, and whose traits do not say so. */
static const char *const VOLUME_FLAGS[] = {
    "method",          "support",     "size", "voxel",     "volume-center", "slice-spacing",
    "slice-thickness", "slice-count", "path", "precision", "kernel",        "metal"};

/* Binned views that were turned upright about another column serve while their rows are off by less
 * than this share of a bin. */
static const double MOST_DRIFT = 0.05;

static json_t *reading_key(const scan *input, const settings *set) {
    json_t *values = settings_values(set, CT | FINDING, KEEPS_ESTIMATES | TUNED_BY_EYE);
    for (int i = 0; i < TL_COUNT(VOLUME_FLAGS); i++)
        json_object_del(values, VOLUME_FLAGS[i]);
    json_object_del(values, "signed-integrals");
    json_object_del(values, "slab-iterations");
    return json_pack("[obIif]", values, input->data.shifted != NULL, (json_int_t)input->views.count,
                     (int)input->data.stack->type,
                     input->data.upright ? set->lean.numbers.values[0] : 0);
}

/* The search for stripes spares those that mirror each other about the axis. */
static json_t *correcting_key(const settings *set) {
    static const char *const names[] = {"zingers",   "zinger-threshold", "rings",    "ring-width",
                                        "ring-snr",  "paganin",          "energy",   "distance",
                                        "precision", "beam-hardening",   "air-level"};
    json_t *values = json_array();
    for (int i = 0; i < TL_COUNT(names); i++)
        json_array_append_new(values, option_value(option_named(names[i], CT), set));
    EACH_OPTION (row, CT)
        if (set->rings && row->traits & PLACES_RAYS)
            json_array_append_new(values, option_value(row, set));
    return values;
}

/* Frames are turned upright about the axis, so its column moves their rows by so many. */
static double lift_of(const scan *input, const settings *set) {
    return input->data.upright ? set->center.numbers.values[0] / (double)input->bin_rows *
                                     sin(set->lean.numbers.values[0] / DEGREES)
                               : 0;
}

/* Takes the new key over, and tells whether it differs. */
static bool renew_key(json_t **key, json_t *now) {
    const bool differs = !json_equal(*key, now);
    json_decref(*key);
    *key = now;
    return differs;
}

static void close_rows(plane_cache *cache) {
    for (int i = 0; i < KEPT_BINNINGS; i++)
        binned_close(&cache->binnings[i]);
    resident_close(&cache->resident);
}

static bool has_same_layout(const resident_scan *resident, const scan *input) {
    row_band now = band_of(input, resident->band.gpu, resident->band.capacity);
    now.keeps_series = input->series.count > 1;
    return memcmp(&now.views, &resident->band.views, sizeof now.views) == 0 &&
           now.keeps_series == resident->band.keeps_series && band_bytes(&now) == resident->bytes;
}

/* A quarter of a GPU is left for others, such as the job that makes the whole volume. */
static tl_status open_resident(plane_cache *cache, const scan *input, tl_error *error) {
    const job *work = cache->work;
    close_rows(cache);
    cache->bytes = job_memory(work) - input->staged_bytes;
    if (job_gpu(work)) {
        TL_TRY(tl_device_available(work->context, &cache->bytes, error));
        cache->bytes = cache->bytes / 4 * 3;
    }
    const tl_status status =
        resident_open(&cache->resident, input, work, cache->bytes / 8 * RESIDENT_EIGHTHS, error);
    if (status != TL_OK)
        resident_close(&cache->resident);
    return status;
}

tl_status plane_cache_update(plane_cache *cache, const scan *input, const job *work,
                             tl_error *error) {
    cache->work = work;
    const bool reads_anew = renew_key(&cache->reading, reading_key(input, &work->settings));
    const bool corrects_anew = renew_key(&cache->correcting, correcting_key(&work->settings));
    const double lift = lift_of(input, &work->settings);
    const bool is_moved = lift != cache->lift;
    cache->lift = lift;
    if (!cache->resident.work || !has_same_layout(&cache->resident, input))
        return open_resident(cache, input, error);
    if (reads_anew || is_moved)
        held_rows_forget(&cache->resident.rows);
    for (binned_scan *kept = cache->binnings; kept < cache->binnings + KEPT_BINNINGS; kept++) {
        const int64_t bin = tl_min(kept->bins.rows, kept->bins.columns);
        kept->lifts[0] = fmin(kept->lifts[0], lift);
        kept->lifts[1] = fmax(kept->lifts[1], lift);
        if (kept->work &&
            (reads_anew || corrects_anew ||
             kept->lifts[1] - kept->lifts[0] > (bin > 1) * MOST_DRIFT * (double)bin)) {
            held_rows_forget(&kept->rows);
            kept->lifts[0] = kept->lifts[1] = lift;
        }
    }
    return TL_OK;
}

tl_status plane_cache_binning(plane_cache *cache, detector_bins bins, binned_scan **binned,
                              tl_error *error) {
    binned_scan *list = cache->binnings;
    const scan *input = cache->resident.band.input;
    int place = 0;
    while (place < KEPT_BINNINGS - 1 && memcmp(&list[place].bins, &bins, sizeof bins) != 0)
        place++;
    const binned_scan found = list[place];
    memmove(list + 1, list, (size_t)place * sizeof *list);
    *(*binned = list) = found;
    if (memcmp(&found.bins, &bins, sizeof bins) == 0)
        return TL_OK;
    binned_close(list);
    const int64_t room = cache->bytes / 8 * BINNED_EIGHTHS;
    int64_t used = binned_bytes(input, bins);
    for (int i = 1; i < KEPT_BINNINGS; i++)
        if (list[i].work && (used += list[i].bytes) > room)
            binned_close(&list[i]);
    const tl_status status = binned_open(list, input, cache->work, bins, room, error);
    list->lifts[0] = list->lifts[1] = cache->lift;
    if (status != TL_OK)
        binned_close(list);
    return status;
}

void plane_cache_drop_slices(plane_cache *cache) {
    free(cache->slices);
    free(cache->held_slices.is_held);
    cache->slices = NULL;
    cache->held_slices = (held_rows){0};
}

void plane_cache_free(plane_cache *cache) {
    close_rows(cache);
    for (int i = 0; i < KEPT_PLANS; i++) {
        tl_analytic_destroy(cache->plans[i].plan);
        json_decref(cache->plans[i].key);
    }
    if (cache->pixels)
        tl_device_free(cache->work->context, cache->pixels);
    json_decref(cache->reading);
    json_decref(cache->correcting);
    plane_cache_drop_slices(cache);
    *cache = (plane_cache){0};
}
