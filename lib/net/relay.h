/*
 * Carries all of one guest's traffic to a proxy.
 *
 * The guest knows nothing of the proxy, nor its password. Its slot has no uplink: DNS is answered
 * here with made-up addresses, every TCP connection is redirected here, and the address it was
 * aimed at gives the name to ask the proxy for. So nothing can go round, DNS included.
 */
#pragma once

#include "base/child.h"
#include "net/slot.h"

struct relay {
    struct child process;
    int errors; /* a line for each connection that failed */
    char *last_error;
};

/* Zeroed, a relay is stopped. */
int relay_start(struct relay *relay, const struct slot *slot, const char *proxy);
const char *relay_last_error(struct relay *relay);
void relay_stop(struct relay *relay);
