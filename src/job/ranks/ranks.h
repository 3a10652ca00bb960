/* The processes that share a job under mpirun or srun. A process on its own is a group of one.
 *
 * Only the main thread calls these, and all ranks make the calls that pass data together. A rank
 * that fails ends the whole job, so the others need not expect it to miss such a call. */
#ifndef TL_JOB_RANKS_H
#define TL_JOB_RANKS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <tomolith/status.h>

typedef struct rank_group {
    int rank, size;
    int local_rank, local_size;      /* among those on this machine */
    const struct mpi_module *module; /* NULL for a group of one */
    int cores;                       /* this rank's share of its machine's; 0 for a group of one */
} rank_group;

#define ONE_RANK ((rank_group){.size = 1, .local_size = 1})

/* For work that a rank does on its own, with its share of the machine. */
static inline rank_group rank_alone(const rank_group *ranks) {
    return (rank_group){0, 1, ranks->local_rank, ranks->local_size, .cores = ranks->cores};
}

static inline bool is_first_rank(const rank_group *ranks) {
    return ranks->rank == 0;
}

typedef struct frame_run {
    int64_t first, count;
} frame_run;

/* A rank's part of so many frames. */
frame_run even_share(const rank_group *ranks, int rank, int64_t frames);

/* Fails under a launch with several ranks if this build has no MPI. */
tl_status ranks_join(rank_group *ranks, tl_error *error);

/* The bytes of one rank replace those of all others. */
void ranks_broadcast(const rank_group *ranks, int from_rank, void *data, int64_t bytes);

/* `*value` becomes, on every other rank, a new copy of that of the first. What it was, if not NULL,
 * is released. */
tl_status ranks_share(const rank_group *ranks, json_t **value, tl_error *error);

/* Every rank gets a new array of the values of all, in the order of their ranks. */
tl_status ranks_gather(const rank_group *ranks, const json_t *value, json_t **all, tl_error *error);

/* With an `exit_status` other than 0 and several ranks, this ends them all. */
void ranks_leave(rank_group *ranks, int exit_status);

#endif
