/* A proxy that a lease's client has named. It is the host, not the guest, that connects to it. */
#pragma once

#include "net/settings.h"

/*
 * Fails with ERROR_BLOCKED unless the policy lets a clone reach settings->proxy. That then gets the
 * address in the place of its name, which could lead elsewhere the next time.
 */
int strangers_proxy_admit(struct net_settings *settings);
