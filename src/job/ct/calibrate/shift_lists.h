/* Arithmetic on lists with a shift for each view, which are series of twice as many numbers. */
#ifndef TL_JOB_SHIFT_LISTS_H
#define TL_JOB_SHIFT_LISTS_H

#include "job/ct/reading/shifted.h"

/* What moving the object along x, y and z does to the views, and then what moving the axis does. */
enum { OBJECT_MOTIONS = 3, MOTIONS = 4 };

/* Fills in [MOTIONS][view], at right angles to each other. */
void list_motions(const io_trajectory *orbit, view_shift *motions);

/* Takes out the first `count` of them. */
void remove_motions(const view_shift *motions, int count, int64_t views, view_shift *shifts);

/* Takes out the slow waves that are much stronger than the jitter from view to view would make
 * them. Returns whether there were any, or the slowest are too strong together. */
bool remove_drift(int64_t views, view_shift *shifts);

enum { MIXED_ROUNDS = 8, MIXING_LISTS = 2 * (MIXED_ROUNDS + 1) };

/* Anderson's mixing, which lengthens the steps of a slow iteration by what earlier rounds show. It
 * starts all zero but for the first two members. */
typedef struct mixing {
    int64_t views;
    view_shift *room; /* [MIXING_LISTS][view] */
    int kept;
    double last_size;
} mixing;

/* Replaces the `steps` that are proposed from `shifts`. */
void mix_steps(mixing *state, const view_shift *shifts, view_shift *steps);

#endif
