/* Least squares on the residuals of the pairs, by MINPACK's Levenberg-Marquardt. */
#include "job/ct/calibrate/pose_fit.h"
#include "core/sizes.h"
#include <cminpack.h>

enum { MOST_TRIALS = 12, FEWEST_PAIRS = 3 };
/* The unknowns count in units that move the views by about a small pixel. */
static const double STEP = 0.05, WIDE_STEP = 0.5;
/* The residual of one unit, which keeps a loose part from drifting. It must stay well below what
 * the views show of a unit, and a tilt changes the broad sums by as little as 1e-4. */
static const double TETHER = 1e-4, BROAD_TETHER = 1e-6;
static const double TILT_UNIT_DEG = 10, HARDENING_UNIT = 0.1;
static const double MOST_TURN_DEG = 44, MOST_SLANT_DEG = 85;
/* Faults that all pairs share do not show in their scatter. This share of what is unexplained is
 * taken to look like a change of the pose. Beam hardening is much like a tilt in the broad sums. */
static const double SHARED_FAULT = 0.03, BROAD_SHARED_FAULT = 0.05;
static const double LEAST_MISMATCH = 1e-4, LEAST_BROAD_MISMATCH = 1e-8;

typedef struct fitting {
    const epipolar *state;
    pose start;
    int count, samples; /* the unknowns, and the residuals without the tethers */
    pose_part parts[POSE_PARTS];
    double units[POSE_PARTS];
    double *slopes; /* the last Jacobian, [unknown][residual] */
    tl_status status;
    tl_error *error;
} fitting;

static double unit_of(const epipolar *state, pose_part part) {
    const double turn_deg = DEGREES * 2 / (double)state->small->rows;
    return part == DRIFT_ACROSS || part == COLUMN ? 2 * (double)state->small->bins.columns
           : part == ROW                          ? 4 * (double)state->small->bins.rows
           : part == HARDENING                    ? HARDENING_UNIT
           : part > SLANT                         ? (double)state->small->bins.rows
           : part == TILT                         ? TILT_UNIT_DEG
           : part == LEAN                         ? turn_deg
                                                  : 2 * turn_deg;
}

static pose pose_at(const fitting *fit, const double *x) {
    pose trial = fit->start;
    for (int i = 0; i < fit->count; i++) {
        const pose_part part = fit->parts[i];
        const double most = part == SLANT                  ? MOST_SLANT_DEG
                            : part >= LEAN && part < SLANT ? MOST_TURN_DEG
                                                           : INFINITY;
        trial.values[part] = fmin(fmax(trial.values[part] + x[i] * fit->units[i], -most), most);
    }
    return trial;
}

static tl_status evaluate(const fitting *fit, const double *x, int moved, double step,
                          double *residuals) {
    double at[POSE_PARTS] = {0};
    for (int i = 0; i < fit->count; i++) {
        at[i] = x[i] + (i == moved) * step;
        residuals[fit->samples + i] = (fit->state->is_broad ? BROAD_TETHER : TETHER) * at[i];
    }
    const pose trial = pose_at(fit, at);
    return epipolar_residuals(fit->state, &trial, residuals, fit->error);
}

static int answer(void *user, int total, int count, const double *x, double *residuals,
                  double *slopes, int stride, int wanted) {
    fitting *fit = user;
    if (wanted == 1)
        fit->status = evaluate(fit, x, -1, 0, residuals);
    for (int i = 0; wanted == 2 && i < count && fit->status == TL_OK; i++) {
        double *own = slopes + (int64_t)i * stride, *kept = fit->slopes + (int64_t)i * total;
        fit->status = evaluate(fit, x, i, STEP, own);
        for (int k = 0; k < total; k++)
            kept[k] = own[k] = (own[k] - residuals[k]) / STEP;
    }
    return fit->status == TL_OK ? 0 : -1;
}

static double dot(const double *one, const double *other, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += one[i] * other[i];
    return sum;
}

/* Noise has slopes too, but does not make the mismatch rise. This is the share that does. */
static tl_status measure_firmness(const fitting *fit, const double *x, int unknown, double mismatch,
                                  double *room, double *firmness) {
    const int64_t total = fit->samples + fit->count;
    const double *slopes = fit->slopes + unknown * total;
    double rise = -2 * mismatch;
    for (int side = -1; side <= 1; side += 2) {
        TL_TRY(evaluate(fit, x, unknown, side * WIDE_STEP, room));
        rise += dot(room, room, fit->samples);
    }
    *firmness = fmin(rise / (2 * WIDE_STEP * WIDE_STEP * dot(slopes, slopes, total)), 1);
    return TL_OK;
}

/* The variance of an unknown from how far each pair alone would move it. A view is in several
 * pairs, so they count twice. `inverse` is its row of the inverse of J'J. */
static double scatter_of(const fitting *fit, const double *inverse, const double *residuals) {
    const int64_t rows = fit->state->small->rows, total = fit->samples + fit->count;
    double variance = 0;
    for (int pair = 0; pair < fit->state->count; pair++) {
        double move = 0;
        for (int i = 0; i < fit->count; i++)
            move += inverse[i] *
                    dot(fit->slopes + i * total + pair * rows, residuals + pair * rows, rows);
        variance += 2 * move * move;
    }
    return variance;
}

static tl_status solve(fitting *fit, double *memory, pose_finding *found) {
    const int count = fit->count, total = fit->samples + count;
    const bool is_broad = fit->state->is_broad;
    double *residuals = memory, *room = memory + total, *factors = room + total;
    double x[POSE_PARTS] = {0}, scales[POSE_PARTS], work[4][POSE_PARTS];
    int order[POSE_PARTS], trials, jacobians;
    fit->slopes = factors + (int64_t)total * count;
    for (int i = 0; i < count; i++)
        scales[i] = 1;
    lmder(answer, fit, total, count, x, residuals, factors, total, 1e-3, 1e-3, 0, MOST_TRIALS,
          scales, 2, 4, 0, &trials, &jacobians, order, work[0], work[1], work[2], work[3], room);
    TL_TRY(fit->status);
    covar(count, factors, total, order, 0, work[0]);
    found->best = pose_at(fit, x);
    found->mismatch = dot(residuals, residuals, fit->samples);
    const double shared = pow(is_broad ? BROAD_SHARED_FAULT : SHARED_FAULT, 2) *
                          fmax(found->mismatch, is_broad ? LEAST_BROAD_MISMATCH : LEAST_MISMATCH);
    for (int i = 0; i < count; i++) {
        const double *inverse = factors + (int64_t)i * total;
        double firmness;
        TL_TRY(measure_firmness(fit, x, i, found->mismatch, room, &firmness));
        if (firmness > 0 && inverse[i] > 0)
            found->errors.values[fit->parts[i]] =
                fit->units[i] / firmness *
                sqrt(scatter_of(fit, inverse, residuals) + shared * inverse[i]);
    }
    return TL_OK;
}

static tl_status start_anew(epipolar *state, pose_finding *found, tl_error *error) {
    found->mismatch = 1;
    for (int part = 0; part < POSE_PARTS; part++)
        found->errors.values[part] = INFINITY;
    return epipolar_choose(state, &found->best, error);
}

tl_status refine_pose(epipolar *state, unsigned parts, pose_finding *found, tl_error *error) {
    fitting fit = {state, found->best, .error = error};
    double *memory;
    TL_TRY(start_anew(state, found, error));
    for (pose_part part = 0; part < POSE_PARTS; part++)
        if (parts & part_bit(part)) {
            fit.units[fit.count] = unit_of(state, part);
            fit.parts[fit.count++] = part;
        }
    if (state->count < FEWEST_PAIRS)
        return TL_OK;
    fit.samples = state->count * (int)state->small->rows;
    TL_TRY(TL_NEW(memory, (int64_t)(fit.samples + fit.count) * (2 + 2 * fit.count),
                  "finding the geometry", error));
    const tl_status status = solve(&fit, memory, found);
    free(memory);
    return status;
}

static tl_status measure_mismatch(const epipolar *state, const pose *trial, double *mismatch,
                                  tl_error *error) {
    const int64_t samples = state->count * state->small->rows;
    double *residuals;
    *mismatch = 1;
    if (state->count < FEWEST_PAIRS)
        return TL_OK;
    TL_TRY(TL_NEW(residuals, samples, "finding the geometry", error));
    const tl_status status = epipolar_residuals(state, trial, residuals, error);
    *mismatch = dot(residuals, residuals, samples);
    free(residuals);
    return status;
}

tl_status judge_pose(epipolar *state, pose_finding *found, tl_error *error) {
    TL_TRY(start_anew(state, found, error));
    return measure_mismatch(state, &found->best, &found->mismatch, error);
}

/* Each pose has its own planes, and one that takes in more of the object would seem to fit better.
 * So both are judged on the planes that they share. */
tl_status compare_poses(epipolar *state, const pose *stated, pose_finding *found, tl_error *error) {
    double as_found, as_stated;
    TL_TRY(epipolar_choose(state, &found->best, error));
    TL_TRY(epipolar_narrow(state, stated, error));
    TL_TRY(measure_mismatch(state, &found->best, &as_found, error));
    TL_TRY(measure_mismatch(state, stated, &as_stated, error));
    found->stated_mismatch = as_found > 0 ? found->mismatch * as_stated / as_found : as_stated;
    return TL_OK;
}

tl_status sweep_pose(epipolar *state, pose_part part, double reach, double step,
                     pose_finding *found, tl_error *error) {
    const double middle = found->best.values[part];
    const int steps = (int)(reach / step);
    TL_TRY(judge_pose(state, found, error));
    for (int i = -steps; i <= steps; i++) {
        if (i == 0)
            continue;
        pose_finding trial = *found;
        trial.best.values[part] = middle + i * step;
        TL_TRY(judge_pose(state, &trial, error));
        if (trial.mismatch < found->mismatch)
            *found = trial;
    }
    return TL_OK;
}
