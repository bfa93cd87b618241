/*
 * The processes of fc-http, which each answer one request that is long or must wait for a guest.
 * Each is given its client's socket, so the server is never held up by either.
 *
 * Each message that one sends, on the socket that we gave it, has the "facts" for http_log.h. One
 * that takes a capture checks the body, and then adds {"ask": "clone", "golden"}. It waits in the
 * queue as its client would. The answer is {"status", "descriptor"} with a WebSocket to the clone,
 * or {"status", "code", "message"}.
 */
#pragma once

#include "api/path.h"
#include "lease/table.h"

struct http_workers {
    /* Set by the caller. */
    size_t most;
    const struct accounts *accounts;
    void (*log)(const char *line);
    cJSON *standing_order; /* is added to each order; or NULL */
    int block_list;        /* a table of block/list.h for each, or -1 */

    int events; /* readable when a worker has sent a message or ended */
    size_t count;
    size_t bytes; /* of the large bodies that they hold */
};

int http_workers_open(struct http_workers *workers);

/* Takes over `order` (see api/client.h), and the connection, which has an account. */
void http_workers_start(struct http_workers *workers, struct connection *connection,
                        enum route route, cJSON *order);

/* Answers such a request with the last error instead. */
void http_workers_refuse(const struct http_workers *workers, struct connection *connection,
                         enum route route, int status);

typedef void lease_asker(void *context, struct waiter *waiter, const char *golden);

/* Calls `ask` for each that wants a clone, and reaps those that have ended. */
void http_workers_serve(struct http_workers *workers, struct lease_table *table, lease_asker *ask,
                        void *context);
