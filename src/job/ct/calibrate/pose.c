/* Weighing the pose that the views show against the stated one. */
#include "job/ct/calibrate/pose.h"
#include "core/error.h"
#include "job/checkpoint/choices.h"
#include "job/ct/calibrate/pose_verdict.h"
#include "job/ct/estimate/slanted_axis.h"
#include "job/ct/reading/window.h"

/* The errors by which a part that nobody asked about must be off, to be searched for and to move.
 */
static const double SUSPECT_ERRORS = 2.5, FIRM_ERRORS = 5;
/* A few measured views fix the row only loosely, and most of their mismatch stays in any
 * pose. If it falls by this much, one error and the larger share are enough, or the smaller share.
 */
static const double LARGE_GAIN = 1e-3, LARGE_SHARE = 0.15, SMALL_SHARE = 0.05;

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
                           flag_of_part(part), part == ROW ? "" : " and a flat detector");
    return TL_OK;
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

/* Keeps those of the `parts` that the views firmly contradict. A rough look decides whether the
 * whole search is worth its time. */
static tl_status check_parts(const pose_question *asked, pose_finding *found, unsigned *parts,
                             tl_error *error) {
    const unsigned checked = *parts;
    *parts = 0;
    TL_TRY(glance_at_pose(asked, found, error));
    const bool is_suspect =
        is_improvement(found, false) && parts_off(asked, found, checked, SUSPECT_ERRORS);
    const double gain = found->stated_mismatch - found->mismatch;
    const bool is_hinted =
        gain > fmax(LARGE_GAIN, SMALL_SHARE * found->stated_mismatch) &&
        parts_off(asked, found, part_bit(ROW),
                  gain > LARGE_SHARE * found->stated_mismatch ? 1 : SUSPECT_ERRORS);
    if (!is_suspect && !is_hinted)
        return TL_OK;
    TL_TRY(search_pose(asked, found, error));
    if (is_improvement(found, true))
        *parts = parts_off(asked, found, checked, FIRM_ERRORS);
    return TL_OK;
}

/* Whether the lean is off, and one of the other `parts` with it. */
static bool is_lean_off_too(const pose_question *asked, const pose_finding *found, unsigned parts) {
    bool moves = false;
    for (pose_part part = ROW; part <= TILT; part++)
        moves |= parts & part_bit(part) && verdict_on(asked, found, part) == CONTRADICTED;
    return moves && verdict_on(asked, found, LEAN) == CONTRADICTED;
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
        const double row_error = found->errors.values[ROW];
        asked.parts &= ~part_bit(ROW);
        asked.unknown = 0;
        TL_STEP(search_pose(&asked, found, error));
        found->errors.values[ROW] = row_error;
    }
    if (sought && is_improvement(found, true))
        *parts = sought | parts_off(&asked, found, *parts, FIRM_ERRORS);
    else if (sought)
        *parts = sought;
    if (is_lean_off_too(&asked, found, *parts))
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
    const bool seeks_lean =
        !before.lean.numbers.count && (!before.center.numbers.count || before.lean.text);
    const bool is_lean_open = seeks_lean && !set->lean.numbers.count;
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
    /* With the new row, the opposite rays may no longer show a lean that they showed before. */
    for (bool goes_on = true; goes_on;) {
        *set = before;
        forget_remarks(work, said);
        if (is_row_held)
            warn_of_row(&found, made, work);
        take_parts(&asked, &found, parts & ~(is_row_held * part_bit(ROW)), made, work);
        TL_TRY(setup_take_pose(made, work, error));
        TL_TRY(estimate_axis(input, integrals, showing, made, work, use, held_bytes, error));
        goes_on = seeks_lean && !(parts & part_bit(LEAN)) && !set->lean.numbers.count &&
                  is_lean_off_too(&asked, &found, parts);
        parts |= goes_on * part_bit(LEAN);
    }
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
