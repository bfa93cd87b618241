/*
 * One server taking the place of another, so that an upgrade refuses and loses no request.
 *
 *   successor                       predecessor
 *   asks for the port          -->
 *                              <--  its two listeners, and then each live lease with its channel
 *   confirms each              -->
 *                              <--  done
 *   serves                     <--  each request that it has not yet answered, with its socket
 *
 * The listener is never closed, so the connections in its backlog notice nothing. A lease's keeper
 * holds its clients' sockets, and lasts while any process has its channel open. Until "done" the
 * predecessor has given up nothing, so it goes on as before if the successor fails. Afterwards it
 * only finishes what its processes of fc-http have begun.
 *
 * The two may be of different versions: a change to these messages needs a new SUCCESSION_VERSION.
 */
#pragma once

#include "lease/server.h"

/*
 * The successor's side. The first takes over `predecessor`, a connection from port_reach_holder().
 * Only with `insist` does a server give way that is not draining. The second gives `route` the
 * requests that have been passed on.
 */
int succession_take(struct lease_server *server, int predecessor, bool insist);
void succession_hear(struct lease_server *server, connection_handler *route);

/* The predecessor's side. The first takes over `caller`, who has `asked` for the port. */
void succession_give(struct lease_server *server, int caller, const cJSON *asked);
void succession_pass_request(const struct lease_server *server, struct connection *connection);
