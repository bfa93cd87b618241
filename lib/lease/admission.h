/*
 * Accepting and closing the lease server's connections, each at a constant cost.
 *
 * Anyone can hold a connection open. So a full server closes its oldest stranger (see connection.h)
 * once that is two seconds old. Until then, new connections wait in the kernel's backlog.
 */
#pragma once

#include "lease/connection.h"

typedef void connection_handler(void *context, struct connection *connection);

int admission_open(struct connections *all, size_t most);

/* If time alone will make room, *wake is lowered to then. */
bool admission_has_room(const struct connections *all, double *wake);

/* These give `route` each request that has become whole. */
void admission_accept(struct connections *all, int listener, connection_handler *route,
                      void *context);
void admission_serve(struct connections *all, connection_handler *route, void *context);

/* The same for a socket, which it takes over, from which another server has read `request`. */
void admission_adopt(struct connections *all, int fd, struct buf *request,
                     connection_handler *route, void *context);

/* Ends overdue connections, and frees ended ones after `forget`. Returns the next deadline. */
double admission_review(struct connections *all, connection_handler *forget, void *context);
