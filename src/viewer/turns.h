/* Requests for pictures take turns, and a page's newer request cancels its older ones. */
#ifndef TL_VIEWER_TURNS_H
#define TL_VIEWER_TURNS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct turn {
    struct turns *queue;
    struct turn *next;
    int64_t page, number; /* a page numbers its requests, as they may arrive out of order */
    int socket;           /* closing it cancels the request too */
    bool is_cancelled;
    double fraction;
} turn;

typedef struct turns {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    turn *first; /* it is the one that runs */
    bool is_closed;
} turns;

/* For work of the viewer's own, which no request cancels. */
#define OWN_TURN ((turn){.socket = -1})

#define TURNS_START ((turns){PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

/* Waits until the request is first, or gives false if it is cancelled. End it in either case. */
bool turn_wait(turns *queue, turn *mine);
void turn_end(turn *mine);

/* A tl_progress_fn whose user is a turn. */
int turn_progress(void *user, double fraction);

bool turns_are_busy(turns *queue);

/* How far the running request is. */
double turns_fraction(turns *queue);

/* Cancels all requests, and those to come. */
void turns_close(turns *queue);

#endif
