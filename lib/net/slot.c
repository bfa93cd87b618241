#include "net/slot.h"

#include "base/service.h"
#include "base/wait.h"
#include "net/destination.h"
#include "net/proxy.h"
#include "replay/client.h"

#include <sched.h>

enum { ANSWER_SECONDS = 120 };

const struct option_spec net_options[] = {
    {"mode", 0, OPTION_CHOICE, "user|veth", "user (the default) needs no root; veth is faster"},
    {"allow", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "open a private destination; may be repeated"},
    {"deny", 0, OPTION_LIST, "ADDR[/LEN][:PORT]", "close a destination, even an allowed one"},
    {"dns", 0, OPTION_LIST, "ADDR[:PORT]", "ask this resolver instead of the host's"},
    {"proxy", 0, OPTION_TEXT, "URL", "send everything through http:// or socks5://; or @FILE"},
    {"online", 0, OPTION_FLAG, NULL, "let local pages reach the internet too"},
    {"pool", 0, OPTION_INTEGER, "N", "slots to keep built ahead (default 2)", 0, 16384},
    {"range", 0, OPTION_TEXT, "ADDR/LEN", "addresses for veth (default " SLOT_DEFAULT_RANGE ")"},
    {"linger", 0, OPTION_DURATION, "TIME", "keep the pool this long after its last use", 0, 1e7},
    {"replay", 0, OPTION_LIST, "FILE"}, /* these three are `fc-reqbench replay`'s to set */
    {"replay-log", 0, OPTION_TEXT, "FILE"},
    {"replay-linger", 0, OPTION_DURATION, "TIME", NULL, 0, 1e7},
    {0}};

static int check_list(const cJSON *settings, const char *key)
{
    struct destination destination;
    const cJSON *item;

    cJSON_ArrayForEach (item, json_get(settings, key)) {
        if (destination_parse(item->valuestring, &destination) < 0)
            return fail_context("--%s", key);
        if (!strcmp(key, "dns") && !destination_is_single(&destination))
            return fail(ERROR_USAGE, "--dns takes one address, not the network %s",
                        item->valuestring);
        if (strcmp(key, "deny") != 0 && !strcmp(destination.address, "::1"))
            return fail(ERROR_USAGE, "--%s: ::1 is the guest's own; use 127.0.0.1", key);
    }
    return 0;
}

cJSON *net_settings(const cJSON *net)
{
    AUTO_JSON cJSON *settings = json_make("{'mode':'user'}");
    struct destination range;

    if (options_apply(net_options, net, settings) < 0 || check_list(settings, "allow") < 0 ||
        check_list(settings, "deny") < 0 || check_list(settings, "dns") < 0 ||
        destination_parse(json_string(settings, "range", SLOT_DEFAULT_RANGE), &range) < 0 ||
        (json_get(settings, "proxy") && proxy_check(json_string(settings, "proxy", "")) < 0))
        return NULL;
    if (range.v6 || range.port || range.length < 8 || range.length > 30) {
        error_set(ERROR_USAGE, "--range takes an IPv4 network from /8 to /30");
        return NULL;
    }
    if (json_get(settings, "replay") && json_get(settings, "proxy")) {
        error_set(ERROR_USAGE, "a replayed request cannot have a proxy");
        return NULL;
    }
    return TAKE(settings);
}

/* A pool never learns the proxy's address or password: one pool serves them all. */
static int ask(const cJSON *settings, const char *what, bool closed)
{
    AUTO_JSON cJSON *pool = json_make(
        "{'mode':%j,'allow':%j,'deny':%j,'dns':%j,'range':%s,'pool':%d,'proxied':%b,'closed':%b}",
        json_get(settings, "mode"), json_get(settings, "allow"), json_get(settings, "deny"),
        json_get(settings, "dns"), json_string(settings, "range", SLOT_DEFAULT_RANGE),
        json_int(settings, "pool", 2), json_get(settings, "proxy") != NULL, closed);
    AUTO_FDS struct fds replay = {0};

    if (json_get(settings, "replay")) {
        cJSON *ports = NULL;
        if ((replay.fd[0] = replay_hold(settings, &ports)) < 0)
            return -1;
        replay.count = 1;
        json_set(pool, "replay", ports);
    }
    AUTO_FREE char *key = json_print(pool);
    AUTO_CLOSE int server = service_connect("fc-netslot", key);

    if (server < 0 ||
        message_send(server,
                     json_make("{'ask':%s,'settings':%j,'linger':%f}", what, pool,
                               json_number(settings, "linger", SERVICE_LINGER_SECONDS)),
                     NULL) < 0 ||
        (replay.count && message_send(server, cJSON_CreateObject(), &replay) < 0))
        return fail_context("the slot pool");
    return take_fd(&server);
}

static int answer(int server, struct fds *fds, double deadline)
{
    AUTO_JSON cJSON *reply = message_receive(server, fds, deadline);
    return reply ? 0 : fail_context("the slot pool");
}

int net_hold(const cJSON *settings)
{
    AUTO_CLOSE int server = ask(settings, "hold", false);
    return server < 0 || answer(server, NULL, deadline_in(ANSWER_SECONDS)) < 0 ? -1
                                                                               : take_fd(&server);
}

int slot_request(struct slot *slot, const cJSON *settings, bool closed)
{
    *slot = (struct slot){.server = ask(settings, "slot", closed)};
    return slot->server < 0 ? -1 : 0;
}

int slot_await(struct slot *slot, double deadline)
{
    return answer(slot->server, &slot->fds, deadline);
}

int slot_adopt(const struct slot *slot)
{
    /* EINVAL says that it is the one we are in. */
    if (setns(slot->fds.fd[SLOT_USERNS], CLONE_NEWUSER) < 0 && errno != EINVAL)
        return fail_errno("cannot join the slot's user namespace");
    return 0;
}

void slot_announce(const struct slot *slot)
{
    message_send(slot->server, cJSON_CreateObject(), NULL);
}

void slot_release(struct slot *slot)
{
    fds_close(&slot->fds);
    close_fd(&slot->server);
}
