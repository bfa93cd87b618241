/* Builds one slot. */
#pragma once

#include "base/child.h"
#include "base/message.h"
#include "net/policy.h"

struct built_slot {
    struct fds fds;     /* as slot.h lists them */
    struct child slirp; /* in user mode */
    int index;          /* in veth mode, else -1 */
    int claim;          /* in veth mode: keeps its addresses from other slots; else -1 */
    bool has_ipv6;
};

/* `host` is from host_view_take(), and `batch_seconds` is as for conntrack_forget(). Call
 * slot_demolish() even if this fails. */
int slot_build(struct built_slot *slot, const struct pool_settings *settings,
               const struct host_view *host, double batch_seconds);

/* Lets go of it, and tidies up once its user has too. */
void slot_demolish(struct built_slot *slot, const struct pool_settings *settings,
                   double batch_seconds);

/* Checks that this host can build such slots, and does what they all need. */
int slots_prepare(const struct pool_settings *settings);
