/* A coarse look at a few frames, which tells flats and darks from projections. */
#ifndef TL_IO_FOLDER_BRIGHTNESS_H
#define TL_IO_FOLDER_BRIGHTNESS_H

#include "io/formats/folder/marks.h"
#include "io/stack.h"

enum { LOOK_FRAMES = 3, LOOK_ROWS = 8, LOOK_COLUMNS = 32 };

/* The means of a grid of boxes in each of a few frames. */
typedef struct look {
    int frames, boxes;
    float means[LOOK_FRAMES][LOOK_ROWS * LOOK_COLUMNS];
} look;

/* Adds one frame. */
tl_status look_at(io_stack *stack, int64_t frame, look *seen, tl_error *error);

/* Frames from the start of a stack, and after a third and two thirds of it. */
tl_status look_through(io_stack *stack, look *seen, tl_error *error);

/* The role that frames of the projections' shape could have, or ROLE_DATA for neither. */
folder_role look_role(const look *seen, const look *projections);

/* Whether that holds beyond doubt, so that it needs no word in the names. */
bool look_is_plain(const look *seen, const look *projections);

/* Whether the frames change much less than the projections do. */
bool look_is_still(const look *seen, const look *projections);

/* Whether frames cannot have the role that their names give them. */
bool look_contradicts(const look *seen, const look *projections, folder_role role);

/* Whether frames are brighter than the projections by more than that factor. */
bool look_outshines(const look *seen, const look *projections, double factor);

/* How much of a flat's light is missing: 0 for none, and 1 for as much as in the projections. */
double look_shadow(const look *seen, const look *flat, const look *projections);

#endif
