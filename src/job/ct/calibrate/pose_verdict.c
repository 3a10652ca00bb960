/* The thresholds by which a part of the pose is taken, and the notes that say so. */
#include "job/ct/calibrate/pose_verdict.h"
#include "core/sizes.h"
#include "job/ct/geometry/transforms.h"

static const double MOST_MISMATCH = 0.5, SURE_ERRORS = 3;
static const double LOOSEST = 1; /* error of a value that is fixed, in pixels or degrees */
/* A row with a larger error, in rows of the small views, must fit far better to be taken. */
static const double LOOSEST_ROWS = 0.5;
static const double RUNAWAY_SHARE = 0.05; /* of the rows: an error that no fit makes up for */
static const double UNSEEN_PIXELS = 0.05; /* a movement in the detector's corners */
/* A part that nobody asked about moves only if it is off by so many pixels, and the
 * mismatch falls to this share of what it was, and to below this. */
static const double HARMLESS_ROWS = 1.5, HARMLESS_PIXELS = 0.25, FIRM_SHARE = 0.8,
                    FIRM_MISMATCH = 0.15;

static const struct {
    const char *flag, *words, *unit;
} PARTS[] = {{"center", "axis's column", ""},
             {"center-row", "central row", ""},
             {"lean", "axis's lean", " degrees"},
             {"detector-yaw", "detector's yaw", " degrees"},
             {"detector-tilt", "detector's tilt", " degrees"},
             {"laminography", "angle of laminography", " degrees"}};

const char *flag_of_part(pose_part part) {
    return PARTS[part].flag;
}

static double bin_of(const setup *made, pose_part part) {
    return part == COLUMN ? (double)made->bin_columns : part == ROW ? (double)made->bin_rows : 1;
}

/* In the source's pixels, as settings count. */
static double setting_of(const setup *made, const pose *some, pose_part part) {
    return unbinned(some->values[part], (int64_t)bin_of(made, part));
}

static void settle_part(settings *set, pose_part part, double value) {
    switch (part) {
    case COLUMN: SETTLE(set, center, ORIGIN_FOUND, one_number(value)); break;
    case LEAN: SETTLE(set, lean, ORIGIN_FOUND, one_number(value)); break;
    case ROW: SETTLE(set, center_row, ORIGIN_FOUND, value); break;
    case YAW: SETTLE(set, detector_yaw, ORIGIN_FOUND, value); break;
    case TILT: SETTLE(set, detector_tilt, ORIGIN_FOUND, value); break;
    default: SETTLE(set, laminography, ORIGIN_FOUND, value); break;
    }
}

static double rounded(double value, pose_part part) {
    const double scale = part <= ROW ? 100 : 1000;
    return round(scale * value) / scale;
}

static void report_error(const job *work, pose_part part, double standard_error) {
    char key[32];
    snprintf(key, sizeof key, "%s-error", PARTS[part].flag);
    if (isfinite(standard_error))
        job_report(work, "{sf}", key, io_rounded(standard_error, 2));
}

static double distance_of(const pose_question *asked, const pose_finding *found, pose_part part) {
    return fabs(found->best.values[part] - asked->stated.values[part]);
}

/* The same in pixels: for a turn, how far it moves the detector's corners. */
static double pixels_of(const pose_question *asked, const pose_finding *found, pose_part part) {
    const io_detector *detector = &asked->used->detector;
    const double half = 0.5 * (double)detector->columns;
    const double spread = half * detector->pitch_mm / asked->used->trajectory.source_detector_mm;
    return distance_of(asked, found, part) *
           (part <= ROW ? 1 : half / DEGREES * (part == LEAN || part == SLANT ? 1 : spread));
}

static bool fits_far_better(const pose_finding *found) {
    return found->mismatch < FIRM_SHARE * found->stated_mismatch;
}

/* An object that hardly changes along the axis shows the row only by the lengths of its rays. Any
 * small fault of the values mimics that, and sends the fit far away. */
static bool has_run_away(const pose_question *asked, const pose_finding *found, pose_part part) {
    const double rows = (double)asked->input->rows, row = found->best.values[ROW];
    const double standard_error = found->errors.values[ROW];
    return part == ROW && standard_error >= LOOSEST &&
           (standard_error > RUNAWAY_SHARE * rows || row < 0 || row > rows - 1);
}

/* Noise alone makes a shallow dip, so a loose value needs a deep one. */
verdict verdict_on(const pose_question *asked, const pose_finding *found, pose_part part) {
    const double standard_error = found->errors.values[part];
    const bool is_tight = standard_error < LOOSEST;
    const double small_row = (double)tl_ceil_div(asked->input->rows, MOST_SMALL_SIDE);
    const bool is_usable = (part == ROW ? standard_error < LOOSEST_ROWS * small_row : is_tight) ||
                           (part != COLUMN && part < TILT && fits_far_better(found));
    if (!(found->mismatch < MOST_MISMATCH) || has_run_away(asked, found, part))
        return UNDECIDED;
    if (distance_of(asked, found, part) > SURE_ERRORS * standard_error &&
        pixels_of(asked, found, part) > UNSEEN_PIXELS)
        return is_usable ? CONTRADICTED : UNDECIDED;
    return is_tight ? CONFIRMED : UNDECIDED;
}

void take_parts(const pose_question *asked, const pose_finding *found, unsigned parts,
                const setup *made, job *work) {
    const bool is_placeholder = work->settings.origin.laminography == ORIGIN_DEFAULT;
    for (pose_part part = 0; part <= SLANT; part++) {
        if (!(parts & part_bit(part)))
            continue;
        const verdict judged = verdict_on(asked, found, part);
        const double stated = setting_of(made, &asked->stated, part);
        const double value = rounded(setting_of(made, &found->best, part), part);
        const double standard_error = bin_of(made, part) * found->errors.values[part];
        if (found->mismatch < MOST_MISMATCH)
            report_error(work, part, standard_error);
        if (judged == UNDECIDED) {
            job_note(work, "the data does not fix the %s, so it stays at %g%s; see --%s",
                     PARTS[part].words, stated, PARTS[part].unit, PARTS[part].flag);
            continue;
        }
        settle_part(&work->settings, part,
                    judged == CONTRADICTED || (part == SLANT && is_placeholder) ? value : stated);
        if (part == SLANT && is_placeholder) {
            job_note(work,
                     "the views show the angle of laminography as %g degrees, give or take %.2g",
                     value, standard_error);
            continue;
        }
        job_note(work, "the views show the %s as %g%s, give or take %.2g, %s %g; see --%s",
                 PARTS[part].words, value, PARTS[part].unit, standard_error,
                 judged == CONFIRMED ? "so it stays at" : "which is used in place of", stated,
                 PARTS[part].flag);
    }
}

unsigned parts_off(const pose_question *asked, const pose_finding *found, unsigned parts,
                   double errors) {
    for (pose_part part = 0; part <= SLANT; part++)
        if (has_run_away(asked, found, part) ||
            !(distance_of(asked, found, part) > errors * found->errors.values[part] &&
              pixels_of(asked, found, part) > (part == ROW ? HARMLESS_ROWS : HARMLESS_PIXELS)))
            parts &= ~part_bit(part);
    return parts;
}

void warn_of_row(const pose_finding *found, const setup *made, const job *work) {
    job_warn(work,
             "--center-row %g is used, but the views show the central row as %.1f, give or take "
             "%.2g; try --center-row auto",
             work->settings.center_row, setting_of(made, &found->best, ROW),
             bin_of(made, ROW) * found->errors.values[ROW]);
}

bool is_improvement(const pose_finding *found, bool is_firm) {
    return found->mismatch < (is_firm ? FIRM_MISMATCH : MOST_MISMATCH) && fits_far_better(found);
}
