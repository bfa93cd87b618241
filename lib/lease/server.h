/* The lease server's loop and routes. See fc-clone(1). */
#pragma once

#include "lease/table.h"

/* The caller sets all but `draining` and `connections`. */
struct lease_server {
    int listener;
    const char *token;
    const cJSON *options; /* "host" and "origin"; and the workers', with "ttl" and "idle" */
    cJSON *defaults;      /* the request that every lease starts from */
    struct lease_table table;

    /* Called before each lease and health check, and when `changes` is readable. It must not wait,
     * and fails if the server's own golden cannot be restored. */
    int (*keep_warm)(const struct lease_server *server);
    int changes;

    bool draining;
    struct connection *connections; /* newest first */
};

/* Returns after a signal, once no lease is left. A second signal releases them. */
int lease_serve(struct lease_server *server);

/* routes.c: acts on a whole request. */
void lease_route(struct lease_server *server, struct connection *connection);
