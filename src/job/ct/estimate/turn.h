/* What the views that match show of a half turn or a full one. */
#ifndef TL_JOB_TURN_H
#define TL_JOB_TURN_H

#include "job/ct/estimate/seam.h"

/* How the second half of the views relates to the first. Only a symmetric object repeats. */
typedef enum halves_kind {
    HALVES_UNTESTED, /* the views or the columns are too few */
    HALVES_STILL,    /* the views differ too little, as those of a centered cylinder do */
    HALVES_UNRELATED,
    HALVES_MIRRORED,
    HALVES_REPEATED,
    /* These are both mirrored and repeated, and differ in how the object's width changes. */
    HALVES_STEADY,
    HALVES_SWINGING,
    HALVES_SYMMETRIC,
    HALVES_KINDS
} halves_kind;

typedef struct turn_finding {
    halves_kind halves;
    seam full, half; /* with the end as it is, and mirrored; only a parallel beam has the second */
    double motion;   /* the squared distance of distant views, over their energy */
} turn_finding;

tl_status find_turn(const even_views *views, turn_finding *found, tl_error *error);

#endif
