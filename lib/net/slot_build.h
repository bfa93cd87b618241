/* Builds one slot. */
#pragma once

#include "base/child.h"
#include "base/message.h"
#include "net/policy.h"

struct built_slot {
    struct fds fds;     /* as slot.h lists them */
    struct child slirp; /* in user mode */
    int index;          /* in veth mode, else -1 */
};

/* `host` is from host_view_take(). Call slot_demolish() even if this fails. */
int slot_build(struct built_slot *slot, const struct pool_settings *settings,
               const struct host_view *host);

/* Lets go of it, and tidies up once its user has too. */
void slot_demolish(struct built_slot *slot, const struct pool_settings *settings);

/* Checks that this host can build such slots, and does what they all need. */
int slots_prepare(const struct pool_settings *settings);
