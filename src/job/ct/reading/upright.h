/* A stack whose frames are turned so that a leaning axis stands upright. In a parallel or fan beam,
 * each of its rows is then a slice again. */
#ifndef TL_JOB_UPRIGHT_H
#define TL_JOB_UPRIGHT_H

#include "job/ct/reading/frames.h"

typedef struct axis_lean {
    double lean_rad;      /* to higher columns in lower rows */
    double center_column; /* at the middle row, about which the frames turn */
    double aspect;        /* the rows' pitch over the columns' */
} axis_lean;

/* The rows above and below its own that a turned row takes samples from. */
int64_t upright_margin(const axis_lean *lean, int64_t rows, int64_t columns);

/* Its samples are float32. Past the detector's edges, the nearest ones stand in. */
tl_status upright_stack(frame_stack source, const axis_lean *lean, io_stack **stack,
                        tl_error *error);

/* That of such a stack. */
const axis_lean *upright_lean(const io_stack *stack);

#endif
