/*
 * Letting connections in to the lease server, and showing them out. What each costs does not depend
 * on how many there are.
 *
 * Anyone can be a stranger, so when the server is full the oldest of those gives way, once it has
 * had two seconds. Until then, newcomers wait in the kernel's backlog.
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

/* Ends the overdue, and frees what is over after telling `forget`. Returns the next deadline. */
double admission_review(struct connections *all, connection_handler *forget, void *context);
