/*
 * The loop of an offered clone. It relays CDP between the clients and the guest, answers the
 * control socket, and turns what happens into the events of state.h.
 */
#pragma once

#include "clone/clone.h"

enum { CLAIM_SECONDS = 10 };

/*
 * Waits, and handles what came. A failure ends the clone, and its clients are told why; that is
 * ERROR_UNCLAIMED if nobody came.
 */
int clone_turn(struct clone *clone);
