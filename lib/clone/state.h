/*
 * The states of a clone's life. Each clone belongs to one process, its keeper (keeper.c), and only
 * clone_move() changes its state.
 *
 *   STARTING --prepare--> PREPARED      restored ahead, and paused until a request takes it
 *       |                    |
 *     offer                offer
 *       v                    |
 *   OFFERED <----------------'          its line is out, and it must be claimed within 10 s
 *       |    \
 *     claim   `--keep--> KEPT_UNUSED    with --keep, or for a lease that outlasts its connections
 *       v                    |
 *   CLAIMED                claim
 *    |    |                  v
 *    |   fail          KEPT_CLAIMED <--claim--.
 *    |    v              ^   |                |
 *    |  FAILING --keep---'   `--leave--> KEPT_IDLE
 *    |    |       (with --keep-failed)
 *  leave leave
 *    v    v
 * RELEASED  ENDED <--end-- any state: by rm, --ttl, --idle, a signal or a crash
 *
 * A kept clone is claimed while it has any client but views; see reception.h.
 *
 * RELEASED is the one end that follows a whole, ordinary request, so only then does the clone teach
 * the working set.
 */
#pragma once

#include <stdbool.h>

enum clone_state {
    CLONE_STARTING,
    CLONE_PREPARED,
    CLONE_OFFERED,
    CLONE_CLAIMED,
    CLONE_FAILING, /* its claimant has said that the request failed */
    CLONE_KEPT_UNUSED,
    CLONE_KEPT_CLAIMED,
    CLONE_KEPT_IDLE,
    CLONE_RELEASED,
    CLONE_ENDED,
    CLONE_STATES
};

enum clone_event {
    CLONE_PREPARE,
    CLONE_OFFER,
    CLONE_KEEP,
    CLONE_CLAIM,
    CLONE_FAIL,
    CLONE_LEAVE,
    CLONE_END,
    CLONE_EVENTS
};

/* An event that the drawing has no arrow for changes nothing. */
enum clone_state clone_state_after(enum clone_state state, enum clone_event event);

bool clone_state_is_kept(enum clone_state state);
bool clone_state_is_used(enum clone_state state); /* it has had a client */
bool clone_state_is_over(enum clone_state state);

/* As `fc-clone ls` shows it. */
const char *clone_state_name(enum clone_state state);
