/* Weighing the pose that the views show against the stated one. */
#include "job/ct/calibrate/pose.h"
#include "core/error.h"
#include "io/notes.h"
#include "job/checkpoint/choices.h"
#include "job/ct/calibrate/pose_search.h"
#include "job/ct/estimate/slanted_axis.h"
#include "job/ct/geometry/transforms.h"
#include "job/ct/reading/window.h"

static const double MOST_MISMATCH = 0.5, SURE_ERRORS = 3, SUSPECT_ERRORS = 2.5;
static const double LOOSEST = 1;          /* error of a value that is fixed, in pixels or degrees */
static const double UNSEEN_PIXELS = 0.05; /* a movement in the detector's corners */
/* A part that nobody asked about moves only if it is off by so many errors and pixels, and the
 * mismatch falls to this share of what it was, and to below this. */
static const double FIRM_ERRORS = 6, HARMLESS_ROWS = 1.5, HARMLESS_PIXELS = 0.25, FIRM_SHARE = 0.8,
                    FIRM_MISMATCH = 0.15;

static const struct {
    const char *flag, *words, *unit;
} PARTS[] = {{"center", "axis's column", ""},
             {"center-row", "central row", ""},
             {"lean", "axis's lean", " degrees"},
             {"detector-yaw", "detector's yaw", " degrees"},
             {"detector-tilt", "detector's tilt", " degrees"},
             {"laminography", "angle of laminography", " degrees"}};

static unsigned asked_parts(const job *work) {
    const settings *given = &work->request->given;
    return IS_AUTO(given, center_row) * part_bit(ROW) |
           IS_AUTO(given, detector_yaw) * part_bit(YAW) |
           IS_AUTO(given, detector_tilt) * part_bit(TILT) |
           IS_AUTO(given, laminography) * part_bit(SLANT);
}

static bool is_circle(const setup *made, const settings *set) {
    return made->geometry.beam == TL_BEAM_CONE && !set->vectors &&
           !made->used.trajectory.heights_mm && !made->used.trajectory.spot_shifts_mm;
}

tl_status expect_pose_can_be_found(const setup *made, const job *work, tl_error *error) {
    const bool is_curved = made->geometry.detector == TL_DETECTOR_CURVED;
    for (pose_part part = 0; part <= SLANT; part++)
        if (asked_parts(work) & part_bit(part) &&
            (!is_circle(made, &work->settings) || (is_curved && part != ROW)))
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "--%s auto needs a cone beam on a circle%s, with no helix, vectors or "
                           "flying focal spot",
                           PARTS[part].flag, part == ROW ? "" : " and a flat detector");
    return TL_OK;
}

static double bin_of(const setup *made, pose_part part) {
    return part == COLUMN ? (double)made->bin_columns : part == ROW ? (double)made->bin_rows : 1;
}

/* In the source's pixels, as settings count. */
static double setting_of(const setup *made, const pose *some, pose_part part) {
    return unbinned(some->values[part], (int64_t)bin_of(made, part));
}

static pose_question question_of(const scan *input, const setup *made, const job *work,
                                 int64_t held_bytes) {
    const io_detector *detector = &made->used.detector;
    pose_question asked = {input, &made->used, work,
                           job_memory(work) - held_bytes - scan_fixed_bytes(input),
                           .stated = {{detector->center_column, detector->center_row,
                                       detector->lean_deg, detector->yaw_deg, detector->tilt_deg,
                                       made->used.trajectory.laminography_deg}}};
    for (int part = 0; part <= SLANT; part++)
        asked.stated.values[part] =
            isnan(asked.stated.values[part]) ? 0 : asked.stated.values[part];
    return asked;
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

typedef enum verdict { UNDECIDED, CONFIRMED, CONTRADICTED } verdict;

static double distance_of(const pose_question *asked, const pose_finding *found, pose_part part) {
    return fabs(found->best.values[part] - asked->stated.values[part]);
}

/* The same in pixels: for a turn, how far it moves the detector's corners. */
static double pixels_of(const pose_question *asked, const pose_finding *found, pose_part part) {
    const io_detector *detector = &asked->used->detector;
    const double half = 0.5 * (double)detector->columns;
    const double fan = half * detector->pitch_mm / asked->used->trajectory.source_detector_mm;
    return distance_of(asked, found, part) *
           (part <= ROW ? 1 : half / DEGREES * (part == LEAN || part == SLANT ? 1 : fan));
}

static bool fits_far_better(const pose_finding *found) {
    return found->mismatch < FIRM_SHARE * found->stated_mismatch;
}

/* Noise alone makes a shallow dip, so a loose value needs a deep one. */
static verdict verdict_on(const pose_question *asked, const pose_finding *found, pose_part part) {
    const double standard_error = found->errors.values[part];
    const bool is_tight = standard_error < LOOSEST;
    if (!(found->mismatch < MOST_MISMATCH) ||
        !(is_tight || (part != COLUMN && part < TILT && fits_far_better(found))))
        return UNDECIDED;
    if (distance_of(asked, found, part) > SURE_ERRORS * standard_error &&
        pixels_of(asked, found, part) > UNSEEN_PIXELS)
        return CONTRADICTED;
    return is_tight ? CONFIRMED : UNDECIDED;
}

/* A part that agrees with its stated value keeps that, so a calibrated scan stays as it is. */
static void take_parts(const pose_question *asked, const pose_finding *found, unsigned parts,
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

/* Those of the parts that are off by so many errors, and by enough to matter. */
static unsigned parts_off(const pose_question *asked, const pose_finding *found, unsigned parts,
                          double errors) {
    for (pose_part part = 0; part <= SLANT; part++)
        if (!(distance_of(asked, found, part) > errors * found->errors.values[part] &&
              pixels_of(asked, found, part) > (part == ROW ? HARMLESS_ROWS : HARMLESS_PIXELS)))
            parts &= ~part_bit(part);
    return parts;
}

/* Keeps those of the `parts` that the views firmly contradict. A rough look decides whether the
 * whole search is worth its time. */
static tl_status check_parts(const pose_question *asked, pose_finding *found, unsigned *parts,
                             tl_error *error) {
    const unsigned checked = *parts;
    *parts = 0;
    TL_TRY(glance_at_pose(asked, found, error));
    if (found->mismatch > MOST_MISMATCH || !fits_far_better(found) ||
        !parts_off(asked, found, checked, SUSPECT_ERRORS))
        return TL_OK;
    TL_TRY(search_pose(asked, found, error));
    if (found->mismatch < FIRM_MISMATCH && fits_far_better(found))
        *parts = parts_off(asked, found, checked, FIRM_ERRORS);
    return TL_OK;
}

static void warn_of_row(const pose_finding *found, const setup *made, const job *work) {
    job_warn(work,
             "--center-row %g is used, but the views show the central row as %.1f, give or take "
             "%.2g; try --center-row auto",
             work->settings.center_row, setting_of(made, &found->best, ROW),
             bin_of(made, ROW) * found->errors.values[ROW]);
}

/* Starts from the axis that the settings now hold. `parts` are those to take from the finding. */
static tl_status examine(const scan *input, const setup *made, const job *work, int64_t held_bytes,
                         bool is_lean_open, pose_finding *found, unsigned *parts, tl_error *error) {
    const unsigned sought = asked_parts(work), lean = is_lean_open * part_bit(LEAN);
    const unsigned yaw = part_bit(YAW);
    setup trial = *made;
    tl_status status;
    trial.used = io_scan_unstated();
    TL_STEP(setup_take_pose(&trial, work, error));
    pose_question asked = question_of(input, &trial, work, held_bytes);
    asked.parts = sought | part_bit(COLUMN) | part_bit(ROW) | part_bit(LEAN) | yaw;
    if (made->geometry.detector == TL_DETECTOR_CURVED)
        asked.parts &= ~yaw;
    /* An offset detector cuts every line short on one side, which these three would mimic. */
    if (trial.coverage.offset_detector)
        asked.parts &= ~(yaw | part_bit(COLUMN) | part_bit(TILT));
    asked.unknown = part_bit(ROW);
    /* The pixels' gains, which a flat level leaves in, pass for a round object's lean here. So
     * that of the opposite rays stands then, and in a full turn, unless another part is off too. */
    *parts = part_bit(ROW) |
             (scan_beam_is_even(input, &work->settings) && !trial.coverage.full_turn ? lean : 0);
    TL_STEP(sought ? search_pose(&asked, found, error) : check_parts(&asked, found, parts, error));
    if (sought && verdict_on(&asked, found, ROW) == UNDECIDED) {
        asked.parts &= ~part_bit(ROW);
        asked.unknown = 0;
        TL_STEP(search_pose(&asked, found, error));
    }
    if (sought && found->mismatch < FIRM_MISMATCH && fits_far_better(found))
        *parts = sought | parts_off(&asked, found, *parts, FIRM_ERRORS);
    else if (sought)
        *parts = sought;
    if (*parts && verdict_on(&asked, found, LEAN) == CONTRADICTED)
        *parts |= lean;
done:
    io_scan_free(&trial.used);
    return status;
}

tl_status estimate_axis_and_pose(const scan *input, const tl_array *integrals,
                                 const tl_axis_rows *showing, setup *made, job *work,
                                 estimate_use use, int64_t held_bytes, tl_error *error) {
    settings *set = &work->settings;
    const settings before = *set;
    const remark_counts said = remarks_so_far(work);
    const tl_status first =
        estimate_axis(input, integrals, showing, made, work, use, held_bytes, error);
    if (!is_circle(made, set) || (first != TL_OK && first != TL_ERROR_DATA))
        return first;
    const bool is_lean_open =
        !set->lean.numbers.count && (!before.center.numbers.count || before.lean.text);
    pose_finding found;
    unsigned parts;
    tl_error why;
    const tl_status status =
        examine(input, made, work, held_bytes, is_lean_open, &found, &parts, &why);
    if (status != TL_OK)
        return status == TL_ERROR_MEMORY && !asked_parts(work)
                   ? first
                   : TL_FAIL(error, status, "%s", why.message);
    const bool is_row_held = IS_GIVEN(set, center_row) && parts & part_bit(ROW);
    if (is_row_held && !asked_parts(work))
        warn_of_row(&found, made, work);
    if (!parts || (is_row_held && !asked_parts(work)))
        return first;
    const pose_question asked = question_of(input, made, work, held_bytes);
    *set = before;
    forget_remarks(work, said);
    if (is_row_held)
        warn_of_row(&found, made, work);
    take_parts(&asked, &found, parts & ~(is_row_held * part_bit(ROW)), made, work);
    TL_TRY(setup_take_pose(made, work, error));
    TL_TRY(estimate_axis(input, integrals, showing, made, work, use, held_bytes, error));
    if (parts & part_bit(LEAN))
        job_report(work, "{ss}", "lean-origin", "found");
    return TL_OK;
}

bool seeks_laminography(const setup *made, const job *work) {
    const settings *set = &work->settings;
    return is_circle(made, set) &&
           (asked_parts(work) & part_bit(SLANT) ||
            (made->geometry.vectors &&
             (asked_parts(work) || (!is_slightly_slanted(made, set) &&
                                    (set->lean.text || !set->center.numbers.count)))));
}

tl_status estimate_laminography(const scan *input, setup *made, job *work, estimate_use use,
                                int64_t held_bytes, tl_error *error) {
    const settings *set = &work->settings;
    const bool seeks_column = !set->center.numbers.count;
    const bool seeks_lean = !set->lean.numbers.count && (seeks_column || set->lean.text);
    const unsigned sought =
        asked_parts(work) | seeks_column * part_bit(COLUMN) | seeks_lean * part_bit(LEAN);
    pose_question asked = question_of(input, made, work, held_bytes);
    pose_finding found;
    asked.parts = sought | part_bit(COLUMN) | part_bit(LEAN);
    asked.unknown = sought & (part_bit(COLUMN) | part_bit(ROW) | part_bit(SLANT));
    TL_TRY(search_pose(&asked, &found, error));
    if (sought & part_bit(SLANT) && set->origin.laminography == ORIGIN_DEFAULT &&
        use != FOR_LOOKING && verdict_on(&asked, &found, SLANT) == UNDECIDED)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the data does not fix the angle of laminography; give --laminography DEG");
    take_parts(&asked, &found, sought, made, work);
    job_report(work, "{ss}", "center-origin",
               !seeks_column                        ? "given"
               : set->origin.center == ORIGIN_FOUND ? "found"
                                                    : "assumed");
    return setup_take_pose(made, work, error);
}
