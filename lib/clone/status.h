/* What a keeper tells its own clients, which is not the browser's word. See cdp_ask_keeper(). */
#pragma once

#include "clone/clone.h"

/* Queues a message for a client, and frees it. */
void status_tell(struct clone_client *client, cJSON *message);

/* Answers a message that starts with CDP_KEEPER_PREFIX. */
void status_answer(struct clone *clone, struct clone_client *client, const char *question);

/* Forgets the refusals and the proxy's errors so far, which are not a new client's. */
void status_reset(struct clone *clone);

/* Once a recorded clone has ended: gives its capture a while to ask for the record. */
void status_linger(struct clone *clone);
