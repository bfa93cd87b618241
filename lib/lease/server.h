/* The lease server's loop and routes. See fc-clone(1). */
#pragma once

#include "lease/access.h"
#include "lease/defaults.h"
#include "lease/lobby.h"
#include "lease/table.h"

/* The caller sets all but `draining`. */
struct lease_server {
    int listener;
    struct access access;
    struct lease_defaults defaults;
    struct lease_table table;
    struct lobby lobby;
    bool draining;
};

/* Returns after a signal, once no lease is left. A second signal releases them. */
int lease_serve(struct lease_server *server);

/* routes.c: acts on a whole request. */
void lease_route(struct lease_server *server, struct connection *connection);
