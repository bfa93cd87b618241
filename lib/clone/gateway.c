#include "clone/gateway.h"

#include "base/http.h"
#include "base/http_request.h"
#include "base/tcp.h"
#include "base/text.h"
#include "clone/view.h"

void gateway_open(struct gateway *gateway)
{
    AUTO_FREE char *secret = random_hex(16);

    *gateway = (struct gateway){-1, .path = xformat(GATEWAY_BROWSER "/%s", secret),
                                .proof = random_hex(16)};
}

int gateway_listen(struct gateway *gateway)
{
    gateway->listener = inet_listen("127.0.0.1", SOCK_STREAM, &gateway->port);
    gateway->url = xformat("ws://127.0.0.1:%d%s", gateway->port, gateway->path);
    return MIN(gateway->listener, 0);
}

char *gateway_view_url(const struct gateway *gateway)
{
    AUTO_FREE char *secret = view_secret(gateway->path);
    return xformat("http://127.0.0.1:%d" VIEW_PATH "%s", gateway->port, secret);
}

void gateway_accept(struct visitor *visitor, struct websocket *socket)
{
    websocket_begin(socket, take_fd(&visitor->fd), false);
    buf_add_text(&socket->out, visitor->acceptance);
    buf_add(&socket->in, visitor->in.data, visitor->in.length);
}

/* A page is never told why its WebSocket was refused, but it is told why one was closed. */
static void refuse(struct visitor *visitor, const char *status)
{
    AUTO_BUF struct buf reply = {0};
    struct websocket socket = {0};

    if (visitor->is_view && visitor->acceptance) {
        gateway_accept(visitor, &socket);
        websocket_say_why(&socket, strchr(status, ' ') + 1);
        websocket_close(&socket);
        return;
    }
    buf_printf(&reply, "HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
    buf_flush(&reply, visitor->fd);
}

static void show_out(struct visitor *visitor, const char *status)
{
    if (status)
        refuse(visitor, status);
    close_fd(&visitor->fd);
    buf_free(&visitor->in);
    free(visitor->acceptance);
    free(visitor->page);
}

void gateway_dismiss(struct gateway *gateway, size_t index, const char *status)
{
    struct visitor *visitor = &gateway->visitors[index];

    show_out(visitor, status);
    memmove(visitor, visitor + 1, (--gateway->count - index) * sizeof *visitor);
}

void gateway_close(struct gateway *gateway)
{
    if (!gateway->path)
        return;
    close_fd(&gateway->listener);
    while (gateway->count)
        gateway_dismiss(gateway, 0, "410 The clone has ended");
    free(TAKE(gateway->path));
    free(TAKE(gateway->url));
    free(TAKE(gateway->proof));
}

/* Any local user can connect, so only a visitor that has not shown the secret may be dropped. */
static size_t oldest_stranger(const struct gateway *gateway)
{
    size_t index = 0;

    while (index < gateway->count && gateway->visitors[index].acceptance)
        index++;
    return index;
}

void gateway_watch(const struct gateway *gateway, struct pollfd *fds)
{
    bool room = oldest_stranger(gateway) < GATEWAY_VISITORS;

    fds[0] = (struct pollfd){room ? gateway->listener : -1, POLLIN, 0};
    for (size_t i = 0; i < GATEWAY_VISITORS; i++)
        fds[1 + i] = (struct pollfd){i < gateway->count ? gateway->visitors[i].fd : -1, POLLIN, 0};
}

/* A new connection on loopback has room for all of it. */
static void send_view(int fd)
{
    AUTO_BUF struct buf reply = {0};

    http_begin_response(&reply, 200);
    AUTO_FREE char *page = view_page(&reply);
    buf_printf(&reply, "Content-Type: " VIEW_TYPE "\r\nContent-Length: %zu\r\n\r\n%s", strlen(page),
               page);
    buf_flush(&reply, fd);
}

/* Also notes what the visitor has come for. */
static bool shows_secret(const struct gateway *gateway, struct visitor *visitor, const char *target)
{
    AUTO_FREE char *path = xstrndup(target, strcspn(target, "?"));

    if (starts_with(path, VIEW_PATH)) {
        AUTO_FREE char *secret = view_secret(gateway->path);
        return visitor->is_view = secret_equal(path + strlen(VIEW_PATH), secret);
    }
    if (ends_with(path, GATEWAY_PAGE)) {
        path[strlen(path) - strlen(GATEWAY_PAGE)] = '\0';
        visitor->page = xstrdup("");
    }
    return secret_equal(path, gateway->path);
}

static void hear(struct gateway *gateway, size_t index)
{
    struct visitor *visitor = &gateway->visitors[index];
    ssize_t got = buf_read(&visitor->in, visitor->fd);
    AUTO_FREE char *head = NULL;

    if (got < 0 && errno == EAGAIN)
        return;
    int taken = got <= 0 || visitor->acceptance ? -1 : http_take_head(&visitor->in, &head);
    if (taken < 0)
        gateway_dismiss(gateway, index, NULL);
    if (taken <= 0)
        return;
    AUTO_HTTP_REQUEST struct http_request request = {0};
    if (http_request_parse(&request, head) == 0 && !strcmp(request.method, "GET") &&
        shows_secret(gateway, visitor, request.target)) {
        visitor->takes_turns = !visitor->is_view && http_request_header(&request, WEBSOCKET_TURNS);
        visitor->acceptance = websocket_acceptance(
            http_request_header(&request, "Sec-WebSocket-Key"), gateway->proof);
    }
    if (visitor->acceptance)
        return;
    if (visitor->is_view)
        send_view(visitor->fd);
    gateway_dismiss(gateway, index, visitor->is_view ? NULL : "404 Not Found");
}

static void add_visitor(struct gateway *gateway, struct visitor visitor)
{
    if (gateway->count == GATEWAY_VISITORS)
        gateway_dismiss(gateway, oldest_stranger(gateway), NULL);
    gateway->visitors[gateway->count++] = visitor;
}

void gateway_adopt(struct gateway *gateway, struct visitor visitor)
{
    if (oldest_stranger(gateway) == GATEWAY_VISITORS)
        show_out(&visitor, "429 Too many captures are waiting for the clone");
    else
        add_visitor(gateway, visitor);
}

void gateway_serve(struct gateway *gateway, const struct pollfd *fds)
{
    for (size_t i = gateway->count; i--;)
        if (fds[1 + i].revents)
            hear(gateway, i);
    if (!fds[0].revents || oldest_stranger(gateway) == GATEWAY_VISITORS)
        return;
    int fd = tcp_accept(gateway->listener);
    if (fd >= 0)
        add_visitor(gateway, (struct visitor){.fd = fd, .is_local = true});
}
