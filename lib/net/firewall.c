/*
 * A packet must pass every table, so our own rules cannot open another's. A slot's packets cross
 * the hook "forward", or "input" on their way to the host's resolver or to an allowed port.
 *
 * A chain at either hook counts as closed if its policy or its last rule refuses everything, unless
 * it leads to a rule that takes in what comes from our links.
 */
#include "net/firewall.h"

#include "base/child.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wait.h"
#include "net/rules.h"

#define OUR_LINKS "fcvm*"

enum { JUMPS_MAX = 16 }; /* as the kernel allows */

static bool is_in(const cJSON *rule, const cJSON *table, const char *chain)
{
    return json_is(rule, "chain", chain) &&
           json_is(rule, "table", json_string(table, "table", "")) &&
           json_is(rule, "family", json_string(table, "family", ""));
}

/* A rule's last statement, and whether all that come before it only count or log. */
static const cJSON *verdict_of(const cJSON *rule, bool *always)
{
    const cJSON *each = json_get(rule, "expr");

    *always = true;
    for (each = each ? each->child : NULL; each && each->next; each = each->next)
        *always &= json_get(each, "counter") || json_get(each, "log");
    return each;
}

static bool refuses(const cJSON *verdict)
{
    return json_get(verdict, "drop") || json_get(verdict, "reject") ||
           json_is(verdict, "xt.name", "REJECT");
}

static bool is_for_our_links(const cJSON *rule)
{
    const cJSON *each;

    cJSON_ArrayForEach (each, json_get(rule, "expr"))
        if (json_is(each, "match.left.meta.key", "iifname") && json_is(each, "match.op", "==") &&
            json_is(each, "match.right", OUR_LINKS))
            return true;
    return false;
}

static bool admits_our_links(const cJSON *items, const cJSON *table, const char *chain, int jumps)
{
    const cJSON *item;
    bool always;

    cJSON_ArrayForEach (item, items) {
        const cJSON *rule = json_get(item, "rule");
        if (!is_in(rule, table, chain))
            continue;
        const cJSON *verdict = verdict_of(rule, &always);
        const char *next =
            json_string(verdict, "jump.target", json_string(verdict, "goto.target", NULL));
        if (is_for_our_links(rule) && (next || json_get(verdict, "accept")))
            return true;
        if (always && next && jumps < JUMPS_MAX && admits_our_links(items, table, next, jumps + 1))
            return true;
    }
    return false;
}

static bool is_closed(const cJSON *items, const cJSON *chain)
{
    const char *name = json_string(chain, "name", "");
    const cJSON *item, *last = NULL;
    bool always;

    cJSON_ArrayForEach (item, items)
        if (is_in(json_get(item, "rule"), chain, name))
            last = json_get(item, "rule");
    bool ends_closed = refuses(verdict_of(last, &always)) && always;
    return (ends_closed || json_is(chain, "policy", "drop")) &&
           !admits_our_links(items, chain, name, 0);
}

static char *remedy_for(const cJSON *items, const cJSON *chain)
{
    const cJSON *item;

    if (json_is(chain, "table", "firewalld"))
        return xstrdup("firewall-cmd --permanent --zone=trusted --add-interface=fcvm+ && "
                       "firewall-cmd --reload");
    cJSON_ArrayForEach (item, items)
        if (json_is(item, "chain.table", json_string(chain, "table", "")) &&
            json_is(item, "chain.name", "ufw-user-forward"))
            return xstrdup("ufw route allow in on fcvm+ && ufw allow in on fcvm+");
    /* These rules are plain enough for iptables, which may own the table, as it does Docker's. */
    const char *family = json_string(chain, "family", ""), *table = json_string(chain, "table", "");
    const char *name = json_string(chain, "name", "");
    return xformat("nft 'insert rule %s %s %s iifname \"" OUR_LINKS "\" accept; "
                   "insert rule %s %s %s oifname \"" OUR_LINKS "\" accept'",
                   family, table, name, family, table, name);
}

static int check_nftables(void)
{
    AUTO_FREE char *text = rules_list();
    AUTO_JSON cJSON *listing = text ? json_parse(text, strlen(text)) : NULL;
    const cJSON *items = json_get(listing, "nftables"), *item;

    cJSON_ArrayForEach (item, items) {
        const cJSON *chain = json_get(item, "chain");
        bool forward = json_is(chain, "hook", "forward");
        if ((!forward && !json_is(chain, "hook", "input")) || json_is(chain, "family", "bridge") ||
            json_is(chain, "family", "arp") || !is_closed(items, chain))
            continue;
        AUTO_FREE char *remedy = remedy_for(items, chain);
        return fail(ERROR_UNSUPPORTED, "the chain %s of the table %s %s drops %s; as root, run: %s",
                    json_string(chain, "name", ""), json_string(chain, "family", ""),
                    json_string(chain, "table", ""),
                    forward ? "forwarded packets" : "packets for this host's resolver and ports",
                    remedy);
    }
    return listing ? 0 : -1;
}

/* It is asked only if its table exists, since asking would create that. */
static int check_legacy(void)
{
    AUTO_FREE char *legacy = find_program("iptables-legacy");
    AUTO_BUF struct buf tables = {0}, rules = {0};

    if (legacy && file_read(AT_FDCWD, "/proc/net/ip_tables_names", KIB, &tables) == 0 &&
        strstr(buf_text(&tables), "filter") &&
        child_run((char *[]){legacy, "-S", NULL}, &rules, deadline_in(10)) == 0 &&
        strstr(buf_text(&rules), "-P FORWARD DROP") && !strstr(rules.data, "-i fcvm+ -j ACCEPT"))
        return fail(ERROR_UNSUPPORTED,
                    "iptables-legacy's FORWARD chain drops packets; as root, run: "
                    "iptables-legacy -I FORWARD -i fcvm+ -j ACCEPT && "
                    "iptables-legacy -I FORWARD -o fcvm+ -j ACCEPT");
    return 0;
}

int firewall_check(void)
{
    return check_nftables() < 0 ? -1 : check_legacy();
}
