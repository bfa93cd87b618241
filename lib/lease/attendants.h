/*
 * The processes, of fc-http, that each answer one request which is long or must wait for a guest.
 * Each is given its client's socket, so the server is never held up by either.
 *
 * One that takes a capture asks for its lease as any client does, but on a socket that we made for
 * it. That connection needs no token, and stands in the queue under the true client's address.
 */
#pragma once

#include "api/path.h"
#include "lease/connection.h"

struct attendants {
    int events; /* readable when one has ended */
    size_t most, count;
    size_t bytes; /* of the large bodies that they hold */
    double ended[ROUTES][OUTCOMES];
};

int attendants_open(struct attendants *attendants, size_t most);

/* Takes over `order`, which may hold "lease" and "url" (see api/client.h), and the connection. */
void attendants_start(struct attendants *attendants, struct connection *connection,
                      enum route route, cJSON *order);

void attendants_reap(struct attendants *attendants);
