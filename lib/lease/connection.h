/* One connection to the lease server: a request, its answer, and no more. */
#pragma once

#include "base/http_request.h"
#include "base/json.h"

#include <sys/queue.h>

enum { CONNECTION_BODY_MAX = 64 * KIB, CONNECTION_SECONDS = 10 };

enum connection_state {
    CONNECTION_READING,
    CONNECTION_WAITING,
    CONNECTION_ANSWERED,
    CONNECTION_OVER
};

/* A connection, or a process of fc-http, that waits for a lease to start or end. See waiter.h. */
struct waiter {
    char peer[48];                 /* the client's address */
    struct account *account;       /* whose token it has shown, or NULL */
    struct lease *lease;           /* or NULL */
    struct connection *connection; /* NULL for fc-http */
    int socket;                    /* for fc-http */
};

/* All of a server's. A stranger is one whose request is arriving, or which has been answered. */
struct connections {
    int events;  /* readable when admission_serve() has work */
    size_t most; /* connections */
    size_t count, strangers;
    double resume_at;                     /* after accept(2) has met a shortage */
    TAILQ_HEAD(, connection) timed, over; /* the strangers, by deadline; those to be freed */
};

struct connection {
    int fd;
    enum connection_state state; /* changed by connection_move() */
    struct buf in, out;          /* `in` ends up holding the body */

    char *head; /* as it came */
    struct http_request request;
    char *path;
    cJSON *query; /* its parameters, as options for options_read() */
    struct waiter waiter;
    char *more_headers; /* whole lines for its answer, or NULL */

    struct connections *all;
    double since; /* when it began to be read, or answered */
    TAILQ_ENTRY(connection) link;
};

/* Takes over a client's socket. The caller frees it. */
struct connection *connection_new(int fd);
void connection_free(struct connection *connection);

/* Makes it one of `all`. */
int connection_join(struct connection *connection, struct connections *all);

/* Call it when a connection is to change state, or has only its input left to wait for. */
void connection_move(struct connection *connection, enum connection_state state);

/* Takes what it can from `in`: 1 once the request is whole, else 0, or minus an HTTP status.
 * The head is enough if fc-http is to read the body. */
int connection_parse(struct connection *connection);

/* After `in` has grown. Refuses a bad request, and returns true when it has become whole. */
bool connection_advance(struct connection *connection);

/* Acts on poll events. Returns true when the request has just become whole. */
bool connection_serve(struct connection *connection);

/* `type` is NULL for an answer with no body. */
void connection_answer(struct connection *connection, int status, const char *type,
                       const char *body);

/* Frees `json`. */
void connection_answer_json(struct connection *connection, int status, cJSON *json);

/* Answers 303. */
void connection_redirect(struct connection *connection, const char *url);

/* Answers with the last error. */
void connection_refuse(struct connection *connection, int status);
