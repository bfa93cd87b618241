#include "api/serve_capture.h"

#include "api/in_page.h"
#include "api/launch.h"
#include "api/reply.h"
#include "api/translate.h"
#include "base/message.h"
#include "base/url_compare.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"
#include "shot/keeper_status.h"

enum { NAVIGATION_SECONDS = 30 };

static bool take_block_ads(cJSON *query)
{
    bool wanted = json_is(query, "blockAds", "true") || json_is(query, "blockAds", "");

    if (wanted || json_is(query, "blockAds", "false"))
        json_remove(query, "blockAds");
    return wanted;
}

static int use_block_list(struct capture_request *asked, const cJSON *order)
{
    if (!json_true(order, "block_list"))
        return fail(ERROR_INPUT,
                    "this server does not take blockAds=true, since it has no --block-list");
    asked->settings.tab.block_list = block_list_map(BLOCK_LIST_FD);
    return asked->settings.tab.block_list ? 0 : -1;
}

static int read_query(struct capture_request *asked, cJSON *query)
{
    double timeout_ms = NO_DEADLINE;
    const cJSON *each;

    if (asked->dialect == DIALECT_BROWSERLESS && launch_take_query(query, &timeout_ms) < 0)
        return -1;
    asked->end = now_ms() + timeout_ms;
    cJSON_ArrayForEach (each, query)
        if (strcmp(each->string, "golden") != 0 && strcmp(each->string, "cacheTTL") != 0)
            return fail(ERROR_INPUT,
                        "this route does not take %.100s=%.100s in its query; see fcvm-http(7)",
                        each->string, each->valuestring);
    return 0;
}

/* A URL's path and query may hold secrets, so only its origin is logged. */
static void note_origin(struct client *client, const struct capture_request *asked)
{
    AUTO_FREE char *origin =
        asked->url && json_get(asked->body, "url") ? url_origin(asked->url) : NULL;
    json_set_string(client->facts, "origin", origin);
}

static void note_progress(struct client *client, const cJSON *descriptor)
{
    json_set(client->facts, "clone", json_copy(json_get(descriptor, "clone.id")));
    json_set(client->facts, "page_status", json_copy(json_get(descriptor, "shot.status")));
    json_set(client->facts, "timing", json_copy(json_get(descriptor, "timing")));
}

/* Its lease ends with our WebSocket; see lease/http_workers.h. Returns an HTTP status. */
static int take_clone(const struct capture_request *asked, struct client *client, struct cdp *cdp,
                      cJSON *descriptor)
{
    AUTO_FDS struct fds fds = {0};
    AUTO_JSON cJSON *answer =
        client_tell_server(client, json_make("{'ask':'clone','golden':%s}",
                                             json_string(client->order, "query.golden", NULL))) < 0
            ? NULL
            : message_receive(SERVER_FD, &fds, asked->end);

    if (!answer) {
        error_prefix("no clone was had");
        return error_code() == ERROR_TIMEOUT ? 408 : 503;
    }
    if (fds.count) {
        cdp_open_socket(cdp);
        websocket_begin(&cdp->socket, take_fd(&fds.fd[0]), true);
        json_merge(descriptor, json_get(answer, "descriptor"));
        note_progress(client, descriptor);
        client_tell_server(client, cJSON_CreateObject()); /* in case the client leaves */
    } else {
        error_set(error_named(json_string(answer, "code", "")), "%s",
                  json_string(answer, "message", ""));
    }
    return json_int(answer, "status", 500);
}

/* The scope of its entries comes from the descriptor, as in a pipeline. */
static void use_cache(struct capture_request *asked, const cJSON *order, cJSON *descriptor)
{
    if (!json_get(order, "cache"))
        return;
    asked->settings.cache = xstrdup(json_string(order, "cache", ""));
    asked->settings.cache_mib = json_int(order, "cache_mib", 0) ?: asked->settings.cache_mib;
    json_set(descriptor, "net", json_copy(json_get(order, "net")));
}

static void shoot(struct capture_request *asked, struct client *client)
{
    AUTO_JSON cJSON *descriptor = json_make("{'url':%s}", asked->url);
    AUTO_CDP struct cdp cdp = {0};
    int status = take_clone(asked, client, &cdp, descriptor);

    if (status != 200) {
        client_refuse(client, "lease", status);
        return;
    }
    use_cache(asked, client->order, descriptor);
    AUTO_REQUEST struct request request = request_read(descriptor);
    asked->slowdown = request.clone.emulated ? SHOT_EMULATION_FACTOR : 1;
    struct in_page work = {asked};
    AUTO_SHOT struct shot shot = {
        &cdp,
        descriptor,
        &asked->settings,
        request.clone.target,
        standby_tab_or_null(&request.clone.standby),
        .deadline = capture_deadline(asked, asked->body, "gotoOptions.timeout", NAVIGATION_SECONDS),
        .grace = SHOT_GRACE_SECONDS * asked->slowdown,
        .clock = now_ms(),
        .hooks = {in_page_prepare, in_page_inspect, &work}};
    if (shot_take(&shot) < 0) {
        descriptor_fail(descriptor, shot.phase);
        keeper_consult(&shot, &request, &(struct buf){0});
    }
    websocket_close(&cdp.socket); /* a client that reads slowly keeps no clone */
    note_progress(client, descriptor);
    if (json_get(descriptor, "error"))
        reply_with_error(asked, json_get(descriptor, "error"), client);
    else
        reply_with_capture(asked, &shot, work.found, client);
    cJSON_Delete(work.found);
}

void serve_capture(struct client *client, enum route route)
{
    AUTO_CAPTURE_REQUEST struct capture_request asked = {route, client->dialect,
                                                         .end = NO_DEADLINE};
    bool blocks_ads = take_block_ads(json_get(client->order, "query"));
    bool bad = read_query(&asked, json_get(client->order, "query")) < 0 ||
               !(asked.body = client_read_json(client)) || translate_body(&asked) < 0 ||
               (blocks_ads && use_block_list(&asked, client->order) < 0);
    struct error cause = error_save();

    note_origin(client, &asked);
    error_restore(&cause);
    if (bad)
        client_refuse(client, "request", client_status_of_error(client));
    else
        shoot(&asked, client);
}

/* It goes in by the clone's own port, as any other client on this host could. */
static int shoot_beside(struct shot *shot, const struct request_clone *clone)
{
    AUTO_FREE char *url = xformat("%s" WEBSOCKET_BESIDE, clone->cdp ?: "");
    int result =
        cdp_connect(shot->cdp, url, clone->proof, shot->deadline) < 0 ? -1 : shot_take(shot);
    struct error cause = error_save();

    websocket_close(&shot->cdp->socket); /* a client that reads slowly keeps no place */
    return result < 0 ? error_restore(&cause) : 0;
}

void serve_lease_screenshot(struct client *client)
{
    AUTO_CAPTURE_REQUEST struct capture_request asked = {ROUTE_SCREENSHOT, DIALECT_OWN};
    AUTO_JSON cJSON *descriptor =
        json_make("{'url':'about:blank','clone':%j}", json_get(client->order, "clone"));
    AUTO_REQUEST struct request request = request_read(descriptor);
    int slowdown = request.clone.emulated ? SHOT_EMULATION_FACTOR : 1;
    AUTO_CDP struct cdp cdp = {0};
    AUTO_SHOT struct shot shot = {&cdp,
                                  descriptor,
                                  &asked.settings,
                                  .deadline = deadline_in(NAVIGATION_SECONDS * slowdown),
                                  .grace = SHOT_GRACE_SECONDS * slowdown,
                                  .clock = now_ms(),
                                  .phase = "attach"};

    note_progress(client, descriptor);
    client_tell_server(client, cJSON_CreateObject()); /* in case the client leaves */
    if (translate_lease_query(&asked, json_get(client->order, "query")) < 0 || client_watch() < 0) {
        client_refuse(client, "request", client_status_of_error(client));
        return;
    }
    int result = shoot_beside(&shot, &request.clone);
    note_progress(client, descriptor);
    if (result < 0) {
        int status = client_status_of_error(client);
        /* The query has been checked, so what does not fit is the state of the lease. */
        client_refuse(client, shot.phase, status == 400 ? 409 : status);
        return;
    }
    AUTO_FREE char *origin = url_origin(json_string(descriptor, "shot.url", ""));
    json_set_string(client->facts, "origin", origin);
    reply_with_capture(&asked, &shot, NULL, client);
}
