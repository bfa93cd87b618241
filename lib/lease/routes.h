/* What the lease server does with each request. */
#pragma once

#include "lease/server.h"

void routes_serve(struct lease_server *server, struct connection *connection);

/* For a process of fc-http that has read a capture's body. `golden` is NULL for the default. */
void routes_lease_to_worker(struct lease_server *server, struct waiter *waiter, const char *golden);
