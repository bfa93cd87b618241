#include "api/client.h"

#include "base/file.h"
#include "base/http.h"
#include "base/http_request.h"
#include "base/message.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wait.h"

#include <linux/sockios.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum { SILENCE_SECONDS = 30, DRAIN_SECONDS = 5 };

static atomic_bool answering;

int client_open(struct client *client)
{
    struct buf *early = &client->early;

    if (file_read(AT_FDCWD, "/proc/self/fd/0", MIB, early) < 0)
        return -1;
    size_t line = strcspn(buf_text(early), "\n");
    if (line == early->length || !(client->order = json_parse(early->data, line)))
        return fail(ERROR_USAGE, "this program is for fc-clone serve alone");
    buf_drop(early, line + 1);
    client->unread = (size_t)json_number(client->order, "length", 0);
    client->dialect = capture_path_read(json_string(client->order, "path", ""), NULL);
    client->facts = cJSON_CreateObject();
    return 0;
}

int client_tell_server(const struct client *client, cJSON *message)
{
    json_set(message, "facts", json_copy(client->facts));
    return message_send(SERVER_FD, message, NULL);
}

static int unacknowledged(void)
{
    int bytes = 0;

    ioctl(CLIENT_FD, SIOCOUTQ, &bytes);
    return bytes;
}

/* The kernel says that there is room only once a third of its queue has gone, which may be
 * megabytes. */
static bool await_while_it_reads(short events, double seconds)
{
    for (int before = unacknowledged(); wait_fd(CLIENT_FD, events, deadline_in(seconds)) < 0;
         before = unacknowledged())
        if (unacknowledged() >= before)
            return false;
    return true;
}

static int send_bytes(struct client *client, const char *bytes, size_t length)
{
    while (length) {
        ssize_t sent = send(CLIENT_FD, bytes, length, MSG_NOSIGNAL);
        if (sent < 0 && (errno != EAGAIN || !await_while_it_reads(POLLOUT, SILENCE_SECONDS))) {
            client->outcome = OUTCOME_ABANDONED;
            return fail(ERROR_LOST, "the client has stopped reading");
        }
        bytes += MAX(sent, 0);
        length -= (size_t)MAX(sent, 0);
    }
    return 0;
}

ssize_t client_read(void *context, struct buf *into)
{
    struct client *client = context;

    if (json_true(client->order, "continue") &&
        send_bytes(client, HTTP_CONTINUE, strlen(HTTP_CONTINUE)) < 0)
        return -1;
    json_remove(client->order, "continue");
    if (client->unread && !client->early.length) {
        ssize_t got = wait_read(CLIENT_FD, &client->early, deadline_in(SILENCE_SECONDS));
        if (got < 0 && error_code() == ERROR_TIMEOUT)
            return fail(ERROR_TIMEOUT, "the body did not arrive in time");
        if (got <= 0) {
            client->outcome = OUTCOME_ABANDONED;
            return fail(ERROR_INPUT, "the body is shorter than its Content-Length");
        }
    }
    size_t length = MIN(client->early.length, client->unread);
    buf_add(into, client->early.data, length);
    buf_drop(&client->early, length);
    client->unread -= length;
    return (ssize_t)length;
}

/* Exits if the client hangs up. That also gives up our clone, or our place in the queue. */
static void *watch(void *unused)
{
    (void)unused;
    if (wait_fd(CLIENT_FD, POLLRDHUP, NO_DEADLINE) >= 0 && !answering)
        _exit(OUTCOME_ABANDONED);
    return NULL;
}

int client_watch(void)
{
    return thread_detach(watch, NULL);
}

cJSON *client_read_json(struct client *client)
{
    AUTO_BUF struct buf body = {0};
    ssize_t got;

    if (client->unread > CLIENT_JSON_MAX) {
        error_set(ERROR_TOO_LARGE, "a body of JSON may be at most %zu MiB", CLIENT_JSON_MAX / MIB);
        return NULL;
    }
    while ((got = client_read(client, &body)) > 0)
        continue;
    AUTO_JSON cJSON *json = got < 0 ? NULL : json_parse(buf_text(&body), body.length);
    if (got == 0 && !json)
        error_set(ERROR_INPUT, "the body must be a JSON object: %s", error_message());
    else if (got == 0 && !cJSON_IsObject(json))
        error_set(ERROR_INPUT, "the body must be a JSON object");
    return cJSON_IsObject(json) && client_watch() == 0 ? TAKE(json) : NULL;
}

/*
 * Input that is unread at the close, or that comes after it, resets the connection and takes the
 * rest of the answer with it. That may be the body, or the client's next request.
 */
static void finish(struct client *client)
{
    double deadline = deadline_in(DRAIN_SECONDS), patient_from = deadline;

    shutdown(CLIENT_FD, SHUT_WR);
    for (int left = unacknowledged(); client->outcome != OUTCOME_ABANDONED;) {
        ssize_t got = wait_read(CLIENT_FD, &client->early, deadline);
        buf_free(&client->early);
        if (got == 0 || (got < 0 && error_code() != ERROR_TIMEOUT))
            return;
        if (now_ms() < deadline)
            continue;
        if (!unacknowledged() || (unacknowledged() == left && deadline > patient_from))
            return;
        left = unacknowledged();
        deadline = deadline_in(SILENCE_SECONDS);
    }
}

/* The log and the headers get the same times. */
static void account_for(struct client *client, int status, struct buf *head)
{
    cJSON *timing = json_object(client->facts, "timing");
    const cJSON *each;

    json_remove(timing, "total_ms");
    json_set_number(timing, "total_ms", now_ms() - json_number(client->order, "since", 0));
    json_set_number(client->facts, "status", status);
    client_tell_server(client, cJSON_CreateObject());
    buf_printf(head, "X-Request-Id: %s\r\nServer-Timing: ", json_string(client->order, "id", ""));
    cJSON_ArrayForEach (each, timing)
        if (ends_with(each->string, "_ms"))
            buf_printf(head, "%.*s;dur=%.1f%s", (int)(strlen(each->string) - strlen("_ms")),
                       each->string, each->valuedouble, each->next ? ", " : "\r\n");
}

void client_answer(struct client *client, int status, const char *type, const char *headers,
                   const struct buf *body)
{
    AUTO_BUF struct buf head = {0};

    answering = true;
    http_begin_response(&head, status);
    if (json_get(client->order, "id"))
        account_for(client, status, &head);
    if (type)
        buf_printf(&head, "Content-Type: %s\r\nContent-Length: %zu\r\n", type, body->length);
    buf_printf(&head, "%s\r\n", headers);
    if (send_bytes(client, head.data, head.length) == 0 && type)
        send_bytes(client, body->data, body->length);
    finish(client);
}

void client_answer_json(struct client *client, int status, const char *headers, cJSON *json)
{
    AUTO_FREE char *text = json_print(json);
    size_t length = strlen(text);

    cJSON_Delete(json);
    text[length] = '\n';
    client_answer(client, status, "application/json", headers, &(struct buf){text, length + 1});
}

void client_refuse(struct client *client, const char *stage, int status)
{
    AUTO_BUF struct buf text = {0};

    if (client->outcome != OUTCOME_ABANDONED)
        client->outcome =
            status >= 500 || status == 408 || status == 422 ? OUTCOME_FAILED : OUTCOME_REFUSED;
    json_set_string(client->facts, "stage", stage);
    json_set_string(client->facts, "error", error_name(error_code()));
    buf_printf(&text, "%s\n", error_message());
    if (client->streaming)
        return;
    if (client->dialect == DIALECT_BROWSERLESS)
        client_answer(client, status, "text/plain; charset=utf-8",
                      "X-Content-Type-Options: nosniff\r\n", &text);
    else
        client_answer_json(client, status, "", refusal_describe(client->dialect, stage, status));
}

int client_status_of_error(const struct client *client)
{
    switch (error_code()) {
    case ERROR_INPUT:
    case ERROR_USAGE:
        return 400;
    case ERROR_BUSY:
        return 429;
    case ERROR_TOO_LARGE:
        return 413;
    case ERROR_TIMEOUT:
        return client->unread ? 408 : 504;
    default:
        return error_is_shortage() ? 429 : 500;
    }
}

int client_stream(void *context, const char *bytes, size_t length)
{
    struct client *client = context;
    AUTO_BUF struct buf piece = {0};

    if (!client->streaming) {
        http_begin_response(&piece, 200);
        buf_add_text(&piece,
                     "Content-Type: application/octet-stream\r\nContent-Disposition: attachment\r\n"
                     "Transfer-Encoding: chunked\r\n\r\n");
    }
    answering = client->streaming = true;
    buf_printf(&piece, "%zx\r\n", length);
    buf_add(&piece, bytes, length);
    buf_add_text(&piece, "\r\n");
    return send_bytes(client, piece.data, piece.length);
}

void client_end_stream(struct client *client)
{
    client_stream(client, "", 0);
    finish(client);
}
