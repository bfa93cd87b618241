#include "lease/routes.h"

#include "api/launch.h"
#include "base/text.h"
#include "base/wait.h"
#include "clone/gateway.h"
#include "lease/lease_routes.h"
#include "lease/metrics.h"
#include "lease/waiter.h"
#include "net/proxy.h"
#include "urllist/urllist.h"

/* What a client may choose. The rest of a descriptor is the operator's. */
struct choices {
    char *url, *golden, *proxy, *name;
    double ttl;
};

#define INTO(member) FIELD(struct choices, member)

static const struct option_spec choice_options[] = {
    {"url", 0, OPTION_TEXT, INTO(url)},
    {"golden", 0, OPTION_TEXT, INTO(golden)},
    {"proxy", 0, OPTION_TEXT, INTO(proxy)},
    {"name", 0, OPTION_TEXT, INTO(name)},
    {"ttl", 0, OPTION_DURATION, NULL, NULL, 0.001, 1e9, INTO(ttl)},
    {0}};

static void choices_free(struct choices *chosen)
{
    options_free(choice_options, chosen);
}

static int read_choices(const struct lease_defaults *defaults, const struct connection *connection,
                        struct choices *chosen)
{
    size_t length = connection->request.body_length;
    AUTO_JSON cJSON *given =
        length ? json_parse(connection->in.data, length) : cJSON_CreateObject();
    double timeout_ms = INFINITY;
    const cJSON *each;

    if (!cJSON_IsObject(given))
        return fail(ERROR_INPUT, "the body must be a JSON object");
    if (launch_take_query(connection->query, &timeout_ms) < 0)
        return -1;
    if (json_get(connection->query, "blockAds"))
        return fail(ERROR_INPUT,
                    "blockAds is for captures; a lease's client does its own blocking");
    json_merge(given, connection->query);
    json_remove(given, "token");
    if (json_get(given, "golden.name")) /* as a descriptor has it */
        json_set(given, "golden", json_copy(json_get(given, "golden.name")));
    cJSON_ArrayForEach (each, given)
        if (!options_find(choice_options, each->string))
            return fail(ERROR_INPUT, "a lease takes only golden, proxy, ttl and url, and a name");
    if (options_read(choice_options, given, chosen) < 0 ||
        (chosen->golden && golden_check_name(chosen->golden) < 0) ||
        (chosen->proxy && proxy_check(chosen->proxy) < 0))
        return -1;
    if (chosen->name && !golden_is_word(chosen->name))
        return fail(ERROR_INPUT,
                    "a lease's name is made of letters, digits, dots, - and _, as a golden's is");
    if (chosen->proxy && defaults->has_proxy)
        return fail(ERROR_INPUT,
                    "this server has a --proxy of its own, which a lease cannot replace");
    if (chosen->ttl > defaults->settings.terms.ttl)
        return fail(ERROR_INPUT, "this server allows a ttl of at most %g s",
                    defaults->settings.terms.ttl);
    if (timeout_ms / 1e3 < (chosen->ttl > 0 ? chosen->ttl : defaults->settings.terms.ttl))
        chosen->ttl = timeout_ms / 1e3;
    AUTO_FREE char *typed = TAKE(chosen->url);
    if (typed && strcmp(typed, "about:blank") != 0 && !(chosen->url = urllist_web_url(typed)))
        return -1;
    return 0;
}

/* It opens the golden only to see whether an unusable one has been mended: each keeper opens its
 * own. */
static void request_lease(struct lease_server *server, struct waiter *waiter,
                          const struct choices *chosen, struct clone_settings settings)
{
    AUTO_FREE char *golden =
        account_choose_golden(waiter->account, chosen->golden, server->defaults.request.golden);

    if (!golden) {
        waiter_refuse(waiter, 400);
        return;
    }
    if (!server->defaults.usable && lease_defaults_keep_warm(&server->defaults) < 0 &&
        !chosen->golden) {
        waiter_refuse(waiter, 503);
        return;
    }
    cJSON *descriptor = json_copy(server->defaults.descriptor);
    if (chosen->url)
        json_set_string(descriptor, "url", chosen->url);
    json_set(descriptor, "golden", json_make("{'name':%s}", golden));
    if (chosen->proxy)
        json_set(descriptor, "options", json_make("{'proxy':%s}", chosen->proxy));
    if (chosen->ttl > 0)
        settings.terms.ttl = chosen->ttl;
    lease_table_request(&server->table, waiter, descriptor, &settings, chosen->name,
                        chosen->golden);
}

/* A `kept` lease outlasts its connections. */
static void check_out(struct lease_server *server, struct connection *connection, bool kept)
{
    __attribute__((cleanup(choices_free))) struct choices chosen = {0};
    struct clone_settings settings = server->defaults.settings;

    settings.terms.keep = kept;
    error_set(ERROR_BUSY, "the server is stopping");
    if (server->draining || read_choices(&server->defaults, connection, &chosen) < 0)
        connection_refuse(connection, server->draining ? 503 : 400);
    else
        request_lease(server, &connection->waiter, &chosen, settings);
}

void routes_lease_to_worker(struct lease_server *server, struct waiter *waiter, const char *golden)
{
    struct clone_settings settings = server->defaults.settings;

    settings.terms.for_shot = true;
    settings.terms.idle = INFINITY; /* it is silent during waitForTimeout */
    if (server->released) {
        error_set(ERROR_BUSY, "the server is stopping");
        waiter_refuse(waiter, 503);
    } else if (account_is_withdrawn(waiter->account)) {
        error_set(ERROR_DENIED, "this token has been withdrawn");
        waiter_refuse(waiter, 401);
    } else if (golden && golden_check_name(golden) < 0) {
        waiter_refuse(waiter, 400);
    } else {
        request_lease(server, waiter, &(struct choices){.golden = (char *)golden}, settings);
    }
}

static void post_lease(struct lease_server *server, struct connection *connection)
{
    check_out(server, connection, true);
}

static void connect_new(struct lease_server *server, struct connection *connection)
{
    const char *key = http_request_header(&connection->request, "Sec-WebSocket-Key");

    if (key) {
        check_out(server, connection, false);
        return;
    }
    error_set(ERROR_INPUT, "this address takes a WebSocket; see fcvm-http(7) for the other routes");
    connection_refuse(connection, 400);
}

static void post_capture(struct lease_server *server, struct connection *connection)
{
    enum route route = 0;

    capture_path_read(connection->path, &route);
    error_set(ERROR_BUSY, "the server is stopping");
    if (server->draining)
        http_workers_refuse(&server->http_workers, connection, route, 503);
    else
        http_workers_start(&server->http_workers, connection, route, cJSON_CreateObject());
}

static void list_leases(struct lease_server *server, struct connection *connection)
{
    cJSON *list = cJSON_CreateArray();
    const struct lease *lease;

    TAILQ_FOREACH (lease, &server->table.begun, link)
        if (lease->state == LEASE_LIVE && account_sees(connection->waiter.account, lease->account))
            cJSON_AddItemToArray(list, lease_summary(lease));
    connection_answer_json(connection, 200, list);
}

static void list_forks(struct lease_server *server, struct connection *connection)
{
    http_workers_start(&server->http_workers, connection, ROUTE_LIST_FORKS, cJSON_CreateObject());
}

static void delete_fork(struct lease_server *server, struct connection *connection)
{
    http_workers_start(&server->http_workers, connection, ROUTE_DELETE_FORK, cJSON_CreateObject());
}

static void show_health(struct lease_server *server, struct connection *connection)
{
    const struct lease_table *table = &server->table;
    bool ok = !server->draining && server->defaults.usable;

    connection_answer_json(connection, ok ? 200 : 503,
                           json_make("{'ok':%b,'leases':%d,'queued':%d}", ok,
                                     (int)lease_table_begun(table),
                                     (int)table->count[LEASE_QUEUED]));
}

static void show_metrics(struct lease_server *server, struct connection *connection)
{
    AUTO_FREE char *text = metrics_print(server, connection->waiter.account);
    connection_answer(connection, 200, "text/plain; version=0.0.4", text);
}

/* chromedp asks this first, as it would of a browser, and so may the others. */
static void show_version(struct lease_server *server, struct connection *connection)
{
    AUTO_FREE char *base = lease_table_address(&server->table, connection);
    AUTO_BUF struct buf url = {0};
    const cJSON *each;

    json_set_string(connection->query, "token", connection->waiter.account->grant.token);
    buf_printf(&url, "%s/", base);
    cJSON_ArrayForEach (each, connection->query) {
        AUTO_FREE char *value = percent_encode(each->valuestring);
        buf_printf(&url, "%c%s=%s", each == connection->query->child ? '?' : '&', each->string,
                   value);
    }
    lease_show_version(connection, url.data);
}

const struct server_route server_routes[] = {{"GET", "/", NEEDS_TOKEN, connect_new},
                                             {"GET", GATEWAY_BROWSER "/", NEEDS_TOKEN, connect_new},
                                             {"GET", "/chromium", NEEDS_TOKEN, connect_new},
                                             {"GET", "/json/version", NEEDS_TOKEN, show_version},
                                             {"POST", LEASES, NEEDS_TOKEN, post_lease},
                                             {"GET", LEASES, NEEDS_TOKEN, list_leases},
                                             {"GET", FORKS, NEEDS_TOKEN, list_forks},
                                             {"DELETE", FORKS "/", NEEDS_TOKEN, delete_fork},
                                             {"POST", NULL, NEEDS_TOKEN, post_capture},
                                             {"GET", "/healthz", NEEDS_NOTHING, show_health},
                                             {"HEAD", "/healthz", NEEDS_NOTHING, show_health},
                                             {"GET", "/metrics", NEEDS_TOKEN, show_metrics},
                                             {0}};

static bool leads_to(const struct server_route *route, const char *path)
{
    if (!route->path)
        return capture_path_read(path, NULL) != DIALECT_OWN;
    return route->path[1] && ends_with(route->path, "/") ? starts_with(path, route->path)
                                                         : !strcmp(path, route->path);
}

void routes_serve(struct lease_server *server, struct connection *connection)
{
    const struct server_route *chosen = NULL;
    bool known = false;

    if (starts_with(connection->path, LEASES "/")) {
        lease_routes_serve(server, connection);
        return;
    }
    for (const struct server_route *route = server_routes; route->method; route++) {
        known |= leads_to(route, connection->path);
        if (leads_to(route, connection->path) && !strcmp(route->method, connection->request.method))
            chosen = route;
    }
    if (!chosen) {
        error_set(ERROR_INPUT, "there is no such route; see fcvm-http(7)");
        connection_refuse(connection, known ? 405 : 404);
    } else if (chosen->needs == NEEDS_TOKEN &&
               access_check_origin(connection, &server->access) < 0) {
        connection_refuse(connection, 403);
    } else if (chosen->needs == NEEDS_TOKEN &&
               access_check_token(connection, &server->access) < 0) {
        connection_refuse(connection, 401);
    } else {
        chosen->run(server, connection);
    }
}
