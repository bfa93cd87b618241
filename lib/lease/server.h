/* The lease server's loop and routes. See fc-clone(1). */
#pragma once

#include "lease/book.h"

/* The caller sets all but `draining` and `visits`. */
struct lease_server {
    int listener;
    const char *token;
    const cJSON *options; /* "host" and "origin"; and the workers', with "ttl" and "idle" */
    cJSON *defaults;      /* the request that every lease starts from */
    struct book book;

    /* Called before each lease and health check, and when `changes` is readable. It must not wait,
     * and fails if the server's own golden cannot be restored. */
    int (*keep_warm)(const struct lease_server *server);
    int changes;

    bool draining;
    struct visit *visits; /* newest first */
};

/* Returns after a signal, once no lease is left. A second signal releases them. */
void lease_serve(struct lease_server *server);

/* routes.c: acts on a whole request. */
void lease_route(struct lease_server *server, struct visit *visit);
