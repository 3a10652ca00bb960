/* Leaving out of a scan's description what a file cannot hold, or should not state. */
#include "job/ct/geometry/stored.h"
#include "io/sink.h"

/* The fewest shifts of the focal spot that give all of them by repeating. */
static int64_t shortest_cycle(const io_trajectory *views) {
    const double *shifts = views->spot_shifts_mm;
    for (int64_t cycle = 1; cycle < views->spot_count && cycle <= IO_LONGEST_SPOT_CYCLE; cycle++) {
        int64_t at = TL_CT_SPOT_VALUES * cycle;
        while (at < TL_CT_SPOT_VALUES * views->spot_count &&
               shifts[at] == shifts[at - TL_CT_SPOT_VALUES * cycle])
            at++;
        if (at == TL_CT_SPOT_VALUES * views->spot_count)
            return cycle;
    }
    return views->spot_count;
}

io_scan stored_scan(const setup *made, const job *work, bool holds_scan, bool with_axis) {
    const settings *set = &work->settings;
    const io_trajectory *used = &made->used.trajectory;
    const bool is_told_by_vectors = holds_scan ? used->vectors != NULL : set->vectors != NULL;
    io_scan stored = is_told_by_vectors ? io_scan_unstated() : made->used;
    io_detector *detector = &stored.detector;
    io_trajectory *views = &stored.trajectory;
    views->beam = used->beam;
    if (!made->has_pitch)
        detector->pitch_mm = detector->row_pitch_mm = NAN;
    if (used->beam == TL_BEAM_PARALLEL)
        detector->shape = IO_UNSTATED;
    if (!with_axis && !used->vectors)
        detector->center_column = detector->lean_deg = NAN;
    views->angles_rad = holds_scan ? used->angles_rad : NULL;
    views->angle_count = holds_scan ? used->angle_count : 0;
    views->vectors = holds_scan ? used->vectors : NULL;
    views->vector_views = holds_scan ? used->vector_views : 0;
    views->spot_count = used->vectors ? 0 : shortest_cycle(used);
    if (!views->spot_count)
        views->spot_shifts_mm = NULL;
    if (!holds_scan || used->vectors) {
        views->heights_mm = NULL;
        views->height_count = 0;
    }
    const char *lost = holds_scan                                  ? NULL
                       : set->heights                              ? "heights"
                       : views->spot_count > IO_LONGEST_SPOT_CYCLE ? "spot-shifts"
                                                                   : NULL;
    /* Without its distances, the scan cannot pass for one on a circle. */
    if (lost)
        views->source_axis_mm = views->source_detector_mm = NAN;
    if (!holds_scan && set->angles.numbers.count) {
        views->start_deg = set->angles.numbers.values[0];
        views->stop_deg = set->angles.numbers.values[1];
    }
    if (io_traits_of(set->output).lacks_metadata)
        job_note(work, "a %s file keeps no geometry, so give `tomolith ct` the same flags",
                 strrchr(set->output, '.'));
    else if (set->output && lost)
        job_note(work, "only a .h5 file keeps --%s, so give `tomolith ct` the same geometry flags",
                 lost);
    else if (set->output && !holds_scan && !set->angles.numbers.count)
        job_note(work, "only a .h5 file keeps such views, so give `tomolith ct` the same --%s",
                 set->vectors ? "vectors" : "angles");
    return stored;
}
