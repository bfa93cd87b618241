#include "lease/connection.h"

#include "api/path.h"
#include "base/http.h"
#include "base/text.h"
#include "base/wait.h"

#include <netdb.h>
#include <sys/epoll.h>

static int watch(struct connection *connection, int change)
{
    uint32_t events = connection->state == CONNECTION_WAITING ? EPOLLRDHUP
                      : connection->out.length                ? EPOLLOUT
                                                              : EPOLLIN;

    return epoll_ctl(connection->all->events, change, connection->fd,
                     &(struct epoll_event){events, {connection}});
}

static bool is_stranger(const struct connection *connection)
{
    return connection->state == CONNECTION_READING || connection->state == CONNECTION_ANSWERED;
}

static void start_clock(struct connection *connection)
{
    connection->since = now_ms();
    TAILQ_INSERT_TAIL(&connection->all->timed, connection, link);
    connection->all->strangers++;
}

void connection_move(struct connection *connection, enum connection_state state)
{
    struct connections *all = connection->all;
    bool changes = state != connection->state;

    if (connection->state == CONNECTION_OVER)
        return;
    if (changes && is_stranger(connection)) {
        TAILQ_REMOVE(&all->timed, connection, link);
        all->strangers--;
    }
    connection->state = state;
    if (changes && is_stranger(connection))
        start_clock(connection);
    /* Closing alone would not end the watch on a socket that a keeper has been given. */
    watch(connection, state == CONNECTION_OVER ? EPOLL_CTL_DEL : EPOLL_CTL_MOD);
    if (state != CONNECTION_OVER)
        return;
    close_fd(&connection->fd);
    TAILQ_INSERT_TAIL(&all->over, connection, link);
    all->count--;
}

int connection_join(struct connection *connection, struct connections *all)
{
    connection->all = all;
    all->count++;
    start_clock(connection);
    return watch(connection, EPOLL_CTL_ADD);
}

struct connection *connection_new(int fd)
{
    struct connection *connection = xalloc(sizeof *connection);
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;

    *connection = (struct connection){fd, CONNECTION_READING, .waiter.connection = connection};
    if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0)
        getnameinfo((struct sockaddr *)&peer, size, connection->waiter.peer,
                    sizeof connection->waiter.peer, NULL, 0, NI_NUMERICHOST);
    return connection;
}

void connection_free(struct connection *connection)
{
    close_fd(&connection->fd);
    buf_free(&connection->in);
    buf_free(&connection->out);
    http_request_free(&connection->request);
    free(connection->head);
    free(connection->more_headers);
    free(connection->path);
    cJSON_Delete(connection->query);
    free(connection);
}

static cJSON *parse_query(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    cJSON *query = cJSON_CreateObject();

    for (char *rest = copy, *pair; (pair = strsep(&rest, "&"));) {
        const char *key = strsep(&pair, "=");
        AUTO_BUF struct buf value = {0};
        if (pair)
            percent_decode(pair, strlen(pair), &value);
        if (*key)
            json_set_string(query, key, buf_text(&value));
    }
    return query;
}

static int refusal(int status, const char *message)
{
    error_set(ERROR_INPUT, "%s", message);
    return -status;
}

static int parse_head(struct connection *connection)
{
    struct http_request *request = &connection->request;

    if (http_request_parse(request, connection->head) < 0)
        return -400;
    const char *target = request->target, *query = strchrnul(target, '?');
    size_t path = (size_t)(query - target);
    if (*target != '/')
        return refusal(400, "this is not an HTTP/1.1 request");
    connection->path = xstrndup(target, path > 1 && target[path - 1] == '/' ? path - 1 : path);
    connection->query = parse_query(query + (*query == '?'));
    if (http_request_header(request, "Transfer-Encoding") ||
        (!strcmp(request->method, "PUT") && path_takes_large_body(connection->path) &&
         !http_request_header(request, "Content-Length")))
        return refusal(411, "a body needs a Content-Length");
    return request->body_length > CONNECTION_BODY_MAX && !path_takes_large_body(connection->path)
               ? refusal(413, "a body may be at most 64 KiB")
               : 0;
}

int connection_parse(struct connection *connection)
{
    if (!connection->request.method) {
        int taken = http_take_head(&connection->in, &connection->head);
        if (taken <= 0)
            return !taken ? 0 : connection->in.length < HTTP_HEAD_MAX ? -400 : -431;
        int result = parse_head(connection);
        if (result < 0)
            return result;
        /* Nothing has been sent yet, so there is room for this. */
        if (http_request_awaits_continue(&connection->request) &&
            !path_takes_large_body(connection->path) &&
            connection->in.length < connection->request.body_length)
            send(connection->fd, HTTP_CONTINUE, strlen(HTTP_CONTINUE), MSG_NOSIGNAL);
    }
    return connection->in.length >= connection->request.body_length ||
           path_takes_large_body(connection->path);
}

/* Closing with input unread would reset the connection, and could take the answer with it. */
static void send_answer(struct connection *connection)
{
    bool failed = buf_flush(&connection->out, connection->fd) < 0;

    if (!failed && !connection->out.length)
        shutdown(connection->fd, SHUT_WR);
    connection_move(connection, failed ? CONNECTION_OVER : CONNECTION_ANSWERED);
}

bool connection_advance(struct connection *connection)
{
    int parsed = connection_parse(connection);

    if (parsed < 0)
        connection_refuse(connection, -parsed);
    if (parsed > 0)
        connection_move(connection, CONNECTION_WAITING);
    return parsed > 0;
}

bool connection_serve(struct connection *connection)
{
    if (connection->out.length) {
        send_answer(connection);
        return false;
    }
    ssize_t got = connection->state == CONNECTION_WAITING
                      ? 0
                      : buf_read_snug(&connection->in, connection->fd);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        connection_move(connection, CONNECTION_OVER);
    if (connection->state == CONNECTION_ANSWERED)
        buf_free(&connection->in);
    return got > 0 && connection->state == CONNECTION_READING && connection_advance(connection);
}

void connection_answer(struct connection *connection, int status, const char *type,
                       const char *body)
{
    http_begin_response(&connection->out, status);
    if (type)
        buf_printf(&connection->out, "Content-Type: %s\r\nContent-Length: %zu\r\n", type,
                   strlen(body));
    bool bare = connection->request.method && !strcmp(connection->request.method, "HEAD");
    buf_printf(&connection->out, "%s\r\n%s", connection->more_headers ?: "", bare ? "" : body);
    send_answer(connection);
}

void connection_answer_json(struct connection *connection, int status, cJSON *json)
{
    AUTO_FREE char *text = json_print(json);
    AUTO_FREE char *line = xformat("%s\n", text);

    cJSON_Delete(json);
    connection_answer(connection, status, "application/json", line);
}

void connection_redirect(struct connection *connection, const char *url)
{
    buf_printf(&connection->out,
               "HTTP/1.1 303 See Other\r\nLocation: %s\r\nReferrer-Policy: no-referrer\r\n"
               "Cache-Control: no-store\r\nConnection: close\r\nContent-Type: text/plain\r\n"
               "Content-Length: %zu\r\n\r\n%s\n",
               url, strlen(url) + 1, url);
    send_answer(connection);
}

void connection_refuse(struct connection *connection, int status)
{
    enum dialect dialect = capture_path_read(connection->path ?: "", NULL);
    connection_answer_json(connection, status, refusal_describe(dialect, "lease", status));
}
