/* Moving one small view, and measuring how far it lies from its reprojection. */
#ifndef TL_JOB_VIEW_MATCH_H
#define TL_JOB_VIEW_MATCH_H

#include "job/ct/calibrate/small_views.h"
#include "job/ct/reading/shifted.h"

/* With fewer rows, views are moved only across the axis. */
enum { FEWEST_MATCHED_ROWS = 8 };

/* The floats that each function below needs as `room`. Shifts count small pixels. */
static inline int64_t match_room(const small_views *small) {
    return small_pixels(small) + 2 * small->columns;
}

/* Subtracts from each view the level at its lower edge. Returns false, and changes nothing, if the
 * object covers an edge, or both of an offset detector. */
bool take_out_air(const small_views *small, bool is_offset);

/* A pixel of `moved` is what lies `shift` beyond it in the view. */
void move_view(const small_views *small, int64_t view, view_shift shift, float *room, float *moved);

/* Leaves only a view's fine detail. */
void sharpen_view(const small_views *small, float *values, float *room);

typedef struct view_match {
    view_shift step;     /* to add to the shift */
    view_shift variance; /* of the step, if the misfit were noise */
} view_match;

view_match match_view(const small_views *small, const float *moved, const float *reprojected,
                      view_shift shift, float *room);

#endif
