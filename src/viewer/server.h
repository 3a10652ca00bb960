/* HTTP on the loopback interface, for the requests that the guard admits. */
#ifndef TL_VIEWER_SERVER_H
#define TL_VIEWER_SERVER_H

#include "viewer/guard.h"
#include <jansson.h>

typedef struct http_request {
    const char *name; /* what follows /TOKEN/ */
    json_t *body;     /* the object of a POST, or NULL for a GET */
    int socket;
} http_request;

typedef struct http_reply {
    unsigned code;
    const char *type;
    char *body; /* the server frees it */
    size_t size;
} http_reply;

/* Each connection calls it from a thread of its own. */
typedef http_reply http_handler(void *user, const http_request *asked);

typedef struct server {
    struct MHD_Daemon *daemon;
    guard gate;
    http_handler *handler;
    void *user;
    char address[80];
} server;

http_reply reply_with_text(unsigned code, const char *type, const char *text);

/* Port 0 takes a free one. */
tl_status server_start(server *http, int port, http_handler *handler, void *user, tl_error *error);

/* Waits for the handlers that are running. Accepts a server that has not started. */
void server_stop(server *http);

#endif
