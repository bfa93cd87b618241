/*
 * The process that makes slots' namespaces, in a child of its own for each. A pool has threads, and
 * a child of theirs could inherit a lock of libnl's or nftables' that another thread held. This one
 * has none.
 */
#pragma once

#include "base/message.h"
#include "net/policy.h"

/* Call it before any thread is started. Should that process end, so does this one. */
int slot_maker_start(void);

/* Gives a slot's descriptors, and returns {"index", "ipv6"}, which the caller owns. */
cJSON *slot_maker_make(const struct pool_settings *settings, const struct host_view *host,
                       struct fds *fds);
