#include "cdp/cdp.h"

#include "base/text.h"
#include "base/wait.h"

static struct cdp_reply *find_reply(const struct cdp *cdp, int id)
{
    for (size_t i = 0; i < cdp->awaited; i++)
        if (cdp->replies[i].id == id)
            return &cdp->replies[i];
    return NULL;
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
    *cdp = (struct cdp){.wire = wire, .last_id = start * 10000, .socket.fd = -1};
}

void cdp_open_socket(struct cdp *cdp)
{
    cdp_open(cdp,
             (struct cdp_wire){socket_queue, socket_exchange, &cdp->socket.inbox, &cdp->socket});
}

int cdp_connect(struct cdp *cdp, const char *url, const char *proof, double deadline)
{
    cdp_open_socket(cdp);
    return websocket_connect(&cdp->socket, url, proof, deadline);
}

void cdp_close(struct cdp *cdp)
{
    if (!cdp->wire.inbox)
        return;
    websocket_close(&cdp->socket);
    while (cdp->awaited)
        cJSON_Delete(cdp->replies[--cdp->awaited].message);
    free(cdp->replies);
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
    cdp->replies = xrealloc(cdp->replies, (cdp->awaited + 1) * sizeof *cdp->replies);
    cdp->replies[cdp->awaited++] = (struct cdp_reply){cdp->last_id, NULL};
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
    cdp->steps++;
    if (!message)
        return fail_context("the browser sent a bad message");

    if (from_keeper && json_is(message, "fcvm", "ended"))
        return fail(error_named(json_string(message, "code", "lost")), "%s",
                    json_string(message, "message", ""));
    if (from_keeper) {
        cJSON_Delete(cdp->status);
        cdp->status = TAKE(message);
    } else if (json_get(message, "id")) {
        struct cdp_reply *reply = find_reply(cdp, json_int(message, "id", -1));
        if (reply && !reply->message)
            reply->message = TAKE(message);
    } else if (cdp->on_event) {
        return cdp->on_event(cdp->context, message);
    }
    return 0;
}

bool cdp_answered(const struct cdp *cdp, int id)
{
    const struct cdp_reply *reply = find_reply(cdp, id);
    return reply && reply->message;
}

static cJSON *take_reply(struct cdp *cdp, int id)
{
    struct cdp_reply *entry = find_reply(cdp, id);
    cJSON *reply = entry->message;

    *entry = cdp->replies[--cdp->awaited];
    return reply;
}

cJSON *cdp_take_result(struct cdp *cdp, int id)
{
    AUTO_JSON cJSON *reply = take_reply(cdp, id);
    return cJSON_DetachItemFromObjectCaseSensitive(reply, "result");
}

cJSON *cdp_await(struct cdp *cdp, int id, double deadline)
{
    while (!cdp_answered(cdp, id))
        if (cdp_step(cdp, deadline) < 0)
            return NULL;
    AUTO_JSON cJSON *reply = take_reply(cdp, id);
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

char *cdp_attach(struct cdp *cdp, const char *target, double deadline)
{
    AUTO_JSON cJSON *result =
        cdp_call(cdp, NULL, "Target.attachToTarget",
                 json_make("{'targetId':%s,'flatten':true}", target), deadline);

    return result ? xstrdup(json_string(result, "sessionId", "")) : NULL;
}

int cdp_do(struct cdp *cdp, const char *session, const char *method, cJSON *params, double deadline)
{
    AUTO_JSON cJSON *result = cdp_call(cdp, session, method, params, deadline);

    return result ? 0 : fail_context("%s", method);
}

static int notice(void *context, const cJSON *event)
{
    struct cdp_watch *watch = context;

    watch->seen |= json_is(event, "method", watch->method);
    return 0;
}

void cdp_watch(struct cdp *cdp, struct cdp_watch *watch)
{
    cdp->on_event = notice;
    cdp->context = watch;
}

int cdp_await_event(struct cdp *cdp, const struct cdp_watch *watch, double deadline)
{
    while (!watch->seen && cdp_step(cdp, deadline) == 0)
        continue;
    cdp->on_event = NULL;
    cdp->context = NULL;
    return watch->seen ? 0 : -1;
}

cJSON *cdp_ask_keeper(struct cdp *cdp, cJSON *question, double deadline)
{
    queue(cdp, question);

    /* Neither a bad message from the guest nor the clone's end is a reason to stop listening. */
    while (!cdp->status) {
        size_t before = cdp->steps;
        if (cdp_step(cdp, deadline) < 0 && cdp->steps == before)
            return NULL;
    }
    return TAKE(cdp->status);
}
