/*
 * A clone's clients, and which of the browser's messages go to which. Either there is only ever
 * one, which has the root session, or each has a session of its own.
 */
#pragma once

#include "clone/cdp_session.h"
#include "clone/gateway.h"

enum { CLIENTS_MAX = 16 };

struct clone_client {
    struct websocket socket;
    int number; /* from 1, in order of arrival; 0 for a view */
    bool is_local, takes_turns;
    struct cdp_session session; /* the only client's has just its `fault`, and refuses commands */
};

/* Zeroed, there are none. */
struct clients {
    struct root_session root;
    struct session_hub hub;                 /* unless there is only ever one */
    struct clone_client *each[CLIENTS_MAX]; /* in order of arrival */
    size_t count;
    int numbered; /* so far */
};

/* `standby` may be NULL. It is of no use to clients that each have their `own_sessions`. */
void clients_open(struct clients *clients, struct channel *channel,
                  const struct standby_tab *standby, bool own_sessions);
void clients_close(struct clients *clients);

/* Takes over a visitor's socket. There must be room. */
struct clone_client *clients_add(struct clients *clients, struct visitor *visitor);
void clients_remove(struct clients *clients, size_t index);

/* These give NULL if there is none. */
struct clone_client *clients_numbered(const struct clients *clients, int number);
struct clone_client *clients_in_turn(const struct clients *clients);

/* Those that are not views. */
size_t clients_at_work(const struct clients *clients);

/* These pass a message on. The second may change `text`. */
void clients_send(struct clients *clients, struct clone_client *from, const char *text);
void clients_hear(struct clients *clients, char *text, size_t length);

/* Fills in CLIENTS_MAX entries. `may_send` is false while the guest has a backlog. */
void clients_watch(const struct clients *clients, struct pollfd *fds, bool may_send);

/* The unread bytes for which the browser may be held up: a client's, if it has no company. */
size_t clients_backlog(const struct clients *clients);

/* Call it before each wait. */
void clients_flush(struct clients *clients);
