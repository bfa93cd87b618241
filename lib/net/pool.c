#include "net/pool.h"

#include "base/service.h"
#include "base/wait.h"
#include "net/nat64.h"
#include "net/ready_slots.h"
#include "net/slot.h"
#include "net/slot_maker.h"

#include <pthread.h>

enum { MESSAGE_SECONDS = 30 };

/* How long a used slot may wait to share its tidying with others. */
#define TIDY_SECONDS 0.5

static struct {
    pthread_mutex_t lock;
    cJSON *described; /* set by the first client, then constant, as are the settings */
    struct pool_settings settings;
    _Atomic int in_use;
    _Atomic long checkouts;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int prepare(const cJSON *described)
{
    pool_settings_free(&pool.settings);
    if (pool_settings_read(&pool.settings, described) < 0)
        return -1;
    if (policy_needs_uplink(&pool.settings) && !pool.settings.replayed)
        pool.settings.nat64 = nat64_find_prefixes();
    return slots_prepare(&pool.settings);
}

static int configure(const cJSON *described)
{
    pthread_mutex_lock(&pool.lock);
    int result = pool.described ? 0 : prepare(described);
    if (result == 0 && !pool.described) {
        pool.described = json_copy(described);
        ready_slots_open(&pool.settings);
    }
    pthread_mutex_unlock(&pool.lock);
    return result;
}

static void lend(int client)
{
    struct built_slot slot;

    if (ready_slots_take(&slot, (size_t)pool.in_use) < 0) {
        message_send_error(client);
        return;
    }
    pool.checkouts++;
    pool.in_use++;
    message_send(client, json_make("{'helper':%d,'ipv6':%b}", slot.slirp.pid, slot.has_ipv6),
                 &slot.fds);
    fds_close(&slot.fds);
    /* Building a slot takes as much CPU as a restore, so unless the pool is empty, the refill
     * waits until this clone is running. */
    if (!ready_slots_figures().ready)
        ready_slots_refill();
    AUTO_JSON cJSON *running = message_receive(client, NULL, NO_DEADLINE);
    ready_slots_refill();
    if (running)
        wait_fd(client, POLLIN, NO_DEADLINE);
    pool.in_use--;
    slot_demolish(&slot, &pool.settings, TIDY_SECONDS);
}

static cJSON *statistics(void)
{
    struct ready_slots_figures figures = ready_slots_figures();
    cJSON *report = json_make("{'v':1,'pid':%d,'ready':%d,'in_use':%d,'checkouts':%f,"
                              "'on_demand':%f,'built':%f,'build_ms':%f}",
                              getpid(), (int)figures.ready, (int)pool.in_use,
                              (double)pool.checkouts, figures.on_demand, figures.built,
                              (double)(long)(figures.build_ms / MAX(figures.built, 1) * 10) / 10);

    pthread_mutex_lock(&pool.lock);
    json_merge(report, pool.described);
    pthread_mutex_unlock(&pool.lock);
    return report;
}

static void serve(int client, const cJSON *first)
{
    AUTO_FDS struct fds replay = {0};

    /* The client's hold on its replay server comes next, and lasts here for as long as it stays. */
    if (json_get(first, "settings.replay"))
        cJSON_Delete(message_receive(client, &replay, deadline_in(MESSAGE_SECONDS)));
    if (json_is(first, "ask", "stats"))
        message_send(client, statistics(), NULL);
    else if (configure(json_get(first, "settings")) < 0)
        message_send_error(client);
    else if (json_is(first, "ask", "slot"))
        lend(client);
    else if (message_send(client, cJSON_CreateObject(), NULL) == 0)
        wait_fd(client, POLLIN, NO_DEADLINE);
}

int pool_serve(const char *name)
{
    /* To make namespaces and links, to reach its home, and for slirp4netns to build its own
     * sandbox. */
    static const cap_value_t needed[] = {CAP_NET_ADMIN,      CAP_NET_RAW, CAP_SYS_ADMIN,
                                         CAP_SETPCAP,        CAP_SETFCAP, CAP_NET_BIND_SERVICE,
                                         CAP_DAC_READ_SEARCH};

    if (service_keep_only(needed, COUNT(needed)) < 0 || slot_maker_start() < 0)
        return -1;
    return service_run(name, serve);
}
