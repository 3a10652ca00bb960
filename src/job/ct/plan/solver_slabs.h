/* A solver's plan, and the slabs of one whose slices depend on each other. Each such slab is a
 * problem of its own. It is solved with some slices beyond its ends, which are then dropped. */
#ifndef TL_JOB_SOLVER_SLABS_H
#define TL_JOB_SOLVER_SLABS_H

#include "job/ct/plan/engine.h"

struct joined_slab {
    io_range slices; /* of the grid, with the overlap */
    io_range rows, views;
    tl_solver_needs needs;
};

/* Cuts --slices into slabs of a height. Fails early if a slab's solver alone takes more than `room`
 * bytes where it runs. */
tl_status solver_cut_slabs(engine *self, int64_t height, int64_t room, tl_error *error);

/* The slab that is solved for a slice of the grid. */
const joined_slab *solver_slab_at(const engine *self, int64_t slice);

/* The engine's `create`. */
tl_status solver_create(engine *self, const engine_limits *limits, tl_error *error);

/* Makes the engine's plan serve a slice of the grid. In a cone beam each slab needs its own. */
tl_status solver_turn_to(engine *self, int64_t slice, tl_error *error);

#endif
