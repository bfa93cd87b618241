/*
 * Who becomes a clone's client, and what a client's coming, speaking and going mean for the clone.
 *
 * A clone that is not kept ends with its claimant, which is its first client; those beside it
 * neither end it nor prolong it. A view claims nothing, and only its input counts against --idle.
 */
#pragma once

#include "clone/clone.h"

/* Lets in or refuses each visitor that has shown a secret, unless it is to wait for its turn. */
void reception_admit(struct clone *clone);

/* Acts on the entries of clients_watch(). */
void reception_hear(struct clone *clone, const struct pollfd *fds);

/* Removes the clients that have left, or cannot go on. Returns whether there were any. */
bool reception_see_off(struct clone *clone);

/* Tells every client that the clone has ended, for its `ending` and with the last error. */
void reception_announce_end(struct clone *clone);
