/* An axis that may lean, and the pairs of lines that it is fitted to. */
#ifndef TL_CT_ESTIMATE_AXIS_PROBLEM_H
#define TL_CT_ESTIMATE_AXIS_PROBLEM_H

#include "ct/estimate/axis/mirror.h"

/* Lengths are in columns, and heights count down from the central row. */
typedef struct tl_axis_problem {
    const tl_line_pairs *pairs;
    double top, row_step;     /* the height of the pairs' first row, and the step to the next */
    double yaw_rad, distance; /* the detector's yaw, and its distance from the source */
    double contrast;          /* the range of values in a typical view */
    bool is_cone;             /* neighboring rows belong together */
    bool frees_column, frees_lean;
} tl_axis_problem;

typedef struct tl_axis {
    double column, lean_rad;
} tl_axis;

#endif
