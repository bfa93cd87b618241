#include "base/http.h"
#include "base/text.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"
#include "golden/golden.h"
#include "lease/guard.h"
#include "lease/server.h"
#include "net/proxy.h"

#define LEASES "/leases"

/* What a client may choose. The rest of a descriptor is the operator's. */
static const struct option_spec choices[] = {{"url", 0, OPTION_TEXT},
                                             {"golden", 0, OPTION_TEXT},
                                             {"proxy", 0, OPTION_TEXT},
                                             {"ttl", 0, OPTION_DURATION, NULL, NULL, 0.001, 1e9},
                                             {0}};

static int read_choices(const struct lease_server *server, const struct visit *visit, cJSON *chosen)
{
    AUTO_JSON cJSON *given =
        visit->body_length ? json_parse(visit->in.data, visit->body_length) : cJSON_CreateObject();
    double longest = json_number(server->options, "ttl", INFINITY);
    const cJSON *each;

    if (!cJSON_IsObject(given))
        return fail("input", "the body must be a JSON object");
    json_merge(given, visit->query);
    json_remove(given, "token");
    if (json_get(given, "golden.name")) /* as a descriptor has it */
        json_set(given, "golden", json_copy(json_get(given, "golden.name")));
    cJSON_ArrayForEach (each, given)
        if (!options_find(choices, each->string))
            return fail("input", "a lease takes only golden, proxy, ttl and url");
    if (options_apply(choices, given, chosen) < 0 ||
        golden_check_name(json_string(chosen, "golden", GOLDEN_DEFAULT)) < 0 ||
        (json_get(chosen, "proxy") && proxy_check(json_string(chosen, "proxy", "")) < 0))
        return -1;
    if (json_get(chosen, "proxy") && json_get(server->defaults, "net.proxy"))
        return fail("input", "this server has a --proxy of its own, which a lease cannot replace");
    if (json_number(chosen, "ttl", 0) > longest)
        return fail("input", "this server allows a ttl of at most %g s", longest);
    const char *typed = json_string(chosen, "url", "about:blank");
    AUTO_FREE char *url = strcmp(typed, "about:blank") ? descriptor_web_url(typed) : xstrdup(typed);
    if (!url)
        return -1;
    json_set_string(chosen, "url", url);
    return 0;
}

/* A `kept` lease outlasts its connections. */
static void check_out(struct lease_server *server, struct visit *visit, bool kept)
{
    AUTO_JSON cJSON *chosen = cJSON_CreateObject();

    if (server->draining)
        error_set("busy", "the server is stopping");
    if (server->draining || read_choices(server, visit, chosen) < 0) {
        visit_refuse(visit, server->draining ? 503 : 400);
        return;
    }
    if (server->keep_warm(server) < 0 && !json_get(chosen, "golden")) {
        visit_refuse(visit, 503);
        return;
    }
    cJSON *request = json_copy(server->defaults), *options = json_copy(server->options);
    json_set(request, "url", json_copy(json_get(chosen, "url")));
    if (json_get(chosen, "golden"))
        json_set(request, "golden", json_make("{'name':%j}", json_get(chosen, "golden")));
    if (json_get(chosen, "proxy"))
        json_set(request, "options", json_make("{'proxy':%j}", json_get(chosen, "proxy")));
    if (json_get(chosen, "ttl"))
        json_set(options, "ttl", json_copy(json_get(chosen, "ttl")));
    json_set(options, "lease", cJSON_CreateTrue());
    json_set(options, "keep", cJSON_CreateBool(kept));
    book_request(&server->book, visit, request, options);
}

static void post_lease(struct lease_server *server, struct visit *visit)
{
    check_out(server, visit, true);
}

static void connect_new(struct lease_server *server, struct visit *visit)
{
    AUTO_FREE char *key = http_header(visit->head, "Sec-WebSocket-Key");

    if (key) {
        check_out(server, visit, false);
        return;
    }
    error_set("input", "this address takes a WebSocket; see fc-clone(1) for the other routes");
    visit_refuse(visit, 400);
}

static void connect_leased(struct lease_server *server, struct visit *visit)
{
    const char *rest = visit->path + strlen(LEASES "/"), *secret = strchrnul(rest, '/');
    AUTO_FREE char *id = xstrndup(rest, (size_t)(secret - rest));
    const struct lease *lease = book_find(&server->book, id);

    if (lease && *secret && lease_opens_with(lease, secret + 1)) {
        lease_connect(lease, visit);
        return;
    }
    error_set("lost", "no lease has this address");
    visit_refuse(visit, 404);
}

static void delete_lease(struct lease_server *server, struct visit *visit)
{
    struct lease *lease = book_find(&server->book, visit->path + strlen(LEASES "/"));

    if (!lease) {
        error_set("lost", "there is no such lease; it may have ended");
        visit_refuse(visit, 404);
        return;
    }
    lease->visit = visit;
    book_release(&server->book, lease);
}

static void list_leases(struct lease_server *server, struct visit *visit)
{
    cJSON *list = cJSON_CreateArray();

    for (const struct lease *lease = server->book.first; lease; lease = lease->next) {
        const cJSON *request = lease->request;
        if (lease->state == LEASE_LIVE)
            cJSON_AddItemToArray(
                list,
                json_make("{'id':%j,'golden':%j,'start':%j,'client':%s,'age_s':%d,'ttl_s':%j}",
                          json_get(request, "clone.id"), json_get(request, "golden.name"),
                          json_get(request, "clone.start"), lease->peer,
                          (int)((now_ms() - lease->asked_at) / 1e3),
                          json_get(lease->options, "ttl")));
    }
    visit_answer_json(visit, 200, list);
}

static void show_health(struct lease_server *server, struct visit *visit)
{
    const size_t *count = server->book.count;
    bool ok = !server->draining && server->keep_warm(server) == 0;

    visit_answer_json(
        visit, ok ? 200 : 503,
        json_make("{'ok':%b,'leases':%d,'queued':%d}", ok,
                  (int)(count[LEASE_STARTING] + count[LEASE_LIVE] + count[LEASE_ENDING]),
                  (int)count[LEASE_QUEUED]));
}

static void show_metrics(struct lease_server *server, struct visit *visit)
{
    AUTO_FREE char *text = book_metrics(&server->book);
    visit_answer(visit, 200, "text/plain; version=0.0.4", text);
}

/* chromedp asks this first, as it would of a browser, and so may the others. */
static void show_version(struct lease_server *server, struct visit *visit)
{
    AUTO_FREE char *base = book_address(&server->book, visit);
    AUTO_BUF struct buf url = {0};
    const cJSON *each;

    json_set_string(visit->query, "token", server->token);
    buf_printf(&url, "%s/", base);
    cJSON_ArrayForEach (each, visit->query) {
        AUTO_FREE char *value = percent_encode(each->valuestring);
        buf_printf(&url, "%c%s=%s", each == visit->query->child ? '?' : '&', each->string, value);
    }
    visit_answer_json(
        visit, 200,
        json_make("{'Browser':%s,'webSocketDebuggerUrl':%s}", "fcvm/" FCVM_VERSION, url.data));
}

/* A path of more than a slash that ends in one is a prefix. */
static const struct route {
    const char *method, *path;
    enum { ANYONE, NO_PAGE, TOKEN } needs;
    void (*run)(struct lease_server *server, struct visit *visit);
} routes[] = {{"GET", "/", TOKEN, connect_new},
              {"POST", LEASES, TOKEN, post_lease},
              {"GET", LEASES, TOKEN, list_leases},
              {"GET", LEASES "/", NO_PAGE, connect_leased},
              {"DELETE", LEASES "/", TOKEN, delete_lease},
              {"GET", "/healthz", ANYONE, show_health},
              {"HEAD", "/healthz", ANYONE, show_health},
              {"GET", "/metrics", TOKEN, show_metrics},
              {"GET", "/json/version", TOKEN, show_version}};

static bool leads_to(const struct route *route, const char *path)
{
    return route->path[1] && ends_with(route->path, "/") ? starts_with(path, route->path)
                                                         : !strcmp(path, route->path);
}

void lease_route(struct lease_server *server, struct visit *visit)
{
    const struct route *chosen = NULL;
    bool known = false;

    for (const struct route *route = routes; route < routes + COUNT(routes); route++) {
        known |= leads_to(route, visit->path);
        if (leads_to(route, visit->path) && !strcmp(route->method, visit->method))
            chosen = route;
    }
    if (!chosen) {
        error_set("input", "there is no such route; see fc-clone(1)");
        visit_refuse(visit, known ? 405 : 404);
    } else if (chosen->needs != ANYONE && guard_check_source(visit, server->options) < 0) {
        visit_refuse(visit, 403);
    } else if (chosen->needs == TOKEN && guard_check_token(visit, server->token) < 0) {
        visit_refuse(visit, 401);
    } else {
        chosen->run(server, visit);
    }
}
