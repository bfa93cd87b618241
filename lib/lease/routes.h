/* What the lease server does with each request. */
#pragma once

#include "lease/server.h"

void routes_serve(struct lease_server *server, struct connection *connection);

/* For a process of fc-http that has read a capture's body. `golden` is NULL for the default. */
void routes_lease_to_worker(struct lease_server *server, struct waiter *waiter, const char *golden);

/* The table ends with a zeroed entry. t/tools/routes.c prints it, for the test of owners. */
extern const struct server_route {
    /* A path of more than a slash that ends in one is a prefix. NULL is that of any capture. */
    const char *method, *path;
    enum { NEEDS_NOTHING, NEEDS_TOKEN } needs;
    void (*run)(struct lease_server *server, struct connection *connection);
} server_routes[];
