#include "lease/lease.h"

#include "base/text.h"
#include "base/wait.h"
#include "cdp/websocket.h"
#include "clone/control_client.h"
#include "clone/gateway.h"
#include "clone/view.h"
#include "descriptor/descriptor.h"
#include "golden/owner.h"
#include "lease/access.h"
#include "lease/queue.h"
#include "lease/waiter.h"

#include <sys/socket.h>

const char *lease_id(const struct lease *lease)
{
    return lease->request.clone.id ?: "";
}

bool lease_is_called(const struct lease *lease, const struct account *caller, const char *word)
{
    if (!account_sees(caller, lease->account))
        return false;
    if (!strcmp(lease_id(lease), word))
        return true;
    if (!lease->name || !starts_with(word, lease->name))
        return false;
    const char *rest = word + strlen(lease->name);
    return *rest ? *rest == '@' && owner_holds(word, lease->account->grant.name)
                 : caller == lease->account;
}

static const char *secret_of(const struct lease *lease)
{
    return strrchr(lease->request.clone.cdp, '/') + 1;
}

static bool has_urls(const struct lease *lease)
{
    return !lease->settings.terms.for_shot;
}

bool lease_opens_with(const struct lease *lease, const char *secret)
{
    return has_urls(lease) && secret_equal(secret, secret_of(lease));
}

bool lease_shows_with(const struct lease *lease, const char *secret)
{
    AUTO_FREE char *own = has_urls(lease) ? view_secret(lease->request.clone.cdp) : NULL;
    return own && secret_equal(secret, own);
}

char *lease_url(const struct lease *lease, const char *base)
{
    return has_urls(lease) ? xformat("%s" LEASES "/%s" GATEWAY_BROWSER "/%s", base, lease_id(lease),
                                     secret_of(lease))
                           : NULL;
}

char *lease_view_url(const struct lease *lease, const char *base)
{
    AUTO_FREE char *secret = has_urls(lease) ? view_secret(lease->request.clone.cdp) : NULL;

    return secret ? xformat("http%s" LEASES "/%s" VIEW_PATH "%s", base + strlen("ws"),
                            lease_id(lease), secret)
                  : NULL;
}

cJSON *lease_summary(const struct lease *lease)
{
    const struct request *request = &lease->request;

    return json_make(
        "{'id':%s,'golden':%s,'start':%s,'client':%s,'age_s':%d,'ttl_s':%f,'name':%s,'owner':%s}",
        request->clone.id, request->golden, request->clone.prepared ? "prepared" : "cold",
        lease->peer->name, (int)((now_ms() - lease->asked_at) / 1e3), lease->settings.terms.ttl,
        lease->name, lease->account->grant.name);
}

cJSON *lease_descriptor(const struct lease *lease, const char *base)
{
    AUTO_FREE char *url = lease_url(lease, base);
    AUTO_FREE char *view = lease_view_url(lease, base);
    cJSON *descriptor = json_copy(lease->descriptor), *clone = json_get(descriptor, "clone");

    descriptor_redact(descriptor);
    json_set(descriptor, "lease", lease_summary(lease));
    json_set_string(clone, "cdp", url);
    json_remove(clone, "devtools");
    if (url) {
        json_set_string(json_get(descriptor, "lease"), "view", view);
        json_set(clone, "kept", cJSON_CreateTrue()); /* it outlasts whoever uses this URL */
    } else {
        json_remove(clone, "cdp");
        json_remove(clone, "proof");
    }
    return descriptor;
}

/* Gives a client's socket to the keeper, and frees `visitor`: see clone/control_socket.c. */
static int hand_to_keeper(const struct lease *lease, int client, cJSON *visitor)
{
    json_set_string(visitor, "ask", "adopt");
    AUTO_CLOSE int keeper = control_ask(lease_id(lease), visitor, &(struct fds){{client}, 1});
    return MIN(keeper, 0);
}

static void upgrade(const struct lease *lease, struct connection *connection, const char *page,
                    bool is_view)
{
    const struct http_request *request = &connection->request;
    AUTO_FREE char *acceptance = websocket_acceptance(
        http_request_header(request, "Sec-WebSocket-Key"), lease->request.clone.proof);

    if (!acceptance)
        error_set(ERROR_INPUT, "this address takes a WebSocket");
    if (!acceptance ||
        hand_to_keeper(lease, connection->fd,
                       json_make("{'acceptance':%s,'page':%s,'local':%b,'view':%b,'turns':%b}",
                                 acceptance, page, access_is_local(connection), is_view,
                                 !is_view && http_request_header(request, WEBSOCKET_TURNS))) < 0)
        connection_refuse(connection, acceptance ? 404 : 400);
    else
        connection_move(connection, CONNECTION_OVER);
}

void lease_connect(const struct lease *lease, struct connection *connection, const char *page)
{
    upgrade(lease, connection, page, false);
}

void lease_show_view(const struct lease *lease, struct connection *connection)
{
    struct buf headers = {0};

    if (http_request_header(&connection->request, "Sec-WebSocket-Key")) {
        upgrade(lease, connection, NULL, true);
        return;
    }
    AUTO_FREE char *page = view_page(&headers);
    connection->more_headers = buf_take(&headers);
    connection_answer(connection, 200, VIEW_TYPE, page);
}

/* fc-http and the keeper each get one end of a WebSocket that needs no handshake. */
void lease_connect_worker(const struct lease *lease, struct waiter *waiter)
{
    const cJSON *descriptor = lease->descriptor;
    AUTO_CLOSE int client = -1;
    AUTO_CLOSE int server = socket_pair(SOCK_STREAM, &client);

    if (server < 0 || hand_to_keeper(lease, server, cJSON_CreateObject()) < 0)
        waiter_refuse(waiter, 503);
    else
        message_send(
            waiter->socket,
            json_make("{'status':200,'descriptor':{'clone':%j,'golden':%j,'lease':%j,'timing':%j}}",
                      json_get(descriptor, "clone"), json_get(descriptor, "golden"),
                      json_get(descriptor, "lease"), json_get(descriptor, "timing")),
            &(struct fds){{client}, 1});
}

void lease_show_version(struct connection *connection, const char *url)
{
    connection_answer_json(
        connection, 200,
        json_make("{'Browser':%s,'webSocketDebuggerUrl':%s}", "fcvm/" FCVM_VERSION, url));
}
