#include "net/proxy.h"

#include "base/http.h"
#include "base/http_request.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/wait.h"

#include <arpa/inet.h>

enum { SOCKS = 5, SOCKS_PASSWORD = 2, SOCKS_IPV4 = 1, SOCKS_NAME = 3, SOCKS_FIELD_MAX = 255 };

bool proxy_is_http(const struct url *proxy)
{
    return !strcmp(proxy->scheme, "http");
}

int proxy_check(const char *url)
{
    AUTO_URL struct url proxy;

    if (url_parse(url, &proxy) < 0 || (proxy.rest[0] && strcmp(proxy.rest, "/") != 0) ||
        (!proxy_is_http(&proxy) && strcmp(proxy.scheme, "socks5") != 0 &&
         strcmp(proxy.scheme, "socks5h") != 0))
        return fail(ERROR_USAGE,
                    "a proxy is http://[USER:PASSWORD@]HOST[:PORT] or socks5://..., with "
                    "any of / ? # in the password written as %%2F %%3F %%23");
    return 0;
}

const char *proxy_port(const struct url *proxy)
{
    return *proxy->port ? proxy->port : proxy_is_http(proxy) ? "80" : "1080";
}

int proxy_connect(const struct url *proxy, double deadline)
{
    int fd = tcp_connect(proxy->host, proxy_port(proxy), deadline);

    return fd < 0 ? fail_within(ERROR_PROXY, "cannot reach the proxy") : fd;
}

static void add_credentials(struct buf *head, const struct url *proxy)
{
    AUTO_BUF struct buf pair = {0};

    if (!*proxy->user)
        return;
    percent_decode(proxy->user, strlen(proxy->user), &pair);
    buf_add_text(&pair, ":");
    percent_decode(proxy->password, strlen(proxy->password), &pair);
    AUTO_FREE char *encoded = base64_encode(pair.data, pair.length);
    buf_printf(head, "Proxy-Authorization: Basic %s\r\n", encoded);
}

int proxy_check_response(const char *head)
{
    return http_status(head) == 407 ? fail(ERROR_PROXY, "the proxy refused the user and password")
                                    : 0;
}

static int http_tunnel(int fd, const struct url *proxy, const char *host, int port, struct buf *in,
                       double deadline)
{
    AUTO_BUF struct buf request = {0};

    buf_printf(&request, "CONNECT %s:%d HTTP/1.1\r\nHost: %s:%d\r\n", host, port, host, port);
    add_credentials(&request, proxy);
    buf_add_text(&request, "\r\n");
    AUTO_FREE char *head = write_all(fd, request.data, request.length, deadline) < 0
                               ? NULL
                               : http_read_head(fd, in, deadline);
    if (!head || proxy_check_response(head) < 0)
        return -1;
    return http_status(head) / 100 == 2
               ? 0
               : fail(ERROR_PROXY, "the proxy answered %d", http_status(head));
}

/* Sends and empties `out`, then waits until `in` holds `wanted` bytes. */
static int exchange(int fd, struct buf *out, struct buf *in, size_t wanted, double deadline)
{
    if (write_all(fd, out->data, out->length, deadline) < 0)
        return -1;
    buf_free(out);
    while (in->length < wanted)
        if (wait_read(fd, in, deadline) <= 0)
            return fail(ERROR_PROXY, "the proxy did not answer as SOCKS5");
    return 0;
}

static void add_field(struct buf *out, const char *encoded)
{
    AUTO_BUF struct buf field = {0};

    percent_decode(encoded, strlen(encoded), &field);
    unsigned char length = (unsigned char)MIN(field.length, SOCKS_FIELD_MAX);
    buf_add(out, &length, 1);
    buf_add(out, field.data, length);
}

static int socks_greet(int fd, const struct url *proxy, struct buf *in, double deadline)
{
    AUTO_BUF struct buf out = {0};

    buf_add(&out, (char[]){SOCKS, *proxy->user ? 2 : 1, 0, SOCKS_PASSWORD}, *proxy->user ? 4 : 3);
    if (exchange(fd, &out, in, 2, deadline) < 0)
        return -1;
    if (in->data[1] == SOCKS_PASSWORD) {
        buf_drop(in, 2);
        buf_add(&out, "\1", 1);
        add_field(&out, proxy->user);
        add_field(&out, proxy->password);
        if (exchange(fd, &out, in, 2, deadline) < 0)
            return -1;
    }
    bool accepted = in->data[1] == 0;
    buf_drop(in, 2);
    return accepted ? 0 : fail(ERROR_PROXY, "the proxy refused the user and password");
}

static int socks_tunnel(int fd, const struct url *proxy, const char *host, int port, struct buf *in,
                        double deadline)
{
    AUTO_BUF struct buf out = {0};
    struct in_addr address;
    bool literal = inet_pton(AF_INET, host, &address) == 1;

    if (socks_greet(fd, proxy, in, deadline) < 0)
        return -1;
    buf_add(&out, (char[]){SOCKS, 1, 0, literal ? SOCKS_IPV4 : SOCKS_NAME}, 4);
    if (literal)
        buf_add(&out, &address, sizeof address);
    else
        add_field(&out, host);
    buf_add(&out, &(uint16_t){htons(port)}, 2);
    if (exchange(fd, &out, in, 5, deadline) < 0)
        return -1;
    const unsigned char *reply = (unsigned char *)in->data;
    if (reply[1])
        return fail(ERROR_PROXY, "the proxy answered with SOCKS error %d", reply[1]);
    size_t length = 6 + (reply[3] == SOCKS_IPV4 ? 4 : reply[3] == SOCKS_NAME ? 1U + reply[4] : 16);
    if (exchange(fd, &out, in, length, deadline) < 0)
        return -1;
    buf_drop(in, length);
    return 0;
}

int proxy_tunnel(const struct url *proxy, const char *host, int port, struct buf *early,
                 double deadline)
{
    AUTO_CLOSE int fd = proxy_connect(proxy, deadline);

    if (fd < 0)
        return -1;
    if ((proxy_is_http(proxy) ? http_tunnel : socks_tunnel)(fd, proxy, host, port, early,
                                                            deadline) < 0)
        return fail_within(ERROR_PROXY, "%s:%d", host, port);
    return take_fd(&fd);
}

static bool is_header(const char *name, const char *wanted)
{
    return !strcasecmp(name, wanted);
}

/* A proxy that answered TRACE itself would echo our credentials to the guest. */
static bool is_plain(const struct http_request *request)
{
    STRINGS_EACH (name, request->names)
        if (name[strspn(name, HTTP_TOKEN)] || is_header(name, "Upgrade") ||
            is_header(name, "Transfer-Encoding") || is_header(name, "Max-Forwards"))
            return false;
    return *request->target == '/' && !strpbrk(request->target, "\t\f") &&
           request->minor_version == 1 && !starts_with(request->method, "TRACE") &&
           !starts_with(request->method, "CONNECT");
}

static bool is_ours_to_write(const char *name)
{
    return is_header(name, "Host") || is_header(name, "Connection") ||
           is_header(name, "Content-Length") || !strncasecmp(name, "Proxy-", strlen("Proxy-"));
}

char *proxy_rewrite(const struct url *proxy, const char *head, const char *host, int port,
                    size_t *body)
{
    AUTO_FREE char *authority = port == 80 ? xstrdup(host) : xformat("%s:%d", host, port);
    AUTO_HTTP_REQUEST struct http_request request = {0};
    struct buf out = {0};

    if (http_request_parse(&request, head) < 0 || !is_plain(&request))
        return NULL;
    buf_printf(&out, "%s http://%s%s HTTP/1.1\r\nHost: %s\r\n", request.method, authority,
               request.target, authority);
    for (size_t i = 0; i < request.names.count; i++)
        if (!is_ours_to_write(request.names.item[i]))
            buf_printf(&out, "%s: %s\r\n", request.names.item[i], request.values.item[i]);
    *body = request.body_length;
    if (http_request_header(&request, "Content-Length"))
        buf_printf(&out, "Content-Length: %zu\r\n", *body);
    add_credentials(&out, proxy);
    buf_add_text(&out, "Connection: close\r\n\r\n");
    return buf_take(&out);
}
