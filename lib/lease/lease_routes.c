#include "lease/lease_routes.h"

#include "base/text.h"
#include "clone/view.h"

#define PAGES "/devtools/page/"

struct lease_call {
    struct lease_server *server;
    struct connection *connection;
    struct lease *lease;
    const char *base, *rest; /* ws://HOST:PORT; and the end of the path */
    enum route route;
};

static void connect_to(const struct lease_call *call)
{
    lease_connect(call->lease, call->connection, *call->rest ? call->rest + strlen(PAGES) : NULL);
}

static void describe(const struct lease_call *call)
{
    connection_answer_json(call->connection, 200, lease_descriptor(call->lease, call->base));
}

static void delete_lease(const struct lease_call *call)
{
    lease_table_delete(&call->server->table, call->lease, call->connection);
}

static void show_version(const struct lease_call *call)
{
    AUTO_FREE char *url = lease_url(call->lease, call->base);
    lease_show_version(call->connection, url);
}

static void start_worker(const struct lease_call *call)
{
    AUTO_FREE char *url = lease_url(call->lease, call->base);

    http_workers_start(&call->server->http_workers, call->connection, call->route,
                       json_make("{'lease':%s,'url':%s,'most_forks':%d}", lease_id(call->lease),
                                 url, call->connection->waiter.account->grant.most_forks));
}

static bool refuses_company(const struct lease_call *call)
{
    if (!call->lease->settings.terms.for_shot)
        return false;
    error_set(ERROR_INPUT, "this lease is a capture's, and serves no other client");
    if (call->route == ROUTE_LEASE_SCREENSHOT)
        http_workers_refuse(&call->server->http_workers, call->connection, call->route, 409);
    else
        connection_refuse(call->connection, 409);
    return true;
}

static void take_screenshot(const struct lease_call *call)
{
    if (!refuses_company(call))
        http_workers_start(&call->server->http_workers, call->connection, call->route,
                           json_make("{'clone':%j}", json_get(call->lease->descriptor, "clone")));
}

/* The page is never at an address that has a token in it. */
static void lead_to_view(const struct lease_call *call)
{
    AUTO_FREE char *url = lease_view_url(call->lease, call->base);

    if (!refuses_company(call))
        connection_redirect(call->connection, url);
}

static void show_view(const struct lease_call *call)
{
    lease_show_view(call->lease, call->connection);
}

/* A lease's own URL gives what its browser could give. To be root in its guest takes a token. */
const struct lease_route lease_routes[] = {
    {"GET", "", BY_SECRET, connect_to},
    {"GET", PAGES, BY_SECRET, connect_to},
    {"GET", "", BY_TOKEN, describe},
    {"DELETE", "", BY_TOKEN, delete_lease},
    {"POST", "/exec", BY_TOKEN, start_worker, ROUTE_EXEC},
    {"POST", "/fork", BY_TOKEN, start_worker, ROUTE_FORK},
    {"GET", "/files/", BY_TOKEN, start_worker, ROUTE_FILES},
    {"PUT", "/files/", BY_TOKEN, start_worker, ROUTE_FILES},
    {"GET", "/downloads", BY_SECRET | BY_TOKEN, start_worker, ROUTE_DOWNLOADS},
    {"GET", "/downloads/", BY_SECRET | BY_TOKEN, start_worker, ROUTE_DOWNLOADS},
    {"GET", "/json", BY_SECRET | BY_TOKEN, start_worker, ROUTE_TABS},
    {"GET", "/json/list", BY_SECRET | BY_TOKEN, start_worker, ROUTE_TABS},
    {"GET", "/json/version", BY_SECRET, show_version},
    {"GET", "/screenshot", BY_SECRET | BY_TOKEN, take_screenshot, ROUTE_LEASE_SCREENSHOT},
    {"GET", "/view", BY_SECRET | BY_TOKEN, lead_to_view},
    {"GET", VIEW_PATH, BY_VIEW, show_view},
    {0}};

/* Of two routes with one method and path, it takes the one for the key that the request has. */
static const struct lease_route *choose(struct connection *connection,
                                        const struct lease_path *parts)
{
    const struct lease_route *chosen = NULL;
    bool known = false;

    for (const struct lease_route *route = lease_routes; route->method; route++) {
        if (ends_with(route->rest, "/") ? !starts_with(parts->rest, route->rest)
                                        : strcmp(parts->rest, route->rest) != 0)
            continue;
        if (!strcmp(route->method, connection->request.method) &&
            (!chosen || route->takes & (*parts->secret ? BY_SECRET : BY_TOKEN)))
            chosen = route;
        known = true;
    }
    if (!chosen) {
        error_set(ERROR_INPUT, "there is no such route; see fcvm-http(7)");
        connection_refuse(connection, known ? 405 : 404);
    }
    return chosen;
}

/* Every route gets its lease here. Another's is refused exactly as one that does not exist. */
static struct lease *admit(struct lease_server *server, struct connection *connection,
                           const struct lease_path *parts, const struct lease_route *route)
{
    struct waiter *client = &connection->waiter;
    bool by_view = route->takes == BY_VIEW;
    bool by_secret = !(route->takes & BY_TOKEN) || (route->takes & BY_SECRET && *parts->secret);

    if (access_check_origin(connection, &server->access) < 0) {
        connection_refuse(connection, 403);
        return NULL;
    }
    if (!by_secret && access_check_token(connection, &server->access) < 0) {
        connection_refuse(connection, 401);
        return NULL;
    }
    struct lease *lease =
        by_secret ? lease_table_unlock(&server->table, parts->id,
                                       by_view ? lease_shows_with : lease_opens_with,
                                       by_view ? parts->rest + strlen(VIEW_PATH) : parts->secret)
                  : lease_table_find(&server->table, client->account, parts->id);
    if (!lease) {
        error_set(ERROR_LOST, by_secret ? "no lease has this address; it may have ended"
                                        : "there is no such lease; it may have ended");
        connection_refuse(connection, 404);
    } else if (by_secret) {
        client->account = lease->account;
    }
    return lease;
}

void lease_routes_serve(struct lease_server *server, struct connection *connection)
{
    AUTO_LEASE_PATH struct lease_path parts = lease_path_read(connection->path);
    const struct lease_route *route = choose(connection, &parts);

    if (!route)
        return;
    struct lease *lease = admit(server, connection, &parts, route);
    AUTO_FREE char *base = lease ? lease_table_address(&server->table, connection) : NULL;
    if (lease)
        route->run(&(struct lease_call){server, connection, lease, base, parts.rest, route->route});
}
