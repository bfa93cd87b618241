/*
 * A pool of prepared clones: restored, paused, and waiting for a request.
 *
 * Its server holds a socket to each one's keeper, and gives that socket to one taker. A keeper
 * whose socket is hung up ends, so the pool goes with its server. There is a server for each
 * *order*: all that is fixed once a clone has been restored.
 */
#pragma once

#include "base/message.h"
#include "clone/machine.h"

/* The keeper's end is SERVICE_LISTENER_FD in `fc-clone --prepare`. It is sent the order, answers
 * when it is ready, and then hears from its taker. */
#define PREPARED_POOL_PREPARE_FLAG "prepare"

/* {"folder", "closed", "request", "options", "host"}, which the caller owns. */
cJSON *prepared_pool_order(const struct machine_order *wanted);

/*
 * Connects to the pool for `order`, which lasts while the connection does. `options` gives
 * "prepared" and "linger". With `ask`:
 *   "hold"   it fills up, and is refilled as soon as a clone is taken;
 *   "fill"   likewise, and answers when it is full;
 *   "take"   it answers at once, with a keeper's socket if one waits, and is refilled when this
 *            connection ends: so the work does not compete with the request.
 */
int prepared_pool_connect(const cJSON *order, const cJSON *options, const char *ask);

int prepared_pool_serve(const char *name);
