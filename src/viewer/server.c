/* libmicrohttpd's side of a request: the guard, the bounded body, and the headers of the reply. */
#include "viewer/server.h"
#include "core/sizes.h"
#include "job/plain_locale.h"
#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>

enum { MOST_BODY_BYTES = 16384, MOST_CONNECTIONS = 64, IDLE_SECONDS = 60 };

typedef struct upload {
    size_t size;
    char text[MOST_BODY_BYTES];
} upload;

http_reply reply_with_text(unsigned code, const char *type, const char *text) {
    return (http_reply){code, type, strdup(text), strlen(text)};
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, http_reply reply) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"}};
    struct MHD_Response *response = MHD_create_response_from_buffer(
        reply.body ? reply.size : 0, reply.body, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        free(reply.body);
        return MHD_NO;
    }
    for (int i = 0; i < TL_COUNT(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    MHD_add_response_header(response, "Content-Type", reply.type ? reply.type : "text/plain");
    if (reply.code == MHD_HTTP_FOUND)
        MHD_add_response_header(response, "Location", reply.body);
    const enum MHD_Result result = MHD_queue_response(connection, reply.code, response);
    MHD_destroy_response(response);
    return result;
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Why a request is refused on its headers alone, or 0. */
static unsigned refusal(const server *http, struct MHD_Connection *connection, const char *path,
                        const char *method) {
    const char *length = header(connection, "Content-Length");
    if (!guard_admit(&http->gate, path, header(connection, "Host"), header(connection, "Origin")))
        return MHD_HTTP_FORBIDDEN;

    if (strcmp(method, "GET") != 0 && strcmp(method, "POST") != 0)
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    return length && strtod(length, NULL) > MOST_BODY_BYTES ? 413 : 0;
}

static http_reply answer(server *http, struct MHD_Connection *connection, const char *path,
                         const upload *posted) {
    const char *rest = path + 1 + TOKEN_LENGTH;
    if (!guard_count(&http->gate))
        return (http_reply){.code = MHD_HTTP_TOO_MANY_REQUESTS};
    if (*rest != '/') { /* the page names its files from the folder that it is in */
        char folder[TOKEN_LENGTH + 3];
        snprintf(folder, sizeof folder, "/%s/", http->gate.token);
        return reply_with_text(MHD_HTTP_FOUND, NULL, folder);
    }
    const http_request asked = {
        rest + 1, posted ? json_loadb(posted->text, posted->size, 0, NULL) : NULL,
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
    /* A picture may take longer than a connection may idle. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    const http_reply reply =
        posted && !json_is_object(asked.body)
            ? reply_with_text(MHD_HTTP_BAD_REQUEST, NULL, "the body must be a JSON object")
            : http->handler(http->user, &asked);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)IDLE_SECONDS);
    json_decref(asked.body);
    return reply;
}

/* It is called for the headers, for each piece of the body, and at the end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state) {
    upload *body = *state;
    (void)version;
    if (!body) {
        const unsigned code = refusal(user, connection, path, method);
        return code ? send_reply(connection, (http_reply){.code = code})
               : (*state = calloc(1, sizeof *body)) ? MHD_YES
                                                    : MHD_NO;
    }
    if (*piece_size > MOST_BODY_BYTES - body->size)
        return MHD_NO;
    if (*piece_size) {
        memcpy(body->text + body->size, piece, *piece_size);
        body->size += *piece_size;
        *piece_size = 0;
        return MHD_YES;
    }
    const locale_t callers = enter_plain_locale();
    const http_reply reply = answer(user, connection, path, strcmp(method, "POST") ? NULL : body);
    leave_plain_locale(callers);
    return send_reply(connection, reply);
}

static void on_end(void *user, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why) {
    (void)user, (void)connection, (void)why;
    free(*state);
}

tl_status server_start(server *http, int port, http_handler *handler, void *user, tl_error *error) {
    struct sockaddr_in loopback = {AF_INET, htons((uint16_t)port),
                                   .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *http = (server){.handler = handler, .user = user};
    TL_TRY(guard_start(&http->gate, error));
    http->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, (uint16_t)port,
        NULL, NULL, on_request, http, MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_NOTIFY_COMPLETED,
        on_end, NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!http->daemon)
        return TL_FAIL(error, TL_ERROR_FILE, "cannot listen on port %d: %s; give another --port",
                       port, strerror(errno));
    snprintf(http->address, sizeof http->address, "http://127.0.0.1:%d/%s/",
             MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port, http->gate.token);
    return TL_OK;
}

void server_stop(server *http) {
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    http->daemon = NULL;
}
