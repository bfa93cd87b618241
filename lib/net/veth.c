#include "net/veth.h"

#include "base/container.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wait.h"
#include "net/conntrack.h"
#include "net/destination.h"
#include "net/policy.h"
#include "net/rules.h"

#include <arpa/inet.h>
#include <sched.h>
#include <stdio.h>
#include <sys/capability.h>

#define HOST_MAC "02:66:63:00:01:01"
#define SLOT_MAC "02:66:63:00:01:02"
#define NETWORK6 "fd66:6376:6d01"

enum { HOST_END = 1, SLOT_END = 2 };

struct end {
    char plain[2][INET6_ADDRSTRLEN], prefixed[2][INET6_ADDRSTRLEN + 4]; /* IPv4, IPv6 */
};

static uint32_t first_address(const struct pool_settings *settings, uint32_t *slots)
{
    struct destination range;

    destination_parse(settings->net.range, &range);
    *slots = 1U << (30 - range.length);
    return ntohl(inet_addr(range.address));
}

static uint32_t network_of(const struct pool_settings *settings, int index)
{
    uint32_t slots;
    return first_address(settings, &slots) + 4 * (uint32_t)index;
}

static struct end end_of(uint32_t network, uint32_t which)
{
    struct end end;

    inet_ntop(AF_INET, &(uint32_t){htonl(network + which)}, end.plain[0], sizeof end.plain[0]);
    snprintf(end.plain[1], sizeof end.plain[1], NETWORK6 ":%x:%x::%u", network >> 16,
             network & 0xffff, which);
    snprintf(end.prefixed[0], sizeof end.prefixed[0], "%s/30", end.plain[0]);
    snprintf(end.prefixed[1], sizeof end.prefixed[1], "%s/120", end.plain[1]);
    return end;
}

int veth_check(void)
{
    cap_t held = cap_get_proc();
    cap_flag_value_t network = CAP_CLEAR, namespaces = CAP_CLEAR;

    cap_get_flag(held, CAP_NET_ADMIN, CAP_EFFECTIVE, &network);
    cap_get_flag(held, CAP_SYS_ADMIN, CAP_EFFECTIVE, &namespaces);
    cap_free(held);
    if (in_container() &&
        (network != CAP_SET || namespaces != CAP_SET || net_sysctls_are_read_only()))
        return fail(
            ERROR_UNSUPPORTED,
            "--mode veth would need a privileged container, and root in it; use --mode user");
    if (network != CAP_SET || namespaces != CAP_SET)
        return fail(ERROR_UNSUPPORTED, "--mode veth needs CAP_NET_ADMIN, and CAP_SYS_ADMIN to make "
                                       "namespaces; run it as root, or use --mode user");
    /* This is the whole host's setting, and a killed process could not put it back. */
    if (file_number("/proc/sys/net/ipv4/ip_forward", "", 0) != 1)
        return fail(ERROR_UNSUPPORTED,
                    "--mode veth needs forwarding; as root, run: sysctl net.ipv4.ip_forward=1");
    return 0;
}

int veth_install(void)
{
    AUTO_FREE char *tag = random_hex(4);
    AUTO_FREE char *rules =
        xformat("table inet fcvm_%s {\nflags owner\n"
                "chain forward {\ntype filter hook forward priority 0\n"
                "oifname \"fcvm*\" ct state != { established, related } drop\n}\n"
                "chain leave {\ntype nat hook postrouting priority 100\n"
                "iifname \"fcvm*\" masquerade\n}\n}\n",
                tag);

    return rules_load(rules) ? 0 : -1;
}

static int set_up(struct links *links, const char *name, uint32_t network, bool host)
{
    struct end own = end_of(network, host ? HOST_END : SLOT_END);
    struct end other = end_of(network, host ? SLOT_END : HOST_END);

    if (link_configure(links, name) < 0 || link_up(links, name, 0, host ? HOST_MAC : SLOT_MAC) < 0)
        return -1;
    for (int i = 0; i < 2; i++)
        if (link_join(links, name, own.prefixed[i], other.plain[i], host ? SLOT_MAC : HOST_MAC,
                      !host) < 0)
            return -1;
    return 0;
}

/* A link is named for its addresses, so the kernel settles who has them, between pools too. */
static int claim(const struct pool_settings *settings, int netns)
{
    AUTO_LINKS struct links links;
    uint32_t slots, start;

    first_address(settings, &slots);
    random_bytes(&start, sizeof start);
    if (links_open(&links) < 0)
        return -1;
    for (uint32_t tried = 0; tried < slots; tried++) {
        int index = (int)((start + tried) % slots);
        uint32_t network = network_of(settings, index);
        AUTO_FREE char *name = xformat("fcvm%08x", network);
        if (link_add_veth(&links, name, HOST_MAC, UPLINK, netns) == 0)
            return set_up(&links, name, network, true) < 0 ? -1 : index;
        if (errno != EEXIST)
            return -1;
    }
    return fail(ERROR_UNSUPPORTED, "all %u slots of the range are in use; widen --range", slots);
}

int veth_attach(struct links *inside, int outside, const struct pool_settings *settings)
{
    AUTO_CLOSE int netns = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

    if (setns(outside, CLONE_NEWNET) < 0)
        return fail_errno("cannot return to the host's namespace");
    int index = claim(settings, netns);
    if (setns(netns, CLONE_NEWNET) < 0)
        return fail_errno("cannot enter the slot");
    return index < 0 || set_up(inside, UPLINK, network_of(settings, index), false) < 0 ? -1 : index;
}

/* Waiting to share a walk ties up the slot's addresses, so it is done only in a wide range. */
void veth_forget(const struct pool_settings *settings, int index, double batch_seconds)
{
    enum { WIDE_RANGE = 1024 };
    struct end slot = end_of(network_of(settings, index), SLOT_END);
    uint32_t slots;

    first_address(settings, &slots);
    conntrack_forget(slot.plain[0], slot.plain[1], slots >= WIDE_RANGE ? batch_seconds : 0);
}
