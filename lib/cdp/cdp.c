#include "cdp/cdp.h"

#include "base/text.h"
#include "base/wait.h"

#include <stdio.h>

struct id_key {
    char text[16];
};

static struct id_key key_of(int id)
{
    struct id_key key;
    snprintf(key.text, sizeof key.text, "%d", id);
    return key;
}

static void socket_queue(void *socket, const char *text, size_t length)
{
    websocket_queue(socket, text, length);
}

static int socket_exchange(void *context, double deadline)
{
    struct websocket *socket = context;

    if (wait_fd(socket->fd, websocket_events(socket), deadline) < 0)
        return -1;
    return websocket_pump(socket) < 0 && !socket->inbox.length ? -1 : 0;
}

void cdp_open(struct cdp *cdp, struct cdp_wire wire)
{
    uint16_t start;

    /* A kept clone may still deliver replies to its previous client, so ids start anywhere. */
    random_bytes(&start, sizeof start);
    *cdp = (struct cdp){
        .wire = wire, .last_id = start * 10000, .replies = cJSON_CreateObject(), .socket.fd = -1};
}

int cdp_connect(struct cdp *cdp, const char *url, const char *proof, double deadline)
{
    cdp_open(cdp,
             (struct cdp_wire){socket_queue, socket_exchange, &cdp->socket.inbox, &cdp->socket});
    return websocket_connect(&cdp->socket, url, proof, deadline);
}

void cdp_close(struct cdp *cdp)
{
    if (!cdp->replies)
        return;
    websocket_close(&cdp->socket);
    cJSON_Delete(cdp->replies);
    cJSON_Delete(cdp->status);
    *cdp = (struct cdp){0};
}

static void queue(struct cdp *cdp, cJSON *message)
{
    AUTO_FREE char *text = json_print(message);

    cdp->wire.queue(cdp->wire.context, text, strlen(text));
    cJSON_Delete(message);
}

void cdp_post(struct cdp *cdp, const char *session, const char *method, cJSON *params)
{
    cJSON *command = json_make("{'id':%d,'method':%s}", ++cdp->last_id, method);

    if (params)
        json_set(command, "params", params);
    if (session)
        json_set_string(command, "sessionId", session);
    queue(cdp, command);
}

int cdp_send(struct cdp *cdp, const char *session, const char *method, cJSON *params)
{
    cdp_post(cdp, session, method, params);
    json_set(cdp->replies, key_of(cdp->last_id).text, NULL);
    return cdp->last_id;
}

/* The length of the next message, once all of it is in the inbox. */
static ssize_t next_length(struct cdp *cdp, double deadline)
{
    struct buf *inbox = cdp->wire.inbox;

    while (now_ms() <= deadline) {
        cdp->scanned += strlen(buf_text(inbox) + cdp->scanned);
        if (cdp->scanned < inbox->length)
            return (ssize_t)cdp->scanned;
        if (cdp->scanned > CDP_MESSAGE_MAX)
            return fail(ERROR_TOO_LARGE, "a CDP message is larger than %zu MiB",
                        CDP_MESSAGE_MAX / MIB);
        if (cdp->wire.exchange(cdp->wire.context, deadline) < 0)
            return -1;
    }
    return fail(ERROR_TIMEOUT, "no answer in time");
}

int cdp_step(struct cdp *cdp, double deadline)
{
    ssize_t length = next_length(cdp, deadline);

    if (length < 0)
        return -1;
    bool from_keeper = starts_with(cdp->wire.inbox->data, CDP_KEEPER_PREFIX);
    AUTO_JSON cJSON *message = json_parse(cdp->wire.inbox->data, (size_t)length);
    buf_drop(cdp->wire.inbox, (size_t)length + 1);
    cdp->scanned = 0;
    if (!message)
        return fail_context("the browser sent a bad message");

    if (from_keeper && json_is(message, "fcvm", "ended"))
        return fail(error_named(json_string(message, "code", "lost")), "%s",
                    json_string(message, "message", ""));
    if (from_keeper) {
        cJSON_Delete(cdp->status);
        cdp->status = TAKE(message);
    } else if (json_get(message, "id")) {
        struct id_key key = key_of(json_int(message, "id", -1));
        if (cJSON_IsNull(json_get(cdp->replies, key.text)))
            json_set(cdp->replies, key.text, TAKE(message));
    } else if (cdp->on_event) {
        return cdp->on_event(cdp->context, message);
    }
    return 0;
}

bool cdp_answered(const struct cdp *cdp, int id)
{
    return cJSON_IsObject(json_get(cdp->replies, key_of(id).text));
}

cJSON *cdp_await(struct cdp *cdp, int id, double deadline)
{
    while (!cdp_answered(cdp, id))
        if (cdp_step(cdp, deadline) < 0)
            return NULL;
    AUTO_JSON cJSON *reply = cJSON_DetachItemFromObjectCaseSensitive(cdp->replies, key_of(id).text);
    cJSON *result = cJSON_DetachItemFromObjectCaseSensitive(reply, "result");
    if (!result)
        error_set(ERROR_BROWSER, "%.500s", json_string(reply, "error.message", "no result"));
    return result;
}

cJSON *cdp_call(struct cdp *cdp, const char *session, const char *method, cJSON *params,
                double deadline)
{
    return cdp_await(cdp, cdp_send(cdp, session, method, params), deadline);
}

int cdp_do(struct cdp *cdp, const char *session, const char *method, cJSON *params, double deadline)
{
    AUTO_JSON cJSON *result = cdp_call(cdp, session, method, params, deadline);

    return result ? 0 : fail_context("%s", method);
}

cJSON *cdp_ask_keeper(struct cdp *cdp, bool failed, double deadline)
{
    queue(cdp, json_make("{'fcvm':%s}", failed ? "failed" : "status"));
    while (!cdp->status)
        if (cdp_step(cdp, deadline) < 0)
            return NULL;
    return TAKE(cdp->status);
}
