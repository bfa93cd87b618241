/* The routes below /leases/ID. */
#pragma once

#include "lease/server.h"

void lease_routes_serve(struct lease_server *server, struct connection *connection);

struct lease_call;

/* The table ends with a zeroed entry. t/tools/routes.c prints it, for the test of owners. */
extern const struct lease_route {
    const char *method, *rest; /* one that ends in a slash is a prefix */
    enum { BY_SECRET = 1, BY_TOKEN = 2, BY_VIEW = 4 } takes;
    void (*run)(const struct lease_call *call);
    enum route route;
} lease_routes[];
