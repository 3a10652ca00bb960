/* A queue of the threads that serve requests. */
#include "viewer/turns.h"
#include <poll.h>

static bool is_over(const turn *mine) {
    struct pollfd peer = {mine->socket, .events = POLLRDHUP};
    return mine->is_cancelled || mine->queue->is_closed || poll(&peer, 1, 0) > 0;
}

bool turn_wait(turns *queue, turn *mine) {
    pthread_mutex_lock(&queue->lock);
    turn **place = &queue->first;
    for (; *place; place = &(*place)->next)
        if ((*place)->page == mine->page && (*place)->socket >= 0 && mine->socket >= 0)
            ((*place)->number <= mine->number ? *place : mine)->is_cancelled = true;
    *place = mine;
    mine->queue = queue;
    pthread_cond_broadcast(&queue->changed);
    while (queue->first != mine && !is_over(mine))
        pthread_cond_wait(&queue->changed, &queue->lock);
    const bool may_run = !is_over(mine);
    pthread_mutex_unlock(&queue->lock);
    return may_run;
}

void turn_end(turn *mine) {
    turns *queue = mine->queue;
    pthread_mutex_lock(&queue->lock);
    turn **place = &queue->first;
    while (*place != mine)
        place = &(*place)->next;
    *place = mine->next;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

int turn_progress(void *user, double fraction) {
    turn *mine = user;
    pthread_mutex_lock(&mine->queue->lock);
    mine->fraction = fraction;
    const bool stops = is_over(mine);
    pthread_mutex_unlock(&mine->queue->lock);
    return stops;
}

bool turns_are_busy(turns *queue) {
    pthread_mutex_lock(&queue->lock);
    const bool are_busy = queue->first != NULL;
    pthread_mutex_unlock(&queue->lock);
    return are_busy;
}

double turns_fraction(turns *queue) {
    pthread_mutex_lock(&queue->lock);
    const double fraction = queue->first ? queue->first->fraction : 0;
    pthread_mutex_unlock(&queue->lock);
    return fraction;
}

void turns_close(turns *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}
