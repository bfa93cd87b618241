/* Links, addresses, routes and neighbours, in the network namespace where `links` was opened. */
#pragma once

#include <stdbool.h>

struct links {
    struct nl_sock *socket;
};

#define AUTO_LINKS __attribute__((cleanup(links_close)))

int links_open(struct links *links);
void links_close(struct links *links);

/* Lets a link in the current namespace carry 127.0.0.0/8, and spares it IPv6's start-up delays. */
int link_configure(struct links *links, const char *name);

/* Turns on forwarding in the current namespace; for IPv6, only if it is there. */
int links_forward(struct links *links);

/* They are in most containers, and then the last two fail. */
bool net_sysctls_are_read_only(void);

/* What both of those would do for one link and IPv4, with no sysctl. */
int link_configure_to_forward(struct links *links, const char *name);

/* An `mtu` of 0 and a NULL `mac` are left as they are. */
int link_up(struct links *links, const char *name, int mtu, const char *mac);

/*
 * Gives a link an ADDRESS/LENGTH and a peer, which may be made the default route. With `peer_mac`
 * the neighbour is permanent, so no packet ever waits for it. IPv6 is skipped where it is off.
 */
int link_join(struct links *links, const char *name, const char *address, const char *peer,
              const char *peer_mac, bool default_route);

/* Routes the ICMP that this namespace itself sends to one address through lo, unless it has a mark.
 */
int links_loop_unmarked_icmp(struct links *links, const char *from, const char *to);

int link_remove_address(struct links *links, const char *name, const char *address);

/*
 * A veth pair with its peer in the namespace `netns`. Sets errno to EEXIST if `name` is taken. It
 * has its MAC from the start, since udev replaces that of a link which was made without one.
 */
int link_add_veth(struct links *links, const char *name, const char *mac, const char *peer,
                  int netns);
