/*
 * The client's side of a replay server, which is all that a replayed slot leads to.
 *
 * A descriptor's "net" names the captures and not the server's ports, so whoever needs the server
 * starts it if it has gone.
 */
#pragma once

#include "net/slot.h"

/*
 * Returns a connection that keeps the server for these captures. The caller owns *server:
 * {"http":PORT, "https":PORT, "dns":PORT, "pid":N, "tls":[the sites' HTTPS ports]}.
 */
int replay_hold(const struct replay_settings *settings, cJSON **server);

/* net_hold() and slot_request(), with the replay server that the settings name, if any. */
int replay_net_hold(const struct net_settings *net);
int replay_slot_request(struct slot *slot, const struct net_settings *net, bool closed);

struct replay {
    int held;
    cJSON *net, *server;
};

/* `log` may be NULL. Call replay_close() even if this fails. */
int replay_open(struct replay *replay, const struct strings *files, const char *log, double linger);
void replay_close(struct replay *replay);

/* Makes a request a replayed one. */
int replay_direct(const struct replay *replay, cJSON *request);

/* The server's "hits", "misses" and so on, which the caller owns. */
cJSON *replay_counts(const struct replay *replay);
