#include "lease/server.h"

#include "base/wait.h"

#include <sys/signalfd.h>

/* Connections that wait for no lease. Anyone can make them, so the oldest gives way. */
enum { STRANGERS_MAX = 256, ACCEPTS_A_TURN = 32 };
enum { STOP, LISTENER, CHANGES, FIXED };

/* Frees the connections that are over, and returns the earliest deadline of the rest. */
static double review_connections(struct lease_server *server)
{
    double wake = NO_DEADLINE;
    size_t strangers = 0;

    for (struct connection **link = &server->connections, *connection; (connection = *link);) {
        bool timed = connection->fd >= 0 && connection->state != CONNECTION_WAITING;
        if (timed && (++strangers > STRANGERS_MAX || now_ms() >= connection->deadline)) {
            error_set(ERROR_TIMEOUT, "the request did not arrive in time");
            if (connection->state == CONNECTION_READING)
                connection_refuse(connection, 408);
            close_fd(&connection->fd);
        }
        if (connection->fd >= 0) {
            wake = timed ? MIN(wake, connection->deadline) : wake;
            link = &connection->next;
            continue;
        }
        *link = connection->next;
        lease_table_forget(&server->table, connection);
        connection_free(connection);
    }
    return wake;
}

static void admit(struct lease_server *server)
{
    struct connection *connection;

    for (int i = 0; i < ACCEPTS_A_TURN && (connection = connection_accept(server->listener)); i++) {
        connection->next = server->connections;
        server->connections = connection;
        if (connection_serve(connection))
            lease_route(server, connection);
    }
}

static void hear_signal(struct lease_server *server, int stop)
{
    struct signalfd_siginfo ignored;

    if (read(stop, &ignored, sizeof ignored) < 0)
        return;
    server->table.log(server->draining ? "releasing every lease"
                                       : "draining; signal again to release every lease");
    for (struct lease *lease = server->table.first; lease && server->draining;
         lease = lease->next) {
        error_set(ERROR_BUSY, "the server is stopping");
        if (lease->connection && lease->state != LEASE_ENDING)
            connection_refuse(TAKE(lease->connection), 503);
        lease_table_release(&server->table, lease);
    }
    server->draining = true;
}

static int turn(struct lease_server *server, int stop, double wake)
{
    struct lease_table *table = &server->table;
    size_t count = FIXED;

    for (const struct lease *lease = table->first; lease; lease = lease->next)
        count += LEASE_FDS;
    for (const struct connection *connection = server->connections; connection;
         connection = connection->next)
        count++;
    AUTO_FREE struct pollfd *watched = xalloc(count * sizeof *watched);
    struct pollfd *at = watched + FIXED;
    watched[STOP] = (struct pollfd){stop, POLLIN, 0};
    watched[LISTENER] = (struct pollfd){server->listener, POLLIN, 0};
    watched[CHANGES] = (struct pollfd){server->defaults.changes, POLLIN, 0};
    for (const struct lease *lease = table->first; lease; lease = lease->next, at += LEASE_FDS)
        lease_table_watch(lease, at);
    for (const struct connection *connection = server->connections; connection;
         connection = connection->next)
        *at++ = (struct pollfd){connection->fd, connection_events(connection), 0};
    if (wait_any(watched, count, wake) < 0)
        return -1;

    at = watched + FIXED;
    for (struct lease *lease = table->first; lease; lease = lease->next, at += LEASE_FDS)
        lease_table_serve(table, lease, at);
    for (struct connection *connection = server->connections; connection;
         connection = connection->next, at++)
        if (at->revents && connection->fd >= 0 && connection_serve(connection))
            lease_route(server, connection);
    if (watched[LISTENER].revents)
        admit(server);
    if (watched[CHANGES].revents)
        lease_defaults_keep_warm(&server->defaults);
    if (watched[STOP].revents)
        hear_signal(server, stop);
    return 0;
}

int lease_serve(struct lease_server *server)
{
    AUTO_CLOSE int stop = stop_signals();

    for (;;) {
        review_connections(server);
        lease_table_advance(&server->table);
        if (server->draining && !server->table.first)
            return 0;
        if (turn(server, stop, review_connections(server)) < 0)
            return -1;
    }
}
