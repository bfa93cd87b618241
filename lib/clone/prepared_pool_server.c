#include "clone/prepared_pool.h"

#include "base/own_cgroup.h"
#include "base/service.h"
#include "base/thread.h"
#include "base/wait.h"

#include <sys/eventfd.h>
#include <sys/socket.h>

enum { PREPARE_SECONDS = 900 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    cJSON *order; /* set by the first client, then constant */
    int *ready;
    size_t count, wanted, holders, building;
    bool filling;
    int nudge; /* an eventfd */
    cJSON *failure;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static int prepare_one(void)
{
    AUTO_CLOSE int keeper = -1;
    int theirs = socket_pair(SOCK_SEQPACKET, &keeper);
    int started =
        theirs < 0 ? -1 : service_spawn("fc-clone", "--" PREPARED_POOL_PREPARE_FLAG, NULL, theirs);

    close_fd(&theirs);
    if (started < 0 || message_send(keeper, json_copy(pool.order), NULL) < 0)
        return -1;
    AUTO_JSON cJSON *ready = message_receive(keeper, NULL, deadline_in(PREPARE_SECONDS));
    return ready ? take_fd(&keeper) : -1;
}

/* The functions below, other than the threads' own, are called with the lock held. */

static void start_filling(void)
{
    cJSON_Delete(TAKE(pool.failure));
    pool.filling = true;
    eventfd_write(pool.nudge, 1);
}

static void drop_ended(void)
{
    for (size_t i = pool.count; i--;) {
        if (!fd_is_ready(pool.ready[i], POLLIN))
            continue;
        close(pool.ready[i]);
        pool.ready[i] = pool.ready[--pool.count];
        start_filling();
    }
}

/* After a failure the pool waits to be asked again. */
static void take_in(int keeper)
{
    pool.building--;
    if (keeper >= 0) {
        pool.ready = xrealloc(pool.ready, (pool.count + 1) * sizeof *pool.ready);
        pool.ready[pool.count++] = keeper;
    } else {
        cJSON_Delete(pool.failure);
        pool.failure = message_of_error();
        pool.filling = false;
    }
    pthread_cond_broadcast(&pool.changed);
    eventfd_write(pool.nudge, 1);
}

static void *add_one(void *unused)
{
    int keeper = prepare_one();

    pthread_mutex_lock(&pool.lock);
    take_in(keeper);
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

/* Half of the cores are left for the requests. */
static void start_builders(void)
{
    static size_t most;

    if (!most)
        most = (size_t)MAX(MIN(cpu_count(), own_cgroup_room().cpus) / 2, 1);
    pool.filling &= pool.count + pool.building < pool.wanted;
    while (pool.filling && pool.count + pool.building < pool.wanted && pool.building < most) {
        pool.building++;
        if (thread_detach(add_one, NULL) < 0)
            take_in(-1);
    }
}

static void await_change(void)
{
    size_t count = pool.count;
    AUTO_FREE struct pollfd *watched = xalloc((count + 1) * sizeof *watched);
    eventfd_t ignored;

    for (size_t i = 0; i < count; i++)
        watched[i] = (struct pollfd){pool.ready[i], POLLRDHUP, 0};
    watched[count] = (struct pollfd){pool.nudge, POLLIN, 0};
    pthread_mutex_unlock(&pool.lock);
    if (wait_any(watched, count + 1, NO_DEADLINE) < 0)
        abort(); /* requests then restore their clones on the spot */
    eventfd_read(pool.nudge, &ignored);
    pthread_mutex_lock(&pool.lock);
}

static void *refill(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        drop_ended();
        start_builders();
        await_change();
    }
    return unused;
}

static void configure(const cJSON *first)
{
    pool.wanted = MAX(pool.wanted, (size_t)json_int(first, "count", 1));
    if (pool.order)
        return;
    pool.order = json_copy(json_get(first, "order"));
    pool.nudge = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (thread_detach(refill, NULL) < 0)
        abort();
}

/* The one that has waited longest, so that none grows stale. */
static void hand_out(int client)
{
    drop_ended();
    AUTO_FDS struct fds keeper = {{pool.count ? pool.ready[0] : -1}, pool.count > 0};

    if (pool.count)
        memmove(pool.ready, pool.ready + 1, --pool.count * sizeof *pool.ready);
    message_send(client, cJSON_CreateObject(), &keeper);
    if (pool.holders)
        start_filling();
    eventfd_write(pool.nudge, 1); /* a poll that watches the socket would keep it open */
}

static void serve(int client, const cJSON *first)
{
    bool takes = json_is(first, "ask", "take");

    pthread_mutex_lock(&pool.lock);
    configure(first);
    pool.holders += !takes;
    if (takes)
        hand_out(client);
    else
        start_filling();
    if (json_is(first, "ask", "fill")) {
        while (!pool.failure && pool.count < (size_t)json_int(first, "count", 1))
            pthread_cond_wait(&pool.changed, &pool.lock);
        message_send(client, pool.failure ? json_copy(pool.failure) : cJSON_CreateObject(), NULL);
    }
    pthread_mutex_unlock(&pool.lock);

    wait_fd(client, POLLIN, NO_DEADLINE);
    pthread_mutex_lock(&pool.lock);
    pool.holders -= !takes;
    if (takes)
        start_filling();
    pthread_mutex_unlock(&pool.lock);
}

int prepared_pool_serve(const char *name)
{
    return service_run(name, serve);
}
