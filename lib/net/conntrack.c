#include "net/conntrack.h"

#include "base/wait.h"

#include <arpa/inet.h>
#include <netlink/netfilter/ct.h>
#include <netlink/netfilter/nfnl.h>
#include <pthread.h>

struct waiter {
    const char *address, *address6;
    enum { QUEUED, IN_WALK, DONE } state;
    struct waiter *next;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t walked;
    struct waiter *queued;
    bool walking;
} walks = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static bool is_listed(const struct waiter *waiter, const char *address)
{
    while (waiter && strcmp(address, waiter->address) != 0 &&
           strcmp(address, waiter->address6) != 0)
        waiter = waiter->next;
    return waiter;
}

static void remove_connections(const struct waiter *waiters)
{
    struct nl_sock *socket = nl_socket_alloc();
    struct nl_cache *tracked = NULL;
    char address[INET6_ADDRSTRLEN + 4];

    if (nfnl_connect(socket) == 0 && nfnl_ct_alloc_cache(socket, &tracked) == 0) {
        for (struct nl_object *each = nl_cache_get_first(tracked); each;
             each = nl_cache_get_next(each)) {
            struct nfnl_ct *connection = (struct nfnl_ct *)each;
            nl_addr2str(nfnl_ct_get_src(connection, 0), address, sizeof address);
            if (is_listed(waiters, address))
                nfnl_ct_del(socket, connection, 0);
        }
    }
    nl_cache_free(tracked);
    nl_socket_free(socket);
}

/* It is called, and returns, with the lock held. */
static void walk(void)
{
    struct waiter *waiters = TAKE(walks.queued);

    for (struct waiter *each = waiters; each; each = each->next)
        each->state = IN_WALK;
    walks.walking = true;
    pthread_mutex_unlock(&walks.lock);
    remove_connections(waiters);
    pthread_mutex_lock(&walks.lock);
    walks.walking = false;
    for (struct waiter *each = waiters; each; each = each->next)
        each->state = DONE;
    pthread_cond_broadcast(&walks.walked);
}

void conntrack_forget(const char *address, const char *address6, double batch_seconds)
{
    long long ns = (long long)(clock_ms(CLOCK_MONOTONIC) * 1e6 + batch_seconds * 1e9);
    struct timespec until = {ns / 1000000000, ns % 1000000000};
    struct waiter self = {address, address6};

    pthread_mutex_lock(&walks.lock);
    self.next = walks.queued;
    walks.queued = &self;
    while (self.state == QUEUED &&
           pthread_cond_clockwait(&walks.walked, &walks.lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    while (self.state != DONE && walks.walking)
        pthread_cond_wait(&walks.walked, &walks.lock);
    if (self.state != DONE)
        walk();
    pthread_mutex_unlock(&walks.lock);
}
