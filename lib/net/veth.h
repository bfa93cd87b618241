/* A slot's uplink in veth mode: a pair of links, four addresses, and NAT on the host. */
#pragma once

#include "net/link.h"
#include "net/pool_settings.h"

/* Whether this process and this host can do it. */
int veth_check(void);

/* Adds the host's rules. The kernel removes them when this process ends. */
int veth_install(void);

/* Called inside a new slot; `outside` is the host's namespace. Returns the slot's number. */
int veth_attach(struct links *inside, int outside, const struct pool_settings *settings);

/* conntrack_forget(), for a slot's addresses. */
void veth_forget(const struct pool_settings *settings, int index, double batch_seconds);
