/* The end of a full turn goes on smoothly into its start, and that of a parallel half turn into the
 * mirror image of its start. Each difference is judged against those within the scan, so no
 * threshold depends on the noise or the object's contrast. */
#include "job/ct/estimate/turn.h"
#include "core/parallel.h"
#include "job/ct/estimate/seam_gap.h"

enum { FEWEST_VIEWS = 16, FEWEST_COLUMNS = 16, PAIRS = 12, FAULTY_VIEWS = 2 };
enum { GROUPS = 48 };
/* An object moves if distant views differ this many times as much as neighbors, and by more than
 * this share of their energy. */
static const double MOVING = 2, CLEAR = 10, FAINTEST_MOTION = 1e-5;
/* Below such a ratio and such a share, noise alone can make both seams join. */
static const double NOISY = 4, NEARLY_ROUND = 0.1;
/* Shares of the difference between distant views. */
static const double JOINING_SHARE = 0.1, BREAKING_SHARE = 0.4;
/* Multiples of the sharpest bend within the scan. */
static const double SMOOTH_BEND = 2, BROKEN_BEND = 6;
static const double UNEVEN_BEAM = 0.02; /* the share of the energy that may have no mirror image */
/* Mismatches beyond the noise. Opposite views of a fan are only roughly alike. */
static const double ALIKE = 0.3, ALIKE_IN_FAN = 0.6, OFFSET_MARGIN = 0.05;
static const double STEADY_MOMENT = 0.02, MOSTLY = 0.6, WAVE_SHARE = 0.8;
static const double SAME_GAP = 0.3; /* in steps */

typedef struct comparison {
    const even_views *views;
    profiler plain;
    int64_t last, baseline; /* a bend is the change of the motion over `baseline` views */
    double energy, near, far, bend;
    double middle_bend;                /* where a full turn has the mirror image of its seam */
    profile early[PAIRS], late[PAIRS]; /* half of the scan apart */
} comparison;

static int64_t view_near(const comparison *work, double steps) {
    int64_t view = 0;
    while (view < work->last && steps_to(work->views, view) < steps - 0.5)
        view++;
    return view;
}

static profile motion(const profiler *from, int64_t view, int64_t later) {
    const profile start = take_profile(from, view), end = take_profile(from, later);
    return profile_plus(from, &end, -1, &start);
}

static double apart(const profiler *from, int64_t view, int64_t other) {
    const profile one = take_profile(from, view), two = take_profile(from, other);
    return profile_distance(from, &one, &two);
}

static double bend_at(const comparison *work, int64_t view) {
    const profile before = motion(&work->plain, view - work->baseline, view);
    const profile after = motion(&work->plain, view, view + work->baseline);
    return profile_distance(&work->plain, &before, &after);
}

typedef struct scale_samples {
    comparison *work;
    double *nears, *bends;
} scale_samples;

static void measure_pair(void *context, int64_t index, int thread) {
    (void)thread;
    const scale_samples *samples = context;
    comparison *work = samples->work;
    const profiler *plain = &work->plain;
    const double half = (steps_to(work->views, work->last) + work->views->widest_gap) / 2;
    const int64_t baseline = work->baseline;
    const int i = (int)index;
    const int64_t early = view_near(work, (half - work->views->widest_gap) * i / PAIRS);
    const int64_t view = baseline + (work->last - 2 * baseline) * i / (PAIRS - 1);
    work->early[i] = take_profile(plain, early);
    work->late[i] = take_profile(plain, view_near(work, steps_to(work->views, early) + half));
    samples->nears[i] = apart(plain, view, view + 1);
    samples->bends[i] = bend_at(work, view);
}

/* Medians and the second sharpest bend keep one faulty view from setting the scale. The distant
 * views are at various angles to each other, so that no symmetry hides the motion. */
static void measure_scales(comparison *work) {
    const profiler *plain = &work->plain;
    double nears[PAIRS], bends[PAIRS], fars[PAIRS];
    tl_parallel_for(tl_default_threads(), PAIRS, measure_pair,
                    &(scale_samples){work, nears, bends});
    for (int i = 0; i < PAIRS; i++) {
        fars[i] =
            profile_distance(plain, &work->early[i], &work->late[(2 * i + PAIRS / 4) % PAIRS]);
        work->energy += 2 * profile_product(plain, &work->early[i], &work->early[i]) / PAIRS;
    }
    double *const lists[] = {nears, bends, fars};
    for (int i = 0; i < TL_COUNT(lists); i++)
        qsort(lists[i], PAIRS, sizeof(double), tl_order_doubles);
    work->near = nears[PAIRS / 2];
    work->bend = bends[PAIRS - 2];
    work->middle_bend = bend_at(work, (work->last + 1) / 2);
    work->far = fars[2 * PAIRS / 3];
}

/* The part of their distance that a shift of up to a sample explains. */
static double distance_by_drift(const profiler *from, const profile *one, const profile *other) {
    const profile both = profile_plus(from, one, 1, other), shift = profile_shift(from, &both);
    const profile change = profile_plus(from, one, -1, other);
    const double along = profile_product(from, &change, &shift),
                 size = profile_product(from, &shift, &shift);
    return 4 * fabs(along) < size ? along * along / size : 0;
}

/* Leaves out `inset` views at each end. */
static seam_verdict judge_seam(const comparison *work, const profiler *ending, int64_t inset) {
    const profiler *plain = &work->plain;
    const int64_t first = inset, last = work->last - inset;
    const int64_t gap = (int64_t)ceil(work->views->widest_gap - 0.01) + 2 * inset;
    const profile start = take_profile(plain, first), end = take_profile(ending, last);
    const profile leaving = motion(plain, first, first + work->baseline);
    const profile arriving = motion(ending, last - work->baseline, last);
    const double usual =
        fmax(work->near, fmin(apart(plain, first, first + gap), apart(plain, last - gap, last)));
    const double excess =
        profile_distance(plain, &start, &end) - usual - fmin(usual, fmax(work->far - usual, 0) / 3);
    const double bend = profile_distance(plain, &leaving, &arriving);
    const double usual_bend = fmax(work->bend * pow(1 + (double)gap / (double)work->baseline, 2),
                                   ending->mirrors ? 0 : work->middle_bend);
    if (excess < JOINING_SHARE * work->far && bend < SMOOTH_BEND * usual_bend)
        return SEAM_JOINS;
    const double drift = ending->mirrors ? 0 : distance_by_drift(plain, &start, &end);
    return excess - drift >
                       BREAKING_SHARE * work->far + ending->mirrors * UNEVEN_BEAM * work->energy ||
                   bend > BROKEN_BEND * usual_bend
               ? SEAM_BREAKS
               : SEAM_UNCLEAR;
}

/* A small dense part may stay within one pixel for a step, but it then does so nearby too. The two
 * views beside the point where a lone part turns round are alike as well, and so are the next two.
 */
static bool ends_as_it_starts(const comparison *work) {
    const profiler *plain = &work->plain;
    const double distance = apart(plain, 0, work->last);
    const double step = apart(plain, 0, 1);
    bool is_same = distance < (apart(plain, 1, work->last - 1) > step ? 0.01 : 1e-6) * step;
    for (int64_t view = 0; is_same && view < PAIRS; view++)
        is_same = 4 * distance < fmin(apart(plain, view, view + 1),
                                      apart(plain, work->last - view - 1, work->last - view));
    return is_same;
}

static seam examine_seam(const comparison *work, bool mirrors) {
    seam found = {SEAM_BREAKS, 1, INFINITY};
    for (int64_t inset = 0; inset <= FAULTY_VIEWS; inset += FAULTY_VIEWS) {
        const profile start = take_profile(&work->plain, inset);
        const profiler ending =
            mirrors ? mirror_onto(&work->plain, work->last - inset, &start) : work->plain;
        found.verdict = judge_seam(work, &ending, inset);
        if (!inset && found.verdict != SEAM_BREAKS)
            measure_seam_gap(work->views, &work->plain, &ending, &found);
        /* The views further in get a say only if an outermost one is out of line. */
        const double ends =
            fmax(apart(&work->plain, 0, 1), apart(&work->plain, work->last - 1, work->last));
        if (found.verdict == SEAM_JOINS || ends < 4 * work->near + JOINING_SHARE * work->far)
            break;
    }
    if (!mirrors && ends_as_it_starts(work))
        found.gap = found.gap_error = 0;
    else if (fabs(found.gap - work->views->stated_gap) > fmax(SAME_GAP, found.gap_error))
        found.gap_error = true_gap_error(work->views, &work->plain, mirrors, found.gap_error);
    return found;
}

/* If both seams join, the first view is its own mirror image. One part of it is not enough for
 * that, as the view of an offset detector may have such a part by chance. */
static bool is_wholly_mirrored(const comparison *work) {
    const profiler *plain = &work->plain;
    const profile start = take_profile(plain, 0);
    const profiler ending = mirror_onto(plain, work->last, &start);
    const profile end = take_profile(&ending, work->last);
    return profile_product(plain, &start, &end) > MOSTLY * profile_product(plain, &start, &start);
}

/* Whether the first half of the views repeats within itself, twice or three times. */
static bool repeats_sooner(const comparison *work) {
    for (int times = 2; times <= 3; times++) {
        const int lag = PAIRS / times;
        double sum = 0;
        for (int i = 0; i + lag < PAIRS; i++)
            sum += profile_distance(&work->plain, &work->early[i], &work->early[i + lag]);
        if (sum / (PAIRS - lag) < work->near + ALIKE * work->far)
            return true;
    }
    return false;
}

/* An object with twofold symmetry over a full turn repeats like one with fourfold symmetry over a
 * half turn. But the width of the second, as its second moment, is the same from every side.
 * Objects with a higher symmetry have a steady width over either turn. */
static halves_kind tell_by_moments(const comparison *work, double column) {
    double sums[2] = {0}, squares[2] = {0}, wave[2] = {0};
    for (int pair = 0; pair < PAIRS; pair++)
        for (int order = 0; order < 2; order++) {
            double moment = 0;
            for (int row = 0; row < work->plain.rows; row++)
                for (int i = 0; i < work->plain.samples; i++)
                    moment += work->early[pair].slopes[row][i] *
                              pow(i - column / (double)work->plain.stride, 2 * order + 1);
            sums[order] += moment, squares[order] += moment * moment;
            wave[0] += order * moment * cos(2 * M_PI * pair / PAIRS);
            wave[1] += order * moment * sin(2 * M_PI * pair / PAIRS);
        }
    const double mass = sqrt(fmax(PAIRS * squares[0] / (sums[0] * sums[0]) - 1, 0));
    const double width = sqrt(fmax(PAIRS * squares[1] / (sums[1] * sums[1]) - 1, 0));
    const double swing = M_SQRT2 * hypot(wave[0], wave[1]) / fabs(sums[1]);
    if (repeats_sooner(work))
        return HALVES_SYMMETRIC;
    return width < STEADY_MOMENT                            ? HALVES_STEADY
           : width > 5 * mass && swing > WAVE_SHARE * width ? HALVES_SWINGING
                                                            : HALVES_SYMMETRIC;
}

/* Only what moves is compared, so each half of the scan loses its mean. */
static void compare_halves(const comparison *work, double *mirrored, double *same, double *column) {
    const profiler *plain = &work->plain;
    profile halves[2][PAIRS];
    double miss = 0, energy = 0;
    for (int half = 0; half < 2; half++) {
        const profile *views = half ? work->late : work->early;
        profile sum = {0};
        for (int i = 0; i < PAIRS; i++)
            sum = profile_plus(plain, &sum, 1, &views[i]);
        for (int i = 0; i < PAIRS; i++) {
            halves[half][i] = profile_plus(plain, &views[i], -1.0 / PAIRS, &sum);
            energy += profile_product(plain, &halves[half][i], &halves[half][i]);
        }
    }
    for (int i = 0; i < PAIRS; i++)
        miss += profile_distance(plain, &halves[0][i], &halves[1][i]);
    *same = miss / energy;
    *mirrored = match_mirrored(plain, halves[0], halves[1], PAIRS, OFFSET_MARGIN, column);
}

/* `clarity` is how many times as much distant views differ as neighbors. */
static turn_finding compare_views(const even_views *views, double *clarity) {
    const int64_t *shape = views->integrals->shape;
    turn_finding found = {
        HALVES_UNTESTED, {SEAM_UNCLEAR, 1, INFINITY}, .half = {SEAM_UNCLEAR, 1, INFINITY}};
    *clarity = INFINITY;
    if (shape[0] < FEWEST_VIEWS || shape[2] < FEWEST_COLUMNS ||
        views->widest_gap > (double)shape[0] / 8)
        return found;
    comparison work = {views, profiler_of(views->integrals), shape[0] - 1,
                       .baseline = 1 + shape[0] / 32};
    measure_scales(&work);
    *clarity = work.far / work.near;
    found.halves = HALVES_STILL;
    if (!(work.far > MOVING * work.near + FAINTEST_MOTION * work.energy))
        return found;
    double mirrored, same, column = NAN;
    compare_halves(&work, &mirrored, &same, &column);
    const double noise = work.near / work.far;
    /* A wall that swings to and fro is its own mirror image, but what stands still is not. */
    const double whole = match_mirrored(&work.plain, work.early, work.late, PAIRS, 0, &column);
    found.motion = work.far / work.energy;
    const bool mirrors =
        fmax(mirrored, whole) < noise + (1 - noise) * (views->is_parallel ? ALIKE : ALIKE_IN_FAN);
    const bool repeats = same < noise + (1 - noise) * ALIKE && same < 2 * mirrored + noise;
    found.full = examine_seam(&work, false);
    if (views->is_parallel)
        found.half = examine_seam(&work, true);
    if (found.full.verdict == SEAM_JOINS && found.half.verdict == SEAM_JOINS && !mirrors) {
        if (*clarity < NOISY && found.motion < NEARLY_ROUND)
            found.full = found.half = (seam){SEAM_UNCLEAR, 1, INFINITY};
        else if (work.near < (1 - MOSTLY) * work.energy / 2 && !is_wholly_mirrored(&work))
            found.half.verdict = SEAM_UNCLEAR;
    }
    if (mirrors && repeats)
        found.halves = tell_by_moments(&work, column);
    else
        found.halves = repeats ? HALVES_REPEATED : mirrors ? HALVES_MIRRORED : HALVES_UNRELATED;
    return found;
}

typedef struct averaging {
    const even_views *views;
    const tl_array *means;
    double *angles_rad;
} averaging;

static void average_group(void *context, int64_t group, int thread) {
    (void)thread;
    const averaging *work = context;
    const even_views *views = work->views;
    const int64_t count = views->integrals->shape[0], values = work->means->strides[0];
    const int64_t first = group * count / GROUPS, end = (group + 1) * count / GROUPS;
    float *mean = (float *)work->means->data + group * values;
    for (int64_t view = first; view < end; view++) {
        const float *next = (const float *)views->integrals->data + view * values;
        for (int64_t i = 0; i < values; i++)
            mean[i] += next[i] / (float)(end - first);
        work->angles_rad[group] += views->angles_rad[view] / (double)(end - first);
    }
}

/* Where noise hides the motion, the means of neighboring views may still show the kind of turn. */
tl_status find_turn(const even_views *views, turn_finding *found, tl_error *error) {
    const int64_t *shape = views->integrals->shape;
    double clarity, grouped_clarity, angles_rad[GROUPS] = {0};
    *found = compare_views(views, &clarity);
    if (!(clarity < CLEAR) || shape[0] < 2 * (int64_t)GROUPS)
        return TL_OK;
    float *values;
    TL_TRY(TL_NEW(values, GROUPS * shape[1] * shape[2], "comparing the views", error));
    const tl_array means = tl_array_3d(values, TL_F32, GROUPS, shape[1], shape[2]);
    const double size = (double)shape[0] / GROUPS;
    const even_views groups = {&means,
                               angles_rad,
                               views->step_rad * size,
                               1 + (views->widest_gap - 1) / size,
                               views->is_parallel,
                               .stated_gap = 1};
    tl_parallel_for(tl_default_threads(), GROUPS, average_group,
                    &(averaging){views, &means, angles_rad});
    turn_finding grouped = compare_views(&groups, &grouped_clarity);
    free(values);
    grouped.full = (seam){grouped.full.verdict, found->full.gap, found->full.gap_error};
    grouped.half = (seam){grouped.half.verdict, found->half.gap, found->half.gap_error};
    if (grouped_clarity > clarity)
        *found = grouped;
    return TL_OK;
}
