/* Sweeping the unknown parts on coarse views, and then refining all on ever finer ones. */
#include "job/ct/calibrate/pose_search.h"
#include "core/sizes.h"

enum { MOST_COLUMNS = 128, COARSEST_ROWS = 32, COARSEST_COLUMNS = 32 };
enum { COARSE_PAIRS = 48, LEVELS = 4, FEWEST_COLUMNS = 8 };
enum { SLANT_REACH_DEG = 76, SLANT_STEP_DEG = 4, SWEEP_PAIRS = 12 };
enum { GLANCE_ROWS = 128, GLANCE_COLUMNS = 24, GLANCE_SHARE = 100 };
enum { FEWEST_GLANCED_VIEWS = 6, MOST_GLANCED_VIEWS = 12 };
static const double REACH_SHARE = 0.4; /* of the detector */
static const double LOOSEST_YAW_DEG = 4;
static const double DRIFT_SHARE = 0.85; /* of the mismatch without one */

typedef struct sample {
    io_scan described;
    double angles_rad[MOST_PAIRED_VIEWS];
    small_views levels[LEVELS]; /* from fine to coarse */
    int count;
} sample;

static tl_status take_sample(const pose_question *asked, int64_t views, int64_t rows,
                             int64_t columns, sample *taken, tl_error *error) {
    const scan *input = asked->input;
    const int64_t step = tl_ceil_div(input->views.count, views);
    const io_range picked = {0, tl_ceil_div(input->views.count, step), step};
    const pixel_bins bins = {tl_ceil_div(input->columns, columns), tl_ceil_div(input->rows, rows)};
    io_trajectory *trajectory = &taken->described.trajectory;
    taken->described = *asked->used;
    trajectory->angles_rad = taken->angles_rad;
    trajectory->angle_count = picked.count;
    trajectory->vectors = NULL;
    trajectory->vector_views = 0;
    for (int64_t i = 0; i < picked.count; i++)
        taken->angles_rad[i] = asked->used->trajectory.angles_rad[i * step];
    taken->count = 1;
    return read_small_views(input, picked, bins,
                            asked->spare_bytes - 4 * picked.count * rows * columns, asked->work,
                            taken->levels, error);
}

static tl_status add_levels(sample *taken, tl_error *error) {
    while (taken->count < LEVELS && taken->levels[taken->count - 1].rows >= 2 * COARSEST_ROWS) {
        const small_views *last = &taken->levels[taken->count - 1];
        const pixel_bins bins = {last->columns >= 2 * COARSEST_COLUMNS ? 2 : 1, 2};
        TL_TRY(shrink_views(last, bins, &taken->levels[taken->count++], error));
    }
    return TL_OK;
}

static tl_status sweep_column(const pose_question *asked, epipolar *state, double bins,
                              pose_finding *found, tl_error *error) {
    return sweep_pose(
        state, COLUMN,
        asked->unknown & part_bit(COLUMN) ? REACH_SHARE * (double)asked->input->columns : 0,
        bins * (double)state->small->bins.columns, found, error);
}

/* A wrong column hides the slant, and a wrong slant the column, so the two are swept together. */
static tl_status sweep_unknown(const pose_question *asked, epipolar *state, pose_finding *found,
                               tl_error *error) {
    if (!(asked->unknown & part_bit(SLANT))) {
        if (asked->unknown & part_bit(ROW))
            TL_TRY(sweep_pose(state, ROW, REACH_SHARE * (double)asked->input->rows,
                              3 * (double)state->small->bins.rows, found, error));
        return sweep_column(asked, state, 1, found, error);
    }
    epipolar few = {state->described, state->small, .most_pairs = SWEEP_PAIRS};
    const pose_finding start = *found;
    for (int slant_deg = -SLANT_REACH_DEG; slant_deg <= SLANT_REACH_DEG;
         slant_deg += SLANT_STEP_DEG) {
        pose_finding trial = start;
        trial.best.values[SLANT] = slant_deg;
        TL_TRY(sweep_column(asked, &few, 1.5, &trial, error));
        if (trial.mismatch < found->mismatch)
            *found = trial;
    }
    return TL_OK;
}

/* A yaw or a sideways drift that the views hardly show would wander far, and take the other parts
 * with it. It is then held, and keeps only its error. */
static tl_status refine_firm_parts(epipolar *state, unsigned parts, pose_finding *found,
                                   tl_error *error) {
    static const pose_part optional[] = {YAW, DRIFT_ACROSS};
    const double loosest[] = {LOOSEST_YAW_DEG, (double)state->small->bins.columns};
    pose_finding loosely = *found;
    unsigned loose = 0;
    TL_TRY(refine_pose(state, parts, &loosely, error));
    for (int i = 0; i < TL_COUNT(optional); i++)
        if (parts & part_bit(optional[i]) && !(loosely.errors.values[optional[i]] < loosest[i]))
            loose |= part_bit(optional[i]);
    if (!loose) {
        *found = loosely;
        return TL_OK;
    }
    TL_TRY(refine_pose(state, parts & ~loose, found, error));
    found->errors.values[YAW] = loosely.errors.values[YAW];
    return TL_OK;
}

static tl_status descend(const pose_question *asked, const sample *taken, unsigned parts,
                         pose_finding *found, tl_error *error) {
    for (int level = taken->count - 1; level >= 0; level--) {
        epipolar state = {&taken->described, &taken->levels[level],
                          .most_pairs = level ? COARSE_PAIRS : MOST_PAIRS};
        if (level == taken->count - 1) {
            TL_TRY(sweep_unknown(asked, &state, found, error));
            TL_TRY(refine_firm_parts(&state, parts, found, error));
        }
        TL_TRY(refine_firm_parts(&state, parts, found, error));
        TL_TRY(job_advance(asked->work, 0, error));
    }
    return TL_OK;
}

/* A drifting source or stage can pass for a wrong row, above all in a short scan. Where a drift
 * explains much, the pose is the one that is found along with it. */
static tl_status allow_for_drift(const sample *taken, unsigned parts, pose_finding *found,
                                 tl_error *error) {
    epipolar state = {&taken->described, taken->levels, .most_pairs = COARSE_PAIRS};
    pose_finding steady = *found, drifting = *found;
    for (pose_part part = DRIFT_DOWN; part <= DRIFT_ACROSS; part++)
        parts |= part_bit(part);
    TL_TRY(judge_pose(&state, &steady, error));
    TL_TRY(refine_firm_parts(&state, parts, &drifting, error));
    if (!(drifting.mismatch < DRIFT_SHARE * steady.mismatch))
        return TL_OK;
    *found = drifting;
    state.most_pairs = MOST_PAIRS;
    return refine_firm_parts(&state, parts, found, error);
}

/* A drift may only make up for a wrong part, so the stated pose is judged with and without it. */
static tl_status judge_stated(const pose_question *asked, const sample *taken, pose_finding *found,
                              tl_error *error) {
    epipolar state = {&taken->described, taken->levels, .most_pairs = MOST_PAIRS};
    pose stated = found->best;
    for (pose_part part = ROW; part <= YAW; part++)
        stated.values[part] = asked->stated.values[part];
    TL_TRY(compare_poses(&state, &stated, found, error));
    if (stated.values[DRIFT_DOWN] == 0)
        return TL_OK;
    const double with_drift = found->stated_mismatch;
    for (pose_part part = DRIFT_DOWN; part <= DRIFT_ACROSS; part++)
        stated.values[part] = 0;
    TL_TRY(compare_poses(&state, &stated, found, error));
    found->stated_mismatch = fmin(found->stated_mismatch, with_drift);
    return TL_OK;
}

/* A tilted detector sees just what an upright one would see of a slightly tapered object. Only the
 * lengths of the rays give it away, by a part in a thousand of the planes' sums. Beam hardening
 * changes those as much, so it is fitted too. */
static tl_status find_tilt(const pose_question *asked, const sample *taken, pose_finding *found,
                           tl_error *error) {
    epipolar state = {&taken->described, taken->levels, MOST_PAIRS, .is_broad = true};
    pose_finding broad = *found;
    TL_TRY(refine_pose(&state, asked->parts | part_bit(HARDENING), &broad, error));
    found->best.values[TILT] = broad.best.values[TILT];
    found->errors.values[TILT] = broad.errors.values[TILT];
    return TL_OK;
}

static tl_status search(const pose_question *asked, sample *taken, pose_finding *found,
                        tl_error *error) {
    const bool is_slanted = asked->stated.values[SLANT] != 0;
    TL_TRY(take_sample(asked, MOST_PAIRED_VIEWS, is_slanted ? MOST_COLUMNS : MOST_SMALL_SIDE,
                       MOST_COLUMNS, taken, error));
    TL_TRY(add_levels(taken, error));
    TL_TRY(descend(asked, taken, asked->parts & ~part_bit(TILT), found, error));
    TL_TRY(allow_for_drift(taken, asked->parts & ~part_bit(TILT), found, error));
    TL_TRY(judge_stated(asked, taken, found, error));
    return asked->parts & part_bit(TILT) ? find_tilt(asked, taken, found, error) : TL_OK;
}

static pose_finding nothing_found(const pose_question *asked) {
    pose_finding found = {asked->stated, .mismatch = 1, .stated_mismatch = 1};
    for (int part = 0; part < POSE_PARTS; part++)
        found.errors.values[part] = INFINITY;
    return found;
}

static bool is_too_small(const scan *input) {
    return input->rows < COARSEST_ROWS / 2 || input->columns < FEWEST_COLUMNS;
}

tl_status search_pose(const pose_question *asked, pose_finding *found, tl_error *error) {
    sample taken = {0};
    *found = nothing_found(asked);
    const tl_status status =
        is_too_small(asked->input) ? TL_OK : search(asked, &taken, found, error);
    for (int level = 0; level < taken.count; level++)
        free(taken.levels[level].values);
    return status;
}

tl_status glance_at_pose(const pose_question *asked, pose_finding *found, tl_error *error) {
    const int64_t views = tl_min(
        tl_max(asked->input->views.count / GLANCE_SHARE, FEWEST_GLANCED_VIEWS), MOST_GLANCED_VIEWS);
    sample taken = {0};
    *found = nothing_found(asked);
    if (is_too_small(asked->input))
        return TL_OK;
    epipolar state = {&taken.described, taken.levels, .most_pairs = 2 * (int)views};
    tl_status status;
    TL_STEP(take_sample(asked, views, GLANCE_ROWS, GLANCE_COLUMNS, &taken, error));
    TL_STEP(refine_pose(&state, part_bit(ROW) | part_bit(LEAN), found, error));
    status = compare_poses(&state, &asked->stated, found, error);
done:
    free(taken.levels->values);
    return status;
}
