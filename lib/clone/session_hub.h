/*
 * The keeper's own session with a browser that several clients share. It makes each client's
 * session inside this one, so that a fork can end them all by detaching one.
 */
#pragma once

#include "clone/cdp_envelope.h"
#include "clone/root_session.h"

struct session_hub {
    struct channel *channel;
    bool is_open;
    char id[CDP_ID_MAX + 1]; /* "" if the guest has no sessions */
    int last_id;             /* of our commands, which count down */
    size_t abandoned;        /* sessions that are being made for clients that have left */
    bool has_lost_session;   /* set by whoever ends one; see session_tree_restore() */
};

/* It is open once the browser has answered. */
void session_hub_begin(struct session_hub *hub, struct root_session *root);

/* Queues a command, frees `params`, which may be NULL, and returns the id of its reply. */
int session_hub_ask(struct session_hub *hub, const char *method, cJSON *params);
void session_hub_detach(struct session_hub *hub, const char *session);

/* A message that is no client's. */
void session_hub_hear(struct session_hub *hub, const struct cdp_message *message);

/* Copies the id of a new session out of a reply, or leaves "" if that has none. */
void session_hub_read_id(const cJSON *reply, char id[CDP_ID_MAX + 1]);
