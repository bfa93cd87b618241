/*
 * A slot: a network namespace with a tap for one guest, and the policy around it.
 *
 * It is nothing but descriptors, so it vanishes when they are closed, and no slot is used twice.
 * This is the side that checks one out of fc-netslot's pool.
 */
#pragma once

#include "base/message.h"
#include "net/pool_settings.h"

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
    pid_t helper;  /* its slirp4netns, or 0 */
    bool has_ipv6; /* without, it cannot even refuse a connection over IPv6 */
    bool announced;
};

/* A connection that keeps a replay server, and where that listens. The pool holds it too. */
struct replay_hold {
    int connection;
    struct replay_ports ports;
};

/* Starts the pool for these settings, if need be, and returns a connection that keeps it. */
int net_hold(const struct net_settings *settings, const struct replay_hold *replay);

/*
 * Asks for a slot, and later waits for it. A `closed` slot reaches only what is allowed by name.
 * `replay` is NULL unless the settings have captures. Call slot_release() even if these fail.
 */
int slot_request(struct slot *slot, const struct net_settings *settings, bool closed,
                 const struct replay_hold *replay);
int slot_await(struct slot *slot, double deadline);

/* Joins the slot's user namespace, if it has its own. There is no way back. */
int slot_adopt(const struct slot *slot);

/* Tells the pool that the clone is ready, unless it has been told. */
void slot_announce(struct slot *slot);

void slot_release(struct slot *slot);
