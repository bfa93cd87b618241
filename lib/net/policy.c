/*
 * The rules live in the slot's own namespace, where neither the guest nor its VMM has any power,
 * and judge packets by address. So redirects, names and DNS rebinding change nothing.
 */
#include "net/policy.h"

#include "base/file.h"
#include "base/text.h"
#include "net/destination.h"
#include "net/guest.h"
#include "net/link.h"
#include "net/verdicts.h"

#include <arpa/inet.h>

/* systemd-resolved's stub hears only the link "lo". Its proxy hears a veth too. */
#define RESOLVED_STUB "127.0.0.53"
#define RESOLVED_PROXY "127.0.0.54"

#define DNS "meta l4proto { tcp, udp } th dport 53"

bool policy_needs_uplink(const struct pool_settings *settings)
{
    if (settings->replayed)
        return true;
    return !settings->proxied && (!settings->closed || settings->net.allow.count);
}

static void add_rule(struct buf *rules, const struct destination *to, const char *verdict)
{
    buf_printf(rules, "%s daddr %s/%d ", to->v6 ? "ip6" : "ip", to->address, to->length);
    if (to->port)
        buf_printf(rules, "meta l4proto { tcp, udp } th dport %d ", to->port);
    buf_printf(rules, "%s\n", verdict);
}

/* Writes where each of the guest's resolvers leads, or with `nat` false, that it may be asked. */
static void add_dns(struct buf *rules, const struct strings *resolvers, bool nat)
{
    static const char *const asked[] = {GUEST_DNS_FIRST, GUEST_DNS_SECOND, GUEST_DNS6};
    bool taken[COUNT(asked)] = {0};
    struct destination to;

    STRINGS_EACH (text, *resolvers) {
        if (destination_parse(text, &to) < 0)
            continue;
        size_t which = to.v6 ? 2 : taken[0];
        const char *family = to.v6 ? "ip6" : "ip";
        if (taken[which])
            continue;
        taken[which] = true;
        buf_printf(rules, "%s daddr %s " DNS, family, asked[which]);
        if (nat)
            buf_printf(rules, " dnat %s to %s%s%s:%d\n", family, to.v6 ? "[" : "", to.address,
                       to.v6 ? "]" : "", to.port ? to.port : 53);
        else
            buf_add_text(rules, " accept\n");
    }
}

/* Wherever a replayed guest aims, all that it may send is turned to the replay server. */
static void add_replay(struct buf *rules, const struct replay_ports *server)
{

    buf_printf(rules, "meta nfproto ipv4 udp dport 53 dnat ip to 127.0.0.1:%d\n", server->dns);
    STRINGS_EACH (port, server->tls)
        buf_printf(rules, "meta nfproto ipv4 tcp dport %s dnat ip to 127.0.0.1:%d\n", port,
                   server->https);
    buf_printf(rules, "meta nfproto ipv4 meta l4proto tcp dnat ip to 127.0.0.1:%d\n", server->http);
}

static void add_guest_chain(struct buf *rules, const struct pool_settings *settings,
                            const struct host_view *host, const struct strings *resolvers)
{
    AUTO_VERDICTS struct verdicts verdicts = verdicts_list(settings, host);
    bool proxied = settings->proxied, closed = settings->closed;

    buf_add_text(rules, "chain guest {\n"
                        "ip saddr != " GUEST_ADDRESS " drop\n"
                        "ip6 saddr != " GUEST_ADDRESS6 " drop\n"
                        "ct state established,related accept\n"
                        "ct state != new drop\n"
                        "limit rate over 500/second burst 2000 packets drop\n");
    if (settings->replayed) {
        buf_add_text(rules, "meta nfproto ipv4 udp dport 53 accept\n"
                            "meta nfproto ipv4 tcp dport != 53 accept\n"
                            "goto refuse\n}\n");
        return;
    }
    if (proxied && !closed)
        buf_add_text(rules, "ip daddr " GUEST_DNS_FIRST " udp dport 53 accept\n");
    if (proxied)
        buf_add_text(rules, "meta l4proto != tcp goto refuse\nmeta nfproto ipv6 goto refuse\n");
    else if (!closed)
        add_dns(rules, resolvers, false);

    /* NAT64 may ignore the ninth byte, so a value other than zero there could dodge the rules. */
    STRINGS_EACH (prefix, settings->nat64)
        if (!ends_with(prefix, "/96"))
            buf_printf(rules, "ip6 daddr %s @nh,256,8 != 0 goto refuse\n", prefix);
    ARRAY_EACH (each, verdicts.each, verdicts.count)
        add_rule(rules, &each->to, each->accepts ? "accept" : "goto refuse");
    buf_add_text(rules, "goto refuse\n}\n");
}

/*
 * A browser tries IPv6 first, and waits 300 ms for an answer before it tries IPv4. So what the host
 * cannot route is refused here. An ICMP error would not do: the guest's kernel disregards one that
 * comes before its connect() has returned.
 */
static void add_forward_chain(struct buf *rules, const struct pool_settings *settings,
                              const struct host_view *host)
{
    bool goes_on = settings->net.mode != NET_VETH || host->forwards6;
    struct destination to;

    buf_add_text(rules, "chain forward {\ntype filter hook forward priority 0\n"
                        "tcp flags syn tcp option maxseg size set rt mtu\n"
                        "ct state != new accept\n");
    STRINGS_EACH (text, goes_on ? host->routes6 : host->addresses)
        if (destination_parse(text, &to) == 0 && to.v6)
            add_rule(rules, &to, "accept");
    buf_add_text(rules, "meta nfproto ipv6 meta l4proto tcp reject with tcp reset\n}\n");
}

/*
 * The mark is for lift_icmp_limit(), in slot_maker.c. IPv6 cannot be forwarded at all, so its
 * connections are reset, as where the host has no route for them.
 */
static void add_chains_for_want_of_sysctls(struct buf *rules)
{
    buf_add_text(rules, "chain reroute {\ntype route hook output priority -150\n"
                        "meta l4proto { icmp, icmpv6 } meta mark set 1\n}\n"
                        "chain unforwarded {\ntype filter hook prerouting priority -140\n"
                        "meta nfproto ipv6 meta l4proto tcp reject with tcp reset\n}\n");
}

static bool resolved_has_proxy(void)
{
    AUTO_FREE char *bound = xformat(": %08X:0035 ", inet_addr(RESOLVED_PROXY));
    AUTO_BUF struct buf sockets = {0};

    file_read(AT_FDCWD, "/proc/net/udp", 16 * MIB, &sockets);
    return strstr(buf_text(&sockets), bound);
}

static struct strings choose_resolvers(const struct net_settings *net, const struct host_view *host)
{
    struct strings resolvers = {0};

    STRINGS_EACH (text, net->dns.count ? net->dns : host->resolvers) {
        bool stub = !strcmp(text, RESOLVED_STUB) || !strcmp(text, RESOLVED_STUB ":53");
        strings_add(
            &resolvers,
            xstrdup(stub && net->mode == NET_VETH && resolved_has_proxy() ? RESOLVED_PROXY : text));
    }
    return resolvers;
}

char *policy_rules(const struct pool_settings *settings, const struct host_view *host)
{
    AUTO_STRINGS struct strings resolvers = choose_resolvers(&settings->net, host);
    struct buf rules = {0};

    buf_add_text(&rules, "table inet fcvm {\n"
                         "chain refuse {\nreject with icmpx type admin-prohibited\n}\n");
    add_guest_chain(&rules, settings, host, &resolvers);

    /* Packets are judged before translation and routing, so by where the guest aimed them. */
    buf_add_text(&rules, "chain arrive {\ntype filter hook prerouting priority -150; policy drop\n"
                         "iifname " GUEST_TAP " goto guest\n"
                         "ct state established,related accept\n"
                         "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept\n}\n"
                         "chain translate {\ntype nat hook prerouting priority -100\n");
    if (settings->replayed)
        add_replay(&rules, &settings->replay);
    else if (settings->proxied)
        buf_printf(&rules, "udp dport 53 redirect to :%d\nmeta l4proto tcp redirect to :%d\n",
                   PROXY_DNS_PORT, PROXY_TCP_PORT);
    else
        add_dns(&rules, &resolvers, true);

    /* The VMM's own sockets are in this namespace too, and get nowhere. */
    buf_add_text(&rules, "}\nchain originate {\ntype filter hook output priority 0; policy drop\n"
                         "ct state established,related accept\n"
                         "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept\n}\n");
    add_forward_chain(&rules, settings, host);
    if (net_sysctls_are_read_only())
        add_chains_for_want_of_sysctls(&rules);
    buf_add_text(&rules, "chain leave {\ntype nat hook postrouting priority 100\n"
                         "oifname " UPLINK " masquerade\n}\n}\n");
    return buf_take(&rules);
}
