/*
 * The rules live in the slot's own namespace, where neither the guest nor its VMM has any power,
 * and judge packets by address. So redirects, names and DNS rebinding change nothing.
 */
#include "net/policy.h"

#include "base/file.h"
#include "base/text.h"
#include "net/destination.h"
#include "net/guest.h"
#include "net/nat64.h"

#include <arpa/inet.h>

/* The last is Azure's platform address, which looks public. */
static const struct strings private_ranges = {(char *[]){
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
    "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "168.63.129.16", NULL}};

/* Teredo and 6to4 can wrap a private IPv4 address. */
#define TUNNELLED6 "2001::/32, 2002::/16"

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

/* For the IPv6 addresses that stand for an IPv4 destination, under each NAT64 prefix. */
static void add_translated(struct buf *rules, const struct strings *nat64, const char *text,
                           const char *verdict)
{
    struct destination to, prefix;

    if (destination_parse(text, &to) < 0 || to.v6)
        return;
    STRINGS_EACH (each, *nat64) {
        destination_parse(each, &prefix);
        struct destination embedded = nat64_embed(&prefix, &to);
        add_rule(rules, &embedded, verdict);
    }
}

/* Only what parses as an address is written, so no text from outside reaches the rules. */
static void add_verdict(struct buf *rules, const struct strings *nat64, const char *text,
                        const char *verdict)
{
    struct destination to;

    if (destination_parse(text, &to) == 0)
        add_rule(rules, &to, verdict);
    add_translated(rules, nat64, text, verdict);
}

static void add_verdicts(struct buf *rules, const struct strings *nat64, const struct strings *list,
                         const char *verdict)
{
    STRINGS_EACH (text, *list)
        add_verdict(rules, nat64, text, verdict);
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
    const struct strings *nat64 = &settings->nat64;
    bool proxied = settings->proxied, closed = settings->closed;
    bool veth = settings->net.mode == NET_VETH;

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

    /* No --allow opens the plumbing, another slot, or a translator's own loopback. */
    add_verdict(rules, nat64, "192.0.0.0/24", "goto refuse");
    add_verdict(rules, nat64, OUR_NETWORKS6 "00::/40", "goto refuse");
    add_verdict(rules, nat64, veth ? settings->net.range : SLIRP_NETWORK6, "goto refuse");
    add_translated(rules, nat64, "127.0.0.0/8", "goto refuse");
    /* A translator may ignore the ninth byte, which must be zero, and the rules would not. */
    STRINGS_EACH (prefix, *nat64)
        if (!ends_with(prefix, "/96"))
            buf_printf(rules, "ip6 daddr %s @nh,256,8 != 0 goto refuse\n", prefix);

    add_verdicts(rules, nat64, &settings->net.deny, "goto refuse");
    add_verdicts(rules, nat64, &settings->net.allow, "accept");
    if (proxied && !closed)
        add_verdict(rules, nat64, PROXY_NAMES, "accept");
    add_verdicts(rules, nat64, &host->addresses, "goto refuse");
    add_verdicts(rules, nat64, &private_ranges, "goto refuse");
    if (!closed)
        add_translated(rules, nat64, "0.0.0.0/0", "accept");
    buf_printf(rules,
               "ip6 daddr != 2000::/3 goto refuse\n"
               "ip6 daddr { " TUNNELLED6 " } goto refuse\n"
               "%s\n}\n",
               closed ? "goto refuse" : "accept");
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

    buf_add_text(rules, "chain forward {\ntype filter hook forward priority 0\n"
                        "tcp flags syn tcp option maxseg size set rt mtu\n"
                        "ct state != new accept\n");
    STRINGS_EACH (text, goes_on ? host->routes6 : host->addresses)
        if (strchr(text, ':'))
            add_verdict(rules, &(struct strings){0}, text, "accept");
    buf_add_text(rules, "meta nfproto ipv6 meta l4proto tcp reject with tcp reset\n}\n");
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
    buf_add_text(&rules, "chain leave {\ntype nat hook postrouting priority 100\n"
                         "oifname " UPLINK " masquerade\n}\n}\n");
    return buf_take(&rules);
}
