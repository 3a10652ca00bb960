/* Estimators that read the outline of the object from line integrals: the level of the air, how far
 * the object goes on past the detector, and whether any of it is negative. */
#ifndef TL_JOB_OUTLINE_H
#define TL_JOB_OUTLINE_H

#include "ct/geometry/reach.h"

/* The width of an object whose rows do not fall toward their ends. Padding then repeats the edge.
 */
static const double LEVEL_WIDTH = 100;

typedef struct outline_request {
    tl_rim rim;
    double air;        /* the line integral of the air, or NaN to have it found */
    bool wants_sign;   /* even if no edge is covered */
    int64_t insets[2]; /* the columns at each edge that hold no measurement */
} outline_request;

typedef struct outline {
    double air;       /* its line integral; 0 if no air shows, or if 0 fits it */
    double air_share; /* the size of a level that was found, over that of the object's integrals */
    bool covers_edge; /* in some views at least */
    /* In fields of view, with its standard error, or NaN if the object's detail hides it. If no
     * edge is covered, it is 1 for an object that just fills the field, and otherwise LEVEL_WIDTH.
     */
    double width, width_error;
    bool is_highest_at_rim; /* and at a level that transmission or counts could have */
    bool ends_below_zero;   /* it covers the edge, and falls toward it to below the air's level */
    bool is_signed;         /* some line integrals lie clearly below the air's */
} outline;

/* `integrals` is contiguous float32 [view][row][column], a few rows of all the views of a validated
 * geometry. */
tl_status find_outline(const tl_array *integrals, const tl_ct_geometry *geometry,
                       const outline_request *asked, outline *found, tl_error *error);

#endif
