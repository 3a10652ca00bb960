/* The library bridges a gap by weighting the views beside it, whose streaks then stand out.
 * Repeating those views across the gap spreads the streaks, which halves the error where many gaps
 * hide lines from both sides. */
#include "job/ct/geometry/gates.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "job/ct/geometry/transforms.h"
#include "job/ct/reading/mending.h"
#include <inttypes.h>

enum { FEWEST_GATES = 3, OPEN_STEPS = 4, MOST_REPEATS = 2 /* for each measured view */ };
static const double WIDEST_GATE_DEG = 20;
/* Opposite rays fill the gaps better, unless this share of them hides some lines from both sides.
 */
static const double LEAST_MISSING = 0.25;

/* From a view to the next, which after the last is the first. Negative if the angles turn back. */
static double gap_after(const tl_ct_geometry *geometry, int64_t view) {
    const double *angles = geometry->angles_rad, span = angles[geometry->views - 1] - angles[0];
    return view + 1 < geometry->views ? (angles[view + 1] - angles[view]) * copysign(1, span)
                                      : fmax(2 * M_PI - fabs(span), 0);
}

/* It is 0 unless the views are in order. */
static tl_status find_usual_step(const tl_ct_geometry *geometry, double *step_rad,
                                 tl_error *error) {
    double *gaps;
    TL_TRY(TL_NEW(gaps, geometry->views, "the views", error));
    for (int64_t view = 0; view < geometry->views; view++)
        gaps[view] = gap_after(geometry, view);
    qsort(gaps, (size_t)geometry->views, sizeof *gaps, tl_order_doubles);
    *step_rad = gaps[0] < 0 ? 0 : gaps[geometry->views / 2];
    free(gaps);
    return TL_OK;
}

static int64_t repeats_in(double gap_rad, double step_rad) {
    const bool is_gate = gap_rad > OPEN_STEPS * step_rad && gap_rad * DEGREES <= WIDEST_GATE_DEG;
    return is_gate ? llround(fmin(gap_rad / step_rad, TL_CT_MAX_VIEWS)) - 1 : 0;
}

/* Gives each view of the filled scan its angle, and the measured view that it shows. */
static void list_views(const tl_ct_geometry *geometry, double step_rad, int64_t *shown,
                       double *angles_rad) {
    const double *measured = geometry->angles_rad;
    const double sense = copysign(1, measured[geometry->views - 1] - measured[0]);
    for (int64_t view = 0; view < geometry->views; view++) {
        const double gap = gap_after(geometry, view);
        const int64_t parts = repeats_in(gap, step_rad) + 1;
        for (int64_t part = 0; part < parts; part++) {
            *shown++ = (view + (2 * part > parts)) % geometry->views;
            *angles_rad++ = measured[view] + sense * gap * (double)part / (double)parts;
        }
    }
}

static tl_status add_views(scan *input, setup *made, double step_rad, int64_t count,
                           tl_error *error) {
    io_trajectory *trajectory = &made->used.trajectory;
    tl_status status;
    int64_t *shown = NULL;
    double *angles_rad = NULL;
    TL_STEP(TL_NEW(shown, count, "the views", error));
    TL_STEP(TL_NEW(angles_rad, count, "the views", error));
    list_views(&made->geometry, step_rad, shown, angles_rad);
    TL_STEP(scan_repeat_views(input, shown, count, error));
    free(trajectory->angles_rad);
    made->geometry.angles_rad = trajectory->angles_rad = angles_rad;
    made->geometry.views = trajectory->angle_count = made->kept_count = count;
    made->kept_views = input->kept.views;
    angles_rad = NULL;
done:
    free(shown);
    free(angles_rad);
    return status;
}

/* A repeated zinger would pass for the object, and drifting flats know only the measured views. */
tl_status fill_gates(scan *input, setup *made, const job *work, tl_error *error) {
    const tl_ct_geometry *geometry = &made->geometry;
    if (tl_views_differ(geometry) || setup_kind(made) != LIMITED_ANGLE || work->settings.zingers ||
        input->series.count > 1)
        return TL_OK;
    double step_rad;
    int64_t gates = 0, added = 0;
    TL_TRY(find_usual_step(geometry, &step_rad, error));
    for (int64_t view = 0; view < geometry->views && step_rad > 0; view++) {
        const int64_t repeats = repeats_in(gap_after(geometry, view), step_rad);
        gates += repeats > 0;
        added += repeats;
    }
    if (gates < FEWEST_GATES || added > MOST_REPEATS * geometry->views ||
        geometry->views + added > TL_CT_MAX_VIEWS ||
        made->coverage.missing_rad < LEAST_MISSING * (double)added * step_rad)
        return TL_OK;
    job_note(
        work,
        "%" PRId64
        " gaps in the angles are filled with the views beside them; --method sart may be sharper",
        gates);
    return add_views(input, made, step_rad, geometry->views + added, error);
}
