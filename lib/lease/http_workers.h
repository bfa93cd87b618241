/*
 * The processes of fc-http, which each answer one request that is long or must wait for a guest.
 * Each is given its client's socket, so the server is never held up by either.
 *
 * One that takes a capture checks the body, and then sends {"golden"} on the socket that we gave
 * it. It waits in the queue under its client's address. The answer is {"status", "clone"} with a
 * WebSocket to that clone, or {"status", "code", "message"}.
 */
#pragma once

#include "api/path.h"
#include "lease/table.h"

struct http_workers {
    int events; /* readable when a worker has sent a message or ended */
    size_t most, count;
    cJSON *standing_order; /* is added to each order; or NULL */
    size_t bytes;          /* of the large bodies that they hold */
    double ended[ROUTES][OUTCOMES];
};

int http_workers_open(struct http_workers *workers, size_t most);

/* Takes over `order`, which may hold "lease" and "url" (see api/client.h), and the connection. */
void http_workers_start(struct http_workers *workers, struct connection *connection,
                        enum route route, cJSON *order);

typedef void lease_asker(void *context, struct waiter *waiter, const char *golden);

/* Calls `ask` for each that wants a clone, and reaps those that have ended. */
void http_workers_serve(struct http_workers *workers, struct lease_table *table, lease_asker *ask,
                        void *context);
