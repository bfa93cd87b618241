#include "net/pool.h"

#include "base/privilege.h"
#include "base/service.h"
#include "base/thread.h"
#include "base/wait.h"
#include "net/policy.h"
#include "net/slot.h"
#include "net/slot_build.h"

#include <linux/rtnetlink.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

/* resolv.conf can change without an event to say so. */
enum { REVIEW_SECONDS = 5, MESSAGE_SECONDS = 30 };

static struct {
    pthread_mutex_t lock;
    cJSON *described; /* set by the first client, then constant, as are the settings */
    struct pool_settings settings;
    struct host_view host; /* what the ready slots were built for */
    struct built_slot *ready;
    size_t count, wanted;
    int taken; /* an eventfd */
    double in_use, checkouts, on_demand, built, build_ms;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int build(struct built_slot *slot, const struct host_view *host)
{
    double start = now_ms();

    if (slot_build(slot, &pool.settings, host) < 0) {
        struct error cause = error_save();
        slot_demolish(slot, &pool.settings);
        return error_restore(&cause);
    }
    pthread_mutex_lock(&pool.lock);
    pool.built++;
    pool.build_ms += now_ms() - start;
    pthread_mutex_unlock(&pool.lock);
    return 0;
}

static bool take_ready(struct built_slot *slot)
{
    pthread_mutex_lock(&pool.lock);
    bool found = pool.count > 0;
    if (found)
        *slot = pool.ready[--pool.count];
    pthread_mutex_unlock(&pool.lock);
    return found;
}

/* A slot that was built before the host gained an address would let its guest reach that. */
static void review_host(void)
{
    struct host_view host = host_view_take();
    AUTO_FREE struct built_slot *stale = NULL;
    size_t count = 0;

    pthread_mutex_lock(&pool.lock);
    if (!host_view_equal(&host, &pool.host)) {
        stale = pool.ready;
        count = pool.count;
        pool.ready = xalloc(pool.wanted * sizeof *pool.ready);
        pool.count = 0;
    }
    host_view_free(&pool.host);
    pool.host = host;
    pthread_mutex_unlock(&pool.lock);
    while (count)
        slot_demolish(&stale[--count], &pool.settings);
}

static bool add_one(void)
{
    struct built_slot slot;

    pthread_mutex_lock(&pool.lock);
    bool short_of_slots = pool.count < pool.wanted;
    pthread_mutex_unlock(&pool.lock);
    if (!short_of_slots || build(&slot, &pool.host) < 0)
        return false;
    pthread_mutex_lock(&pool.lock);
    pool.ready[pool.count++] = slot;
    pthread_mutex_unlock(&pool.lock);
    return true;
}

static void *refill(void *unused)
{
    struct sockaddr_nl addresses = {AF_NETLINK, 0, 0, RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
    int changes = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);

    if (bind(changes, (struct sockaddr *)&addresses, sizeof addresses) < 0)
        close_fd(&changes);
    for (;;) {
        struct pollfd watched[] = {{pool.taken, POLLIN, 0}, {changes, POLLIN, 0}};
        eventfd_t ignored;

        eventfd_read(pool.taken, &ignored);
        while (recv(changes, &ignored, sizeof ignored, 0) > 0 || errno == ENOBUFS)
            errno = 0;
        review_host();
        if (!add_one() && wait_any(watched, COUNT(watched), deadline_in(REVIEW_SECONDS)) < 0)
            abort(); /* the ready slots would go on with old rules; the next client starts a new
                        pool */
    }
    return unused;
}

static int prepare(const cJSON *described)
{
    pool_settings_free(&pool.settings);
    return pool_settings_read(&pool.settings, described) < 0 ? -1 : slots_prepare(&pool.settings);
}

static int configure(const cJSON *described)
{
    pthread_mutex_lock(&pool.lock);
    int result = pool.described ? 0 : prepare(described);
    if (result == 0 && !pool.described) {
        pool.described = json_copy(described);
        pool.wanted = (size_t)pool.settings.net.pool;
        pool.taken = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (pool.wanted)
            thread_detach(refill, NULL);
    }
    pthread_mutex_unlock(&pool.lock);
    return result;
}

static void count(double *counter, double change)
{
    pthread_mutex_lock(&pool.lock);
    *counter += change;
    pthread_mutex_unlock(&pool.lock);
}

static int check_out(struct built_slot *slot)
{
    while (take_ready(slot)) {
        if (!slot->slirp.pid || !fd_is_ready(slot->slirp.pidfd, POLLIN))
            return 0;
        slot_demolish(slot, &pool.settings); /* its slirp4netns has died */
    }
    AUTO_HOST_VIEW struct host_view host = host_view_take();
    count(&pool.on_demand, 1);
    return build(slot, &host);
}

static bool is_empty(void)
{
    pthread_mutex_lock(&pool.lock);
    bool empty = !pool.count;
    pthread_mutex_unlock(&pool.lock);
    return empty;
}

static void lend(int client)
{
    struct built_slot slot;

    if (check_out(&slot) < 0) {
        message_send_error(client);
        return;
    }
    count(&pool.checkouts, 1);
    count(&pool.in_use, 1);
    message_send(client, json_make("{'helper':%d}", slot.slirp.pid), &slot.fds);
    fds_close(&slot.fds);
    /* Building the next takes as much CPU as a restore, so it waits for this one if it can. */
    if (is_empty())
        eventfd_write(pool.taken, 1);
    AUTO_JSON cJSON *running = message_receive(client, NULL, NO_DEADLINE);
    eventfd_write(pool.taken, 1);
    if (running)
        wait_fd(client, POLLIN, NO_DEADLINE);
    slot_demolish(&slot, &pool.settings);
    count(&pool.in_use, -1);
}

static cJSON *statistics(void)
{
    pthread_mutex_lock(&pool.lock);
    cJSON *report =
        json_make("{'v':1,'pid':%d,'ready':%d,'in_use':%f,'checkouts':%f,"
                  "'on_demand':%f,'built':%f,'build_ms':%f}",
                  getpid(), (int)pool.count, pool.in_use, pool.checkouts, pool.on_demand,
                  pool.built, (double)(long)(pool.build_ms / MAX(pool.built, 1) * 10) / 10);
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

    if (keep_only_capabilities(needed, COUNT(needed)) < 0)
        return -1;
    return service_run(name, serve);
}
