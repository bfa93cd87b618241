/* NAT64 (RFC 6052): IPv6 addresses that a translator turns into the IPv4 address inside them. */
#pragma once

#include "base/strings.h"
#include "net/destination.h"

/* The well-known prefix, and on a host that has only IPv6, those that its resolver gives away. */
struct strings nat64_find_prefixes(void);

/* The prefix in an address of ipv4only.arpa (RFC 7050), which the caller frees; or NULL. */
char *nat64_prefix_in(const struct in6_addr *address);

/* The IPv6 addresses under `prefix` that stand for an IPv4 destination. */
struct destination nat64_embed(const struct destination *prefix, const struct destination *v4);
