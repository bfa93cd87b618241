/*
 * The lease server's connections. What each costs does not depend on how many there are.
 *
 * A stranger is one that waits for no lease: its request is arriving, or it has been answered.
 * Anyone can be one, so when the lobby is full the oldest gives way, once it has had a fair chance.
 * Until then, newcomers wait in the kernel's backlog.
 */
#pragma once

#include "lease/connection.h"

struct lobby {
    int events;  /* readable when lobby_serve() has work */
    size_t most; /* connections */
    size_t count, strangers;
    double resume_at;                     /* after accept(2) has met a shortage */
    TAILQ_HEAD(, connection) timed, over; /* the strangers, by deadline; those to be freed */
};

typedef void connection_handler(void *context, struct connection *connection);

int lobby_open(struct lobby *lobby, size_t most);

/* Call it when a connection is to change state, or has only its input left to wait for. */
void lobby_move(struct connection *connection, enum connection_state state);

/* If time alone will make room, *wake is lowered to then. */
bool lobby_has_room(const struct lobby *lobby, double *wake);

/* These give `route` each request that has become whole. */
void lobby_admit(struct lobby *lobby, int listener, connection_handler *route, void *context);
void lobby_serve(struct lobby *lobby, connection_handler *route, void *context);

/* Takes over the connection of an attendant, which has deadlines of its own. */
void lobby_adopt(struct lobby *lobby, int fd, const char *peer);

/* Ends the overdue, and frees what is over after telling `forget`. Returns the next deadline. */
double lobby_review(struct lobby *lobby, connection_handler *forget, void *context);
