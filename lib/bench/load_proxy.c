#include "bench/load_proxy.h"

#include "base/http.h"
#include "base/http_request.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wait.h"

enum { REQUEST_SECONDS = 600, WORD_MAX = 64 };

static const char page[] =
    "<!doctype html><meta charset=utf-8><title>Load</title><link rel=icon href=data:,>"
    "<body style='font:18px sans-serif'><h1>waiting</h1><ol></ol><script>"
    "for (let i = 0; i < 30; i++) document.querySelector('ol').innerHTML += `<li>Row ${i}`;"
    "document.querySelector('h1').textContent = '" LOAD_TEXT "' + '%.*s';</script>";

static int read_request(int client, struct buf *in, struct http_request *request, double deadline)
{
    AUTO_FREE char *head = http_read_head(client, in, deadline);

    http_request_free(request);
    return head ? http_request_parse(request, head) : -1;
}

static char *response_to(const struct http_request *request)
{
    const char *target = strcmp(request->method, "GET") ? "" : request->target;
    const char *path = starts_with(target, LOAD_SITE) ? target + strlen(LOAD_SITE)
                       : *target == '/'               ? target + 1
                                                      : "";
    size_t length = strspn(path, "0123456789abcdef");
    bool found = length && length <= WORD_MAX && !path[length];
    AUTO_FREE char *body = found ? xformat(page, (int)length, path) : xstrdup("");

    return xformat("HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %zu\r\n"
                   "Connection: close\r\n\r\n%s",
                   found ? "200 OK" : "404 Not Found", strlen(body), body);
}

static void *attend(void *argument)
{
    static const char tunnel[] = "HTTP/1.1 200 OK\r\n\r\n";
    AUTO_CLOSE int client = thread_fd(argument);
    double deadline = deadline_in(REQUEST_SECONDS);
    AUTO_BUF struct buf in = {0};
    AUTO_HTTP_REQUEST struct http_request request = {0};

    if (read_request(client, &in, &request, deadline) < 0)
        return NULL;
    if (!strcmp(request.method, "CONNECT") && !strcmp(request.target, "load.test:80") &&
        (write_all(client, tunnel, strlen(tunnel), deadline) < 0 ||
         read_request(client, &in, &request, deadline) < 0))
        return NULL;
    AUTO_FREE char *response = response_to(&request);
    write_all(client, response, strlen(response), deadline);
    return NULL;
}

static void *accept_all(void *argument)
{
    int listener = thread_fd(argument);

    while (wait_fd(listener, POLLIN, NO_DEADLINE) == 0) {
        int client = tcp_accept(listener);
        if (client >= 0)
            thread_attend(attend, client);
    }
    return NULL;
}

int load_proxy_start(void)
{
    int port = 0, listener = inet_listen("127.0.0.1", SOCK_STREAM, &port);

    return listener < 0 || thread_attend(accept_all, listener) < 0 ? -1 : port;
}
