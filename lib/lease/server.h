/* The lease server's loop and routes. See fc-clone(1) and fcvm-http(7). */
#pragma once

#include "lease/access.h"
#include "lease/attendants.h"
#include "lease/defaults.h"
#include "lease/lobby.h"
#include "lease/table.h"

/* The caller sets all but the last two. */
struct lease_server {
    int listener;
    struct access access;
    struct lease_defaults defaults;
    struct lease_table table;
    struct lobby lobby;
    struct attendants attendants;
    bool draining, released; /* after one signal; after two */
};

/* Returns after a signal, once no lease is left. A second signal releases them. */
int lease_serve(struct lease_server *server);

/* routes.c: acts on a whole request. */
void lease_route(struct lease_server *server, struct connection *connection);
void lease_show_version(struct connection *connection, const char *url);

/* lease_routes.c: does so for a path below /leases/. */
void lease_route_within(struct lease_server *server, struct connection *connection);

/* metrics.c: in Prometheus's text format. The caller frees it. */
char *lease_server_metrics(const struct lease_server *server);
