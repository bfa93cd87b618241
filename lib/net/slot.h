/*
 * A slot: a network namespace with a tap for one guest, and the policy around it.
 *
 * It is nothing but descriptors, so it vanishes when they are closed, and no slot is used twice.
 * This is the side that checks one out of fc-netslot's pool.
 */
#pragma once

#include "base/message.h"
#include "base/options.h"

#define SLOT_DEFAULT_RANGE "10.213.0.0/16"

enum {
    SLOT_NETNS,
    SLOT_USERNS,
    SLOT_REFUSALS, /* see refusal.h */
    SLOT_UPLINK,   /* a pipe that keeps slirp4netns alive, and breaks if that dies */
    SLOT_PROXY_TCP,
    SLOT_PROXY_DNS, /* these two only with a proxy */
};

struct slot {
    int server;
    struct fds fds;
};

/* The keys of a descriptor's "net". */
extern const struct option_spec net_options[];

/* Checks a descriptor's "net", or NULL, and returns a copy with defaults, which the caller owns. */
cJSON *net_settings(const cJSON *net);

/* Starts the pool for these settings, if need be, and returns a connection that keeps it. */
int net_hold(const cJSON *settings);

/*
 * Asks for a slot, and later waits for it. A `closed` slot reaches only what is allowed by name.
 * Call slot_release() even if these fail.
 */
int slot_request(struct slot *slot, const cJSON *settings, bool closed);
int slot_await(struct slot *slot, double deadline);

/* Joins the slot's user namespace, if it has its own. There is no way back. */
int slot_adopt(const struct slot *slot);

/* Tells the pool, once, that the clone is ready. */
void slot_announce(const struct slot *slot);

void slot_release(struct slot *slot);
