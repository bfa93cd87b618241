/* The routes below /leases/ID. */
#pragma once

#include "lease/server.h"

void lease_routes_serve(struct lease_server *server, struct connection *connection);
