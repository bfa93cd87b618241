#include "lease/lease_routes.h"

#include "base/text.h"

#define PAGES "/devtools/page/"

struct call {
    struct lease_server *server;
    struct connection *connection;
    struct lease *lease;
    const char *rest;
    enum route route;
};

static void connect_to(const struct call *call)
{
    lease_connect(call->lease, call->connection, *call->rest ? call->rest + strlen(PAGES) : NULL);
}

static void delete_lease(const struct call *call)
{
    lease_table_delete(&call->server->table, call->lease, call->connection);
}

static void show_version(const struct call *call)
{
    AUTO_FREE char *url = lease_url(&call->server->table, call->lease, call->connection);
    lease_show_version(call->connection, url);
}

static void start_worker(const struct call *call)
{
    AUTO_FREE char *url = lease_url(&call->server->table, call->lease, call->connection);

    http_workers_start(&call->server->http_workers, call->connection, call->route,
                       json_make("{'lease':%s,'url':%s}", call->lease->request.clone.id,
                                 call->lease->settings.terms.keep ? url : NULL));
}

/* A lease's own URL gives what its browser could give. To be root in its guest takes the token. */
static const struct lease_route {
    const char *method, *rest; /* one that ends in a slash is a prefix */
    enum { SECRET = 1, TOKEN = 2 } takes;
    void (*run)(const struct call *call);
    enum route route;
} routes[] = {{"GET", "", SECRET, connect_to},
              {"GET", PAGES, SECRET, connect_to},
              {"DELETE", "", TOKEN, delete_lease},
              {"POST", "/exec", TOKEN, start_worker, ROUTE_EXEC},
              {"GET", "/files/", TOKEN, start_worker, ROUTE_FILES},
              {"PUT", "/files/", TOKEN, start_worker, ROUTE_FILES},
              {"GET", "/downloads", SECRET | TOKEN, start_worker, ROUTE_DOWNLOADS},
              {"GET", "/downloads/", SECRET | TOKEN, start_worker, ROUTE_DOWNLOADS},
              {"GET", "/json", SECRET | TOKEN, start_worker, ROUTE_TABS},
              {"GET", "/json/list", SECRET | TOKEN, start_worker, ROUTE_TABS},
              {"GET", "/json/version", SECRET, show_version}};

static const struct lease_route *choose(struct connection *connection, const char *rest)
{
    bool known = false;

    for (const struct lease_route *route = routes; route < routes + COUNT(routes); route++) {
        if (ends_with(route->rest, "/") ? !starts_with(rest, route->rest)
                                        : strcmp(rest, route->rest) != 0)
            continue;
        if (!strcmp(route->method, connection->request.method))
            return route;
        known = true;
    }
    error_set(ERROR_INPUT, "there is no such route; see fcvm-http(7)");
    connection_refuse(connection, known ? 405 : 404);
    return NULL;
}

void lease_routes_serve(struct lease_server *server, struct connection *connection)
{
    AUTO_LEASE_PATH struct lease_path parts = lease_path_read(connection->path);
    const struct lease_route *route = choose(connection, parts.rest);

    if (!route)
        return;
    struct lease *lease = lease_table_find(&server->table, parts.id);
    bool by_secret = route->takes == SECRET || (route->takes & SECRET && *parts.secret);
    if (access_check_origin(connection, &server->access) < 0) {
        connection_refuse(connection, 403);
    } else if (!by_secret && access_check_token(connection, &server->access) < 0) {
        connection_refuse(connection, 401);
    } else if (!lease || (by_secret && !lease_opens_with(lease, parts.secret))) {
        error_set(ERROR_LOST, by_secret ? "no lease has this address; it may have ended"
                                        : "there is no such lease; it may have ended");
        connection_refuse(connection, 404);
    } else {
        route->run(&(struct call){server, connection, lease, parts.rest, route->route});
    }
}
