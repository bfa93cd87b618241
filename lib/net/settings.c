#include "net/settings.h"

#include "base/service.h"
#include "net/destination.h"
#include "net/proxy.h"

#define SLOT_DEFAULT_RANGE "10.213.0.0/16"
#define INTO(member) FIELD(struct net_settings, member)

const struct option_spec net_options[] = {
    {"mode", 0, OPTION_CHOICE, "user|veth", "user (the default) needs no root; veth is faster",
     INTO(mode)},
    {"allow", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "open a private destination; may be repeated",
     INTO(allow)},
    {"deny", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "close a destination, even an allowed one",
     INTO(deny)},
    {"dns", 0, OPTION_LIST, "ADDR[:PORT]", "ask this resolver instead of the host's", INTO(dns)},
    {"proxy", 0, OPTION_TEXT, "URL", "send everything through http:// or socks5://; or @FILE",
     INTO(proxy)},
    {"online", 0, OPTION_FLAG, NULL, "let local pages reach the internet too", INTO(online)},
    {"contacts", 0, OPTION_FLAG, NULL, "list every destination that each clone tries",
     INTO(contacts)},
    {"pcap", 0, OPTION_FLAG, NULL, "save each clone's packets beside its other files", INTO(pcap)},
    {"pool", 0, OPTION_INTEGER, "N", "slots to keep built ahead (default 2)", 0, 16384, INTO(pool)},
    {"range", 0, OPTION_TEXT, "ADDR/LEN", "addresses for veth (default " SLOT_DEFAULT_RANGE ")",
     INTO(range)},
    {"linger", 0, OPTION_DURATION, "TIME", "keep the pool this long after its last use", 0, 1e7,
     INTO(linger)},
    {"replay", 0, OPTION_LIST, "FILE",
     INTO(replay.captures)}, /* these three are `fc-reqbench replay`'s to set */
    {"replay-log", 0, OPTION_TEXT, "FILE", INTO(replay.log)},
    {"replay-linger", 0, OPTION_DURATION, "TIME", NULL, 0, 1e7, INTO(replay.linger)},
    {0}};

struct net_settings net_settings_default(void)
{
    return (struct net_settings){.range = xstrdup(SLOT_DEFAULT_RANGE),
                                 .pool = 2,
                                 .linger = SERVICE_LINGER_SECONDS,
                                 .replay.linger = SERVICE_LINGER_SECONDS};
}

static int check_list(const struct strings *list, const char *flag)
{
    struct destination destination;

    STRINGS_EACH (text, *list) {
        if (destination_parse(text, &destination) < 0)
            return fail_context("--%s", flag);
        if (!strcmp(flag, "dns") && !destination_is_single(&destination))
            return fail(ERROR_USAGE, "--dns takes one address, not the network %s", text);
        if (strcmp(flag, "deny") != 0 && !strcmp(destination.address, "::1"))
            return fail(ERROR_USAGE, "--%s: ::1 is the guest's own; use 127.0.0.1", flag);
    }
    return 0;
}

static int check(const struct net_settings *settings)
{
    struct destination range;

    if (check_list(&settings->allow, "allow") < 0 || check_list(&settings->deny, "deny") < 0 ||
        check_list(&settings->dns, "dns") < 0 || destination_parse(settings->range, &range) < 0 ||
        (settings->proxy && proxy_check(settings->proxy) < 0))
        return -1;
    if (range.v6 || range.port || range.length < 8 || range.length > 30)
        return fail(ERROR_USAGE, "--range takes an IPv4 network from /8 to /30");
    if (settings->replay.captures.count && settings->proxy)
        return fail(ERROR_USAGE, "a replayed request cannot have a proxy");
    return 0;
}

int net_settings_read(struct net_settings *settings, const cJSON *net, const cJSON *more)
{
    *settings = net_settings_default();
    settings->described = json_make("{'mode':'user'}");
    if (options_apply(net_options, net, settings->described) < 0 ||
        options_apply(net_options, more, settings->described) < 0)
        return -1;
    options_read(net_options, settings->described, settings);
    return check(settings);
}

void net_settings_free(struct net_settings *settings)
{
    options_free(net_options, settings);
    cJSON_Delete(TAKE(settings->described));
}
