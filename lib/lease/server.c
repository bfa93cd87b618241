#include "lease/server.h"

#include "base/wait.h"
#include "lease/routes.h"

#include <sys/signalfd.h>

enum { STOP, LISTENER, CHANGES, CONNECTIONS, HTTP_WORKERS, FIXED };

static void route(void *server, struct connection *connection)
{
    routes_serve(server, connection);
}

static void forget(void *table, struct connection *connection)
{
    lease_table_forget(table, &connection->waiter);
}

static void lease_to_worker(void *server, struct waiter *waiter, const char *golden)
{
    routes_lease_to_worker(server, waiter, golden);
}

static void hear_signal(struct lease_server *server, int stop)
{
    struct signalfd_siginfo ignored;

    if (read(stop, &ignored, sizeof ignored) < 0)
        return;
    server->table.log(server->draining ? "releasing every lease"
                                       : "draining; signal again to release every lease");
    if (server->draining)
        lease_table_release_all(&server->table);
    server->released = server->draining;
    server->draining = true;
}

static int turn(struct lease_server *server, int stop, double wake)
{
    struct lease_table *table = &server->table;
    size_t count = FIXED + lease_table_begun(table) * LEASE_FDS;
    AUTO_FREE struct pollfd *watched = xalloc(count * sizeof *watched);
    bool admits = admission_has_room(&server->connections, &wake);

    watched[STOP] = (struct pollfd){stop, POLLIN, 0};
    watched[LISTENER] = (struct pollfd){admits ? server->listener : -1, POLLIN, 0};
    watched[CHANGES] = (struct pollfd){server->defaults.changes, POLLIN, 0};
    watched[CONNECTIONS] = (struct pollfd){server->connections.events, POLLIN, 0};
    watched[HTTP_WORKERS] = (struct pollfd){server->http_workers.events, POLLIN, 0};
    lease_table_watch(table, watched + FIXED);
    if (wait_any(watched, count, MIN(wake, server->defaults.review_at)) < 0)
        return -1;

    lease_table_serve(table, watched + FIXED);
    if (watched[CHANGES].revents || now_ms() >= server->defaults.review_at)
        lease_defaults_keep_warm(&server->defaults);
    if (watched[HTTP_WORKERS].revents)
        http_workers_serve(&server->http_workers, table, lease_to_worker, server);
    if (watched[CONNECTIONS].revents)
        admission_serve(&server->connections, route, server);
    if (watched[LISTENER].revents)
        admission_accept(&server->connections, server->listener, route, server);
    if (watched[STOP].revents)
        hear_signal(server, stop);
    return 0;
}

int lease_serve(struct lease_server *server)
{
    AUTO_CLOSE int stop = stop_signals();

    for (;;) {
        admission_review(&server->connections, forget, &server->table);
        lease_table_advance(&server->table);
        if (server->draining && !lease_table_begun(&server->table) &&
            (server->released || !server->http_workers.count))
            return 0;
        if (turn(server, stop, admission_review(&server->connections, forget, &server->table)) < 0)
            return -1;
    }
}
