#include "lease/visit.h"

#include "base/http.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/wait.h"

#include <netdb.h>

static const struct {
    int status;
    const char *reason, *headers;
} statuses[] = {{200, "OK", ""},
                {201, "Created", ""},
                {204, "No Content", ""},
                {400, "Bad Request", ""},
                {401, "Unauthorized", "WWW-Authenticate: Bearer\r\n"},
                {403, "Forbidden", ""},
                {404, "Not Found", ""},
                {405, "Method Not Allowed", ""},
                {408, "Request Timeout", ""},
                {411, "Length Required", ""},
                {413, "Content Too Large", ""},
                {429, "Too Many Requests", "Retry-After: 1\r\n"},
                {431, "Request Header Fields Too Large", ""},
                {503, "Service Unavailable", "Retry-After: 1\r\n"},
                {500, "Internal Server Error", ""}};

struct visit *visit_accept(int listener)
{
    int fd = tcp_accept(listener);
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;

    if (fd < 0)
        return NULL;
    struct visit *visit = xalloc(sizeof *visit);
    *visit = (struct visit){fd, VISIT_READING, deadline_in(VISIT_SECONDS)};
    if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0)
        getnameinfo((struct sockaddr *)&peer, size, visit->peer, sizeof visit->peer, NULL, 0,
                    NI_NUMERICHOST);
    return visit;
}

void visit_free(struct visit *visit)
{
    close_fd(&visit->fd);
    buf_free(&visit->in);
    buf_free(&visit->out);
    free(visit->head);
    free(visit->method);
    free(visit->path);
    cJSON_Delete(visit->query);
    free(visit);
}

static cJSON *parse_query(const char *text, size_t length)
{
    AUTO_FREE char *copy = xstrndup(text, length);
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
    error_set("input", "%s", message);
    return -status;
}

static int parse_head(struct visit *visit)
{
    const char *head = visit->head;
    size_t method = strspn(head, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    AUTO_FREE char *declared = http_header(head, "Content-Length");
    AUTO_FREE char *encoding = http_header(head, "Transfer-Encoding");
    const char *target = head + method + 1;

    if (!method || !starts_with(head + method, " /") ||
        !starts_with(target + strcspn(target, " \r\n"), " HTTP/1."))
        return refusal(400, "this is not an HTTP/1.1 request");
    size_t path = strcspn(target, " ?"), whole = strcspn(target, " ");
    visit->method = xstrndup(head, method);
    visit->path = xstrndup(target, path > 1 && target[path - 1] == '/' ? path - 1 : path);
    visit->query = parse_query(target + MIN(path + 1, whole), whole - MIN(path + 1, whole));
    if (encoding)
        return refusal(411, "a body needs a Content-Length");
    if (declared && (!*declared || declared[strspn(declared, "0123456789")]))
        return refusal(400, "Content-Length is not a number");
    visit->body_length = declared ? strtoul(declared, NULL, 10) : 0;
    return visit->body_length > VISIT_BODY_MAX ? refusal(413, "a body may be at most 64 KiB") : 0;
}

int visit_parse(struct visit *visit)
{
    if (!visit->head) {
        int taken = http_take_head(&visit->in, &visit->head);
        if (taken <= 0)
            return !taken ? 0 : visit->in.length < HTTP_HEAD_MAX ? -400 : -431;
        int result = parse_head(visit);
        if (result < 0)
            return result;
    }
    return visit->in.length >= visit->body_length;
}

short visit_events(const struct visit *visit)
{
    if (visit->state == VISIT_WAITING)
        return POLLRDHUP;
    return visit->out.length ? POLLOUT : POLLIN;
}

/* Closing with input unread would reset the connection, and could take the answer with it. */
static void send_answer(struct visit *visit)
{
    if (buf_flush(&visit->out, visit->fd) < 0)
        close_fd(&visit->fd);
    else if (!visit->out.length)
        shutdown(visit->fd, SHUT_WR);
}

bool visit_serve(struct visit *visit)
{
    if (visit->out.length) {
        send_answer(visit);
        return false;
    }
    ssize_t got = visit->state == VISIT_WAITING ? 0 : buf_read(&visit->in, visit->fd);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        close_fd(&visit->fd);
    if (visit->state == VISIT_ANSWERED)
        buf_free(&visit->in);
    int parsed = got > 0 && visit->state == VISIT_READING ? visit_parse(visit) : 0;
    if (parsed < 0)
        visit_refuse(visit, -parsed);
    if (parsed > 0)
        visit->state = VISIT_WAITING;
    return parsed > 0;
}

void visit_answer(struct visit *visit, int status, const char *type, const char *body)
{
    size_t i = 0;

    while (i < COUNT(statuses) - 1 && statuses[i].status != status)
        i++;
    buf_printf(&visit->out, "HTTP/1.1 %d %s\r\n%sCache-Control: no-store\r\nConnection: close\r\n",
               statuses[i].status, statuses[i].reason, statuses[i].headers);
    if (type)
        buf_printf(&visit->out, "Content-Type: %s\r\nContent-Length: %zu\r\n", type, strlen(body));
    bool bare = visit->method && !strcmp(visit->method, "HEAD");
    buf_printf(&visit->out, "\r\n%s", bare ? "" : body);
    visit->state = VISIT_ANSWERED;
    visit->deadline = deadline_in(VISIT_SECONDS);
    send_answer(visit);
}

void visit_answer_json(struct visit *visit, int status, cJSON *json)
{
    AUTO_FREE char *text = json_print(json);
    AUTO_FREE char *line = xformat("%s\n", text);

    cJSON_Delete(json);
    visit_answer(visit, status, "application/json", line);
}

void visit_refuse(struct visit *visit, int status)
{
    visit_answer_json(visit, status,
                      json_make("{'v':1,'error':{'stage':'lease','code':%s,'message':%s}}",
                                error_code(), error_message()));
}
