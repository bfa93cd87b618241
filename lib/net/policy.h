/* What a guest may reach, as the nftables rules of its slot. */
#pragma once

#include "net/host_view.h"
#include "net/pool_settings.h"

#define UPLINK "up0"

/* slirp4netns's own networks, in which some addresses stand for the host. */
#define SLIRP_NETWORK "192.0.0.128/25"
#define SLIRP_NETWORK6 "fd00::/64"

/* Behind a proxy: the addresses that stand for names, and where the relay listens. */
#define PROXY_NAMES "240.0.0.0/16"
enum { PROXY_TCP_PORT = 3128, PROXY_DNS_PORT = 5353 };

/* The caller frees the rules. */
char *policy_rules(const struct pool_settings *settings, const struct host_view *host);

/* Whether a slot needs a way out at all. */
bool policy_needs_uplink(const struct pool_settings *settings);
