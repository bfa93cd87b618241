#include "net/slot.h"

#include "base/container.h"
#include "base/service.h"
#include "base/wait.h"

#include <sched.h>

enum { ANSWER_SECONDS = 120 };

static int ask(const struct net_settings *settings, const char *what, bool closed,
               const struct replay_hold *replay)
{
    AUTO_JSON cJSON *pool =
        pool_settings_describe(settings, closed, replay ? &replay->ports : NULL);
    AUTO_FREE char *key = json_print(pool);
    AUTO_CLOSE int server = service_connect("fc-netslot", key);

    if (server < 0 ||
        message_send(
            server, json_make("{'ask':%s,'settings':%j,'linger':%f}", what, pool, settings->linger),
            NULL) < 0 ||
        (replay &&
         message_send(server, cJSON_CreateObject(), &(struct fds){{replay->connection}, 1}) < 0))
        return fail_context("the slot pool");
    return take_fd(&server);
}

int slot_await(struct slot *slot, double deadline)
{
    AUTO_JSON cJSON *reply = message_receive(slot->server, &slot->fds, deadline);

    slot->helper = json_int(reply, "helper", 0);
    slot->has_ipv6 = json_true(reply, "ipv6");
    return reply ? 0 : fail_context("the slot pool");
}

int net_hold(const struct net_settings *settings, const struct replay_hold *replay)
{
    AUTO_CLOSE int server = ask(settings, "hold", false, replay);
    return server < 0 || slot_await(&(struct slot){server}, deadline_in(ANSWER_SECONDS)) < 0
               ? -1
               : take_fd(&server);
}

int slot_request(struct slot *slot, const struct net_settings *settings, bool closed,
                 const struct replay_hold *replay)
{
    *slot = (struct slot){.server = ask(settings, "slot", closed, replay)};
    return slot->server < 0 ? -1 : 0;
}

int slot_adopt(const struct slot *slot)
{
    /* EINVAL says that it is the one we are in. */
    if (setns(slot->fds.fd[SLOT_USERNS], CLONE_NEWUSER) == 0 || errno == EINVAL)
        return 0;
    error_set_errno("cannot join the slot's user namespace");
    return container_blame();
}

void slot_announce(struct slot *slot)
{
    if (!slot->announced)
        message_send(slot->server, cJSON_CreateObject(), NULL);
    slot->announced = true;
}

void slot_release(struct slot *slot)
{
    fds_close(&slot->fds);
    close_fd(&slot->server);
}
