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

struct connection {
    int fd;
    enum connection_state state; /* changed by lobby_move() */
    char peer[48];
    bool attended;      /* it is an attendant's, whose own client was let in */
    struct buf in, out; /* `in` ends up holding the body */

    struct http_request request;
    char *path;
    cJSON *query;        /* its parameters, as options for options_read() */
    struct lease *lease; /* that it waits for, or NULL */

    struct lobby *lobby;
    double since; /* when it began to be read, or answered */
    TAILQ_ENTRY(connection) link;
};

/* The caller frees it. */
struct connection *connection_accept(int listener);
void connection_free(struct connection *connection);

/* Takes what it can from `in`: 1 once the request is whole, else 0, or minus an HTTP status.
 * The head is enough if an attendant is to read the body. */
int connection_parse(struct connection *connection);

/* Acts on poll events. Returns true when the request has just become whole. */
bool connection_serve(struct connection *connection);

/* `type` is NULL for an answer with no body. */
void connection_answer(struct connection *connection, int status, const char *type,
                       const char *body);

/* Frees `json`. */
void connection_answer_json(struct connection *connection, int status, cJSON *json);

/* Answers with the last error. */
void connection_refuse(struct connection *connection, int status);
