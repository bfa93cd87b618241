#include "base/http.h"

#include "base/text.h"
#include "base/wait.h"

int http_take_head(struct buf *in, char **head)
{
    size_t window = MIN(in->length, HTTP_HEAD_MAX);
    const char *end = memmem(buf_text(in), window, "\r\n\r\n", 4);

    if (!end)
        return window < HTTP_HEAD_MAX
                   ? 0
                   : fail(ERROR_PROTOCOL, "HTTP head longer than %d bytes", HTTP_HEAD_MAX);
    size_t length = (size_t)(end - in->data) + 4;
    if (memchr(in->data, 0, length))
        return fail(ERROR_PROTOCOL, "NUL in an HTTP head");
    *head = xstrndup(in->data, length);
    buf_drop(in, length);
    return 1;
}

char *http_read_head(int fd, struct buf *in, double deadline)
{
    char *head = NULL;

    while (http_take_head(in, &head) == 0) {
        ssize_t got = wait_read(fd, in, deadline);
        if (got == 0)
            error_set(ERROR_LOST, "the connection closed before an answer");
        if (got <= 0)
            break;
    }
    return head;
}

int http_read_body(int fd, const char *head, size_t limit, struct buf *in, double deadline)
{
    AUTO_FREE char *declared = http_header(head, "Content-Length");

    size_t length = declared ? MIN(strtoul(declared, NULL, 10), limit) : limit;

    while (in->length < length && http_status(head) != 204) {
        ssize_t got = wait_read(fd, in, deadline);
        if (got <= 0)
            return got < 0 ? -1 : declared ? fail(ERROR_LOST, "the answer was cut short") : 0;
    }
    return 0;
}

char *http_header(const char *head, const char *name)
{
    size_t length = strlen(name);

    for (const char *line = head; (line = strstr(line, "\r\n"));) {
        line += 2;
        if (strncasecmp(line, name, length) != 0 || line[length] != ':')
            continue;
        const char *value = line + length + 1;
        value += strspn(value, " \t");
        size_t size = strcspn(value, "\r\n");
        while (size && strchr(" \t", value[size - 1]))
            size--;
        return xstrndup(value, size);
    }
    return NULL;
}

int http_status(const char *head)
{
    const char *space = strchr(head, ' ');

    if (!starts_with(head, "HTTP/1.") || !space || strspn(space + 1, "0123456789") != 3)
        return 0;
    return (int)strtol(space + 1, NULL, 10);
}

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
                {409, "Conflict", ""},
                {411, "Length Required", ""},
                {413, "Content Too Large", ""},
                {422, "Unprocessable Content", ""},
                {429, "Too Many Requests", "Retry-After: 1\r\n"},
                {431, "Request Header Fields Too Large", ""},
                {503, "Service Unavailable", "Retry-After: 1\r\n"},
                {504, "Gateway Timeout", ""},
                {500, "Internal Server Error", ""}};

void http_begin_response(struct buf *out, int status)
{
    size_t i = 0;

    while (i < COUNT(statuses) - 1 && statuses[i].status != status)
        i++;
    buf_printf(out, "HTTP/1.1 %d %s\r\n%sCache-Control: no-store\r\nConnection: close\r\n",
               statuses[i].status, statuses[i].reason, statuses[i].headers);
}
