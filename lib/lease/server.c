#include "lease/server.h"

#include "base/message.h"
#include "base/wait.h"
#include "golden/owner.h"
#include "lease/routes.h"
#include "lease/succession.h"

#include <signal.h>
#include <sys/signalfd.h>

enum { STOP, LISTENER, CONTROL, PREDECESSOR, CHANGES, CONNECTIONS, HTTP_WORKERS, FIXED };
enum { QUESTION_SECONDS = 2 };

static void route(void *context, struct connection *connection)
{
    struct lease_server *server = context;

    if (server->successor >= 0)
        succession_pass_request(server, connection);
    else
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

static void reload_tokens(struct lease_server *server)
{
    struct accounts *accounts = &server->access.accounts;
    AUTO_FREE char *line =
        accounts_reload(accounts) < 0
            ? xformat("the tokens stay as they were: %s", error_message())
            : xformat("read %s again; names in it: %zu", accounts->file, accounts->names);

    server->table.log(line);
    lease_table_release_withdrawn(&server->table);
}

static void hear_signal(struct lease_server *server, int stop)
{
    struct signalfd_siginfo heard;

    if (read(stop, &heard, sizeof heard) < 0)
        return;
    if (heard.ssi_signo == SIGHUP && server->access.accounts.file) {
        reload_tokens(server);
        return;
    }
    server->table.log(server->draining ? "releasing every lease"
                                       : "draining; signal again to release every lease");
    if (server->draining)
        lease_table_release_all(&server->table);
    server->released = server->draining;
    server->draining = true;
}

/* For control_find(). On the host, a name alone may mean any owner's lease. */
static cJSON *find_leases(const struct lease_table *table, const char *word)
{
    cJSON *answer = cJSON_CreateObject();
    const struct lease *lease;

    TAILQ_FOREACH (lease, &table->begun, link) {
        if (lease->state != LEASE_LIVE || !lease_is_called(lease, lease->account, word))
            continue;
        AUTO_FREE char *name = owner_qualify(word, lease->account->grant.name);
        json_append(answer, "leases", json_make("{'id':%s,'name':%s}", lease_id(lease), name));
    }
    return answer;
}

static void hear_caller(struct lease_server *server)
{
    AUTO_CLOSE int caller = socket_accept(server->port.control);
    AUTO_JSON cJSON *asked =
        caller < 0 ? NULL : message_receive(caller, NULL, deadline_in(QUESTION_SECONDS));

    if (json_is(asked, "ask", "port"))
        succession_give(server, take_fd(&caller), asked);
    else if (json_is(asked, "ask", "find"))
        message_send(caller, find_leases(&server->table, json_string(asked, "name", "")), NULL);
}

static int turn(struct lease_server *server, int stop, double wake)
{
    struct lease_table *table = &server->table;
    size_t count = FIXED + lease_table_begun(table) * LEASE_FDS;
    AUTO_FREE struct pollfd *watched = xalloc(count * sizeof *watched);
    bool admits = admission_has_room(&server->connections, &wake);

    watched[STOP] = (struct pollfd){stop, POLLIN, 0};
    watched[LISTENER] = (struct pollfd){admits ? server->port.listener : -1, POLLIN, 0};
    watched[CONTROL] = (struct pollfd){server->port.control, POLLIN, 0};
    watched[PREDECESSOR] = (struct pollfd){server->predecessor, POLLIN, 0};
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
    if (watched[PREDECESSOR].revents)
        succession_hear(server, route);
    if (watched[LISTENER].revents)
        admission_accept(&server->connections, server->port.listener, route, server);
    if (watched[STOP].revents)
        hear_signal(server, stop);
    if (watched[CONTROL].revents)
        hear_caller(server);
    return 0;
}

/* A server that has a successor also waits for the requests that are still arriving. */
static bool is_done(const struct lease_server *server)
{
    bool succeeded = server->successor >= 0;

    if (!(server->draining || succeeded) || lease_table_begun(&server->table))
        return false;
    return server->released || (!server->http_workers.count && server->predecessor < 0 &&
                                !(succeeded && server->connections.count));
}

int lease_serve(struct lease_server *server)
{
    AUTO_CLOSE int stop = stop_signals();
    int result = 0;

    while (result == 0) {
        admission_review(&server->connections, forget, &server->table);
        lease_table_advance(&server->table);
        double wake = admission_review(&server->connections, forget, &server->table);
        if (is_done(server))
            break;
        result = turn(server, stop, wake);
    }
    port_close(&server->port);
    return result;
}
