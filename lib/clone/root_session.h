/*
 * The session of the browser's debugging pipe, of which there is one for its whole life. A clone's
 * only client has it, and its messages pass unread. Else it carries those of session_hub.h.
 *
 * Whoever does not begin with the standby tab waits until that is an ordinary one, and hears
 * nothing of it.
 */
#pragma once

#include "agent/channel.h"
#include "cdp/standby_tab.h"

/* The ids of the keeper's own commands. Those of close_standby_tab.h are -1. */
enum {
    ROOT_BARRIER_ID = -2,
    KEEPER_COMMAND_ID = -2000000000, /* on any session; no client is to see the reply */
};

/* The caller sets the first two, and zeroes the rest. */
struct root_session {
    struct channel *channel;
    const struct standby_tab *standby; /* until it has been taken, or passed over */
    const struct standby_tab *closing; /* until its twin has gone */
    bool awaits_barrier;
    struct buf held; /* what was sent meanwhile */
};

/* Makes the standby tab, if there is one, an ordinary blank tab. */
void root_session_pass_over_standby(struct root_session *root);

void root_session_send(struct root_session *root, const char *text);

/* Whether a message of the browser's is to be passed on. */
bool root_session_hear(struct root_session *root, const char *text, size_t length);

void root_session_free(struct root_session *root);
