/* How well pairs of lines match about a leaning axis, and which way it should move. */
#ifndef TL_CT_ESTIMATE_AXIS_MATCH_H
#define TL_CT_ESTIMATE_AXIS_MATCH_H

#include "ct/estimate/axis/problem.h"

/* Sums over one pair of lines. a and b are their slopes at mirrored places, and Ja and -Jb are the
 * derivatives of those by column and lean. K equals J, except that in a short scan it leaves out a
 * lean's vertical motion. Matrices hold elements 00, 01 and 11. */
typedef struct tl_match {
    double samples;
    double miss, energy;    /* (a - b)^2 and a^2 + b^2 */
    double gradient[2];     /* (a - b) K, with K = Ka + Kb */
    double offset, pull[2]; /* a - b and K */
    double own[3];          /* K K' */
    double shared[3];       /* 2 (Ja Kb' + Jb Ka'): `own` without noise and unmatched parts */
    double vertical;        /* own[2] if a lean moved things only up and down */
    double slant[2];        /* what slanted edges as deep as the source would add to the gradient */
} tl_match;

/* Returns the distance from the axis to the nearer edge, in the row where it is largest. */
double tl_axis_reach(const tl_axis_problem *problem, tl_axis axis);

/* Fills in `matches`, [angle][row], from slopes that are smoothed over `stride` columns. */
tl_status tl_axis_match(const tl_axis_problem *problem, tl_axis axis, int stride, tl_match *matches,
                        tl_error *error);

#endif
