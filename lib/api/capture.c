#include "api/capture.h"

#include "api/launch.h"
#include "base/http.h"
#include "base/text.h"
#include "base/wait.h"
#include "descriptor/descriptor.h"
#include "shot/keeper_word.h"

enum { NAVIGATION_SECONDS = 30, REFUSAL_SECONDS = 10, REFUSAL_MAX = MIB };

static int read_query(struct capture *capture, cJSON *query)
{
    double timeout_ms = NO_DEADLINE;
    const cJSON *each;

    if (capture->dialect == DIALECT_BROWSERLESS && launch_take_query(query, &timeout_ms) < 0)
        return -1;
    capture->end = now_ms() + timeout_ms;
    cJSON_ArrayForEach (each, query)
        if (strcmp(each->string, "golden") != 0 && strcmp(each->string, "cacheTTL") != 0)
            return fail(ERROR_INPUT,
                        "this route does not take %.100s=%.100s in its query; see fcvm-http(7)",
                        each->string, each->valuestring);
    return 0;
}

/* The server's refusal becomes ours. Returns its status. */
static int hear_refusal(struct websocket *socket, const char *head)
{
    http_read_body(socket->fd, head, REFUSAL_MAX, &socket->in, deadline_in(REFUSAL_SECONDS));
    AUTO_JSON cJSON *body = json_parse(buf_text(&socket->in), socket->in.length);

    error_set(error_named(json_string(body, "error.code", "")), "%s",
              json_string(body, "error.message", "the server gave no clone"));
    return http_status(head);
}

/* It is an ordinary lease, which ends with our connection. Returns an HTTP status. */
static int take_clone(const struct capture *capture, const struct client *client, struct cdp *cdp,
                      cJSON *descriptor)
{
    const char *golden = json_string(client->order, "query.golden", NULL);
    AUTO_FREE char *escaped = percent_encode(golden ?: "");
    AUTO_FREE char *target = xformat("/%s%s", golden ? "?golden=" : "", escaped);
    AUTO_FREE char *head = NULL;

    cdp_open_socket(cdp);
    if (websocket_upgrade(&cdp->socket, SERVER_FD, "localhost", target, &head, capture->end) < 0) {
        if (head && http_status(head) != 101)
            return hear_refusal(&cdp->socket, head);
        error_prefix("no clone was had");
        return error_code() == ERROR_TIMEOUT ? 408 : 503;
    }
    AUTO_FREE char *about = http_header(head, "Fcvm-Clone") ?: xstrdup("");
    json_set(descriptor, "clone", json_parse(about, strlen(about)) ?: cJSON_CreateObject());
    return 200;
}

static void shoot(struct capture *capture, struct client *client)
{
    AUTO_JSON cJSON *descriptor = json_make("{'url':%s}", capture->url);
    AUTO_CDP struct cdp cdp = {0};
    int status = take_clone(capture, client, &cdp, descriptor);

    if (status != 200) {
        client_refuse(client, "lease", status);
        return;
    }
    AUTO_REQUEST struct request request = request_read(descriptor);
    capture->patience = request.clone.emulated ? SHOT_EMULATION_FACTOR : 1;
    AUTO_SHOT struct shot shot = {
        &cdp,
        descriptor,
        &capture->settings,
        request.clone.target,
        standby_tab_or_null(&request.clone.standby),
        .deadline =
            capture_deadline(capture, capture->body, "gotoOptions.timeout", NAVIGATION_SECONDS),
        .grace = SHOT_GRACE_SECONDS * capture->patience,
        .clock = now_ms(),
        .hooks = &capture->hooks};
    if (shot_take(&shot) < 0) {
        descriptor_fail(descriptor, shot.step);
        keeper_consult(&shot, &request, &(struct buf){0});
    }
    websocket_close(&cdp.socket); /* a client that reads slowly keeps no clone */
    if (json_get(descriptor, "error"))
        capture_refuse(capture, json_get(descriptor, "error"), client);
    else
        capture_reply(capture, &shot, client);
}

void capture_serve(struct client *client, enum route route)
{
    __attribute__((cleanup(capture_free))) struct capture capture = {route, client->dialect,
                                                                     .end = NO_DEADLINE};

    if (read_query(&capture, json_get(client->order, "query")) < 0 ||
        !(capture.body = client_read_json(client)) || capture_translate(&capture) < 0)
        client_refuse(client, "request", client_status_of_error(client));
    else
        shoot(&capture, client);
}
