#include "net/link.h"

#include "base/file.h"

#include <linux/if.h>
#include <linux/ip.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/inet.h>
#include <netlink/route/link/inet6.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>
#include <netlink/route/rule.h>
#include <sys/statvfs.h>

#define AUTO_ADDRESS __attribute__((cleanup(put_address)))

static void put_address(struct nl_addr **address)
{
    nl_addr_put(*address);
}

/* Addresses come from fcvm itself. */
static struct nl_addr *parse(const char *text, int family)
{
    struct nl_addr *address = NULL;

    if (nl_addr_parse(text, family, &address) < 0)
        abort();
    return address;
}

static int checked(int result, const char *what, const char *name)
{
    if (result >= 0)
        return result;
    errno = result == -NLE_EXIST ? EEXIST : result == -NLE_PERM ? EPERM : EIO;
    return fail(ERROR_SYSTEM, "cannot %s %s: %s", what, name, nl_geterror(result));
}

int links_open(struct links *links)
{
    links->socket = nl_socket_alloc();
    return checked(nl_connect(links->socket, NETLINK_ROUTE), "open", "netlink");
}

void links_close(struct links *links)
{
    nl_socket_free(links->socket);
    links->socket = NULL;
}

/* It uses netlink, since a sysctl could spin (see links_forward()). It fails where IPv6 is off. */
static void forgo_link_local_address(struct links *links, const char *name)
{
    struct rtnl_link *change = rtnl_link_alloc();

    rtnl_link_set_name(change, name);
    rtnl_link_inet6_set_addr_gen_mode(change, IN6_ADDR_GEN_MODE_NONE);
    rtnl_link_add(links->socket, change, 0);
    rtnl_link_put(change);
}

bool net_sysctls_are_read_only(void)
{
    struct statvfs mount;

    return statvfs("/proc/sys/net", &mount) == 0 && mount.f_flag & ST_RDONLY;
}

/* Netlink can change a link's IPv4 settings, but neither its IPv6 ones nor the namespace's. */
int link_configure_to_forward(struct links *links, const char *name)
{
    struct rtnl_link *change = rtnl_link_alloc();

    rtnl_link_set_name(change, name);
    rtnl_link_inet_set_conf(change, IPV4_DEVCONF_FORWARDING, 1);
    rtnl_link_inet_set_conf(change, IPV4_DEVCONF_ROUTE_LOCALNET, 1);
    rtnl_link_inet_set_conf(change, IPV4_DEVCONF_RP_FILTER, 0);
    int result = rtnl_link_add(links->socket, change, 0);
    rtnl_link_put(change);
    forgo_link_local_address(links, name);
    return checked(result, "configure", name);
}

int link_configure(struct links *links, const char *name)
{
    static const char *const settings[][3] = {{"ipv4", "route_localnet", "1"},
                                              {"ipv4", "rp_filter", "0"},
                                              {"ipv6", "accept_dad", "0"},
                                              {"ipv6", "accept_ra", "0"}};

    for (size_t i = 0; i < COUNT(settings); i++) {
        AUTO_FREE char *path =
            xformat("/proc/sys/net/%s/conf/%s/%s", settings[i][0], name, settings[i][1]);
        if (file_poke(path, "%s", settings[i][2]) < 0 && !(errno == ENOENT && strstr(path, "ipv6")))
            return -1;
    }
    forgo_link_local_address(links, name);
    return 0;
}

static int index_of(struct links *links, const char *name)
{
    struct rtnl_link *link;

    if (checked(rtnl_link_get_kernel(links->socket, 0, name, &link), "find", name) < 0)
        return -1;
    int index = rtnl_link_get_ifindex(link);
    rtnl_link_put(link);
    return index;
}

/*
 * The kernel retries these writes at full speed for as long as anyone holds its lock on links. A
 * request by netlink sleeps on that lock instead, and returns at a moment when it is free.
 */
int links_forward(struct links *links)
{
    if (index_of(links, "lo") < 0 || file_poke("/proc/sys/net/ipv4/ip_forward", "1") < 0 ||
        index_of(links, "lo") < 0)
        return -1;
    file_poke("/proc/sys/net/ipv6/conf/all/forwarding", "1");
    return 0;
}

int link_up(struct links *links, const char *name, int mtu, const char *mac)
{
    struct rtnl_link *change = rtnl_link_alloc();
    AUTO_ADDRESS struct nl_addr *hardware = mac ? parse(mac, AF_LLC) : NULL;

    rtnl_link_set_name(change, name);
    rtnl_link_set_flags(change, IFF_UP);
    if (mtu)
        rtnl_link_set_mtu(change, (unsigned)mtu);
    if (hardware)
        rtnl_link_set_addr(change, hardware);
    int result = rtnl_link_add(links->socket, change, 0);
    rtnl_link_put(change);
    return checked(result, "bring up", name);
}

static int change_address(struct links *links, int index, const char *text, bool add)
{
    AUTO_ADDRESS struct nl_addr *local = parse(text, AF_UNSPEC);
    struct rtnl_addr *address = rtnl_addr_alloc();

    rtnl_addr_set_ifindex(address, index);
    rtnl_addr_set_local(address, local);
    rtnl_addr_set_flags(address, IFA_F_NODAD);
    int result = (add ? rtnl_addr_add : rtnl_addr_delete)(links->socket, address, 0);
    rtnl_addr_put(address);
    return result;
}

static int add_neighbour(struct links *links, int index, struct nl_addr *peer, const char *mac)
{
    AUTO_ADDRESS struct nl_addr *hardware = parse(mac, AF_LLC);
    struct rtnl_neigh *neighbour = rtnl_neigh_alloc();

    rtnl_neigh_set_ifindex(neighbour, index);
    rtnl_neigh_set_dst(neighbour, peer);
    rtnl_neigh_set_lladdr(neighbour, hardware);
    rtnl_neigh_set_state(neighbour, NUD_PERMANENT);
    int result = rtnl_neigh_add(links->socket, neighbour, NLM_F_CREATE | NLM_F_REPLACE);
    rtnl_neigh_put(neighbour);
    return result;
}

static int add_default_route(struct links *links, int index, struct nl_addr *gateway)
{
    AUTO_ADDRESS struct nl_addr *anywhere = parse("default", nl_addr_get_family(gateway));
    struct rtnl_route *route = rtnl_route_alloc();
    struct rtnl_nexthop *hop = rtnl_route_nh_alloc();

    rtnl_route_nh_set_ifindex(hop, index);
    rtnl_route_nh_set_gateway(hop, gateway);
    rtnl_route_add_nexthop(route, hop);
    rtnl_route_set_dst(route, anywhere);
    int result = rtnl_route_add(links->socket, route, 0);
    rtnl_route_put(route);
    return result;
}

int link_join(struct links *links, const char *name, const char *address, const char *peer,
              const char *peer_mac, bool default_route)
{
    AUTO_ADDRESS struct nl_addr *other = parse(peer, AF_UNSPEC);
    int index = index_of(links, name);

    if (index < 0)
        return -1;
    int result = change_address(links, index, address, true);
    if (nl_addr_get_family(other) == AF_INET6 &&
        (result == -NLE_NOACCESS || result == -NLE_OPNOTSUPP || result == -NLE_AF_NOSUPPORT))
        return 0;
    if (result == 0 && peer_mac)
        result = add_neighbour(links, index, other, peer_mac);
    if (result == 0 && default_route)
        result = add_default_route(links, index, other);
    return checked(result, "set up", address);
}

static int add_local_route(struct links *links, uint32_t table, struct nl_addr *from,
                           struct nl_addr *to)
{
    enum { LOOPBACK_INDEX = 1 };
    struct rtnl_route *route = rtnl_route_alloc();
    struct rtnl_nexthop *hop = rtnl_route_nh_alloc();

    rtnl_route_nh_set_ifindex(hop, LOOPBACK_INDEX);
    rtnl_route_add_nexthop(route, hop);
    rtnl_route_set_table(route, table);
    rtnl_route_set_type(route, RTN_LOCAL);
    rtnl_route_set_scope(route, RT_SCOPE_HOST);
    rtnl_route_set_dst(route, to);
    rtnl_route_set_pref_src(route, from);
    int result = rtnl_route_add(links->socket, route, 0);
    rtnl_route_put(route);
    return result;
}

int links_loop_unmarked_icmp(struct links *links, const char *from, const char *to)
{
    enum { TABLE = 100 };
    AUTO_ADDRESS struct nl_addr *source = parse(from, AF_UNSPEC);
    AUTO_ADDRESS struct nl_addr *peer = parse(to, AF_UNSPEC);
    struct rtnl_rule *rule = rtnl_rule_alloc();
    int family = nl_addr_get_family(peer), result = add_local_route(links, TABLE, source, peer);

    rtnl_rule_set_family(rule, family);
    rtnl_rule_set_iif(rule, "lo");
    rtnl_rule_set_ipproto(rule, family == AF_INET ? IPPROTO_ICMP : IPPROTO_ICMPV6);
    rtnl_rule_set_mark(rule, 0);
    rtnl_rule_set_mask(rule, UINT32_MAX);
    rtnl_rule_set_action(rule, FR_ACT_TO_TBL);
    rtnl_rule_set_table(rule, TABLE);
    if (result == 0)
        result = rtnl_rule_add(links->socket, rule, 0);
    rtnl_rule_put(rule);
    return checked(result, "route ICMP to", to);
}

int link_remove_address(struct links *links, const char *name, const char *address)
{
    int index = index_of(links, name);
    return index < 0 ? -1
                     : checked(change_address(links, index, address, false), "remove", address);
}

int link_add_veth(struct links *links, const char *name, const char *mac, const char *peer,
                  int netns)
{
    AUTO_ADDRESS struct nl_addr *hardware = parse(mac, AF_LLC);
    struct rtnl_link *near = rtnl_link_veth_alloc(), *far = rtnl_link_veth_get_peer(near);

    rtnl_link_set_name(near, name);
    rtnl_link_set_addr(near, hardware);
    rtnl_link_set_name(far, peer);
    rtnl_link_set_ns_fd(far, netns);
    int result = rtnl_link_add(links->socket, near, NLM_F_CREATE | NLM_F_EXCL);
    rtnl_link_put(far);
    rtnl_link_put(near);
    return checked(result, "make the link", name);
}
