#include "net/verdicts.h"

#include "net/guest.h"
#include "net/nat64.h"
#include "net/policy.h"

/* The last two look public: Azure's platform address, and the Services of a Google cluster. */
static const struct strings private_ranges = {(char *[]){
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
    "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "168.63.129.16", "34.118.224.0/20", NULL}};

/* Teredo and 6to4 can wrap a private IPv4 address. */
static const struct strings tunnelled6 = {(char *[]){"2001::/32", "2002::/16", NULL}};

static void append(struct verdicts *list, struct destination to, bool accepts)
{
    list->each = xrealloc(list->each, (list->count + 1) * sizeof *list->each);
    list->each[list->count++] = (struct verdict){to, accepts};
}

/* For the IPv6 addresses that stand for an IPv4 destination, under each NAT64 prefix. */
static void add_translated(struct verdicts *list, const struct strings *nat64, const char *text,
                           bool accepts)
{
    struct destination to, prefix;

    if (destination_parse(text, &to) < 0 || to.v6)
        return;
    STRINGS_EACH (each, *nat64) {
        destination_parse(each, &prefix);
        append(list, nat64_embed(&prefix, &to), accepts);
    }
}

/* Only what parses as an address is listed, so no text from outside reaches a slot's rules. */
static void add(struct verdicts *list, const struct strings *nat64, const char *text, bool accepts)
{
    struct destination to;

    if (destination_parse(text, &to) == 0)
        append(list, to, accepts);
    add_translated(list, nat64, text, accepts);
}

static void add_all(struct verdicts *list, const struct strings *nat64, const struct strings *texts,
                    bool accepts)
{
    STRINGS_EACH (text, *texts)
        add(list, nat64, text, accepts);
}

struct verdicts verdicts_list(const struct pool_settings *settings, const struct host_view *host)
{
    const struct strings *nat64 = &settings->nat64;
    struct verdicts list = {0};

    /* No --allow opens the plumbing, another slot, or a translator's own loopback. */
    add(&list, nat64, "192.0.0.0/24", false);
    add(&list, nat64, OUR_NETWORKS6 "00::/40", false);
    add(&list, nat64, settings->net.mode == NET_VETH ? settings->net.range : SLIRP_NETWORK6, false);
    add_translated(&list, nat64, "127.0.0.0/8", false);

    add_all(&list, nat64, &settings->net.deny, false);
    add_all(&list, nat64, &settings->net.allow, true);
    if (settings->proxied && !settings->closed)
        add(&list, nat64, PROXY_NAMES, true);
    add_all(&list, nat64, &host->addresses, false);
    add_all(&list, nat64, &private_ranges, false);
    add_all(&list, nat64, &tunnelled6, false);
    add(&list, nat64, "0.0.0.0/0", !settings->closed);
    add(&list, nat64, "2000::/3", !settings->closed);
    add(&list, nat64, "::/0", false);
    return list;
}

void verdicts_free(struct verdicts *verdicts)
{
    free(TAKE(verdicts->each));
    verdicts->count = 0;
}

bool verdicts_accept(const struct verdicts *verdicts, const char *address, int port)
{
    ARRAY_EACH (each, verdicts->each, verdicts->count) {
        AUTO_FREE char *cut = xformat("%s/%d", address, each->to.length);
        struct destination range;
        if (destination_parse(cut, &range) == 0 && !strcmp(range.address, each->to.address) &&
            (!each->to.port || each->to.port == port))
            return each->accepts;
    }
    return false;
}
