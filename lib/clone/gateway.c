#include "clone/gateway.h"

#include "base/http.h"
#include "base/http_request.h"
#include "base/tcp.h"
#include "base/text.h"

void gateway_open(struct gateway *gateway)
{
    AUTO_FREE char *secret = random_hex(16);

    *gateway = (struct gateway){-1, xformat(GATEWAY_BROWSER "/%s", secret), .proof = random_hex(16),
                                .client.fd = -1};
}

int gateway_listen(struct gateway *gateway)
{
    int port = 0;

    gateway->listener = inet_listen("127.0.0.1", SOCK_STREAM, &port);
    gateway->url = xformat("ws://127.0.0.1:%d%s", port, gateway->path);
    return MIN(gateway->listener, 0);
}

static void dismiss(struct gateway *gateway, size_t index, const char *status)
{
    struct visitor *visitor = &gateway->visitors[index];
    AUTO_BUF struct buf reply = {0};

    if (status) {
        buf_printf(&reply, "HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
        buf_flush(&reply, visitor->fd);
    }
    close_fd(&visitor->fd);
    buf_free(&visitor->in);
    free(visitor->acceptance);
    free(visitor->page);
    memmove(visitor, visitor + 1, (--gateway->count - index) * sizeof *visitor);
}

void gateway_close(struct gateway *gateway)
{
    if (!gateway->path)
        return;
    close_fd(&gateway->listener);
    while (gateway->count)
        dismiss(gateway, 0, "410 The clone has ended");
    websocket_close(&gateway->client);
    free(TAKE(gateway->path));
    free(TAKE(gateway->url));
    free(TAKE(gateway->proof));
    free(TAKE(gateway->page));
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

    fds[0] = (struct pollfd){gateway->client.fd, websocket_events(&gateway->client), 0};
    fds[1] = (struct pollfd){room ? gateway->listener : -1, POLLIN, 0};
    for (size_t i = 0; i < GATEWAY_VISITORS; i++)
        fds[2 + i] = (struct pollfd){i < gateway->count ? gateway->visitors[i].fd : -1, POLLIN, 0};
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
        dismiss(gateway, index, NULL);
    if (taken <= 0)
        return;
    AUTO_HTTP_REQUEST struct http_request request = {0};
    bool gets = http_request_parse(&request, head) == 0 && !strcmp(request.method, "GET");
    AUTO_FREE char *path =
        gets ? xstrndup(request.target, strcspn(request.target, "?")) : xstrdup("");
    if (ends_with(path, GATEWAY_PAGE)) {
        path[strlen(path) - strlen(GATEWAY_PAGE)] = '\0';
        visitor->page = xstrdup("");
    }
    if (secret_equal(path, gateway->path))
        visitor->acceptance = websocket_acceptance(
            http_request_header(&request, "Sec-WebSocket-Key"), gateway->proof);
    if (!visitor->acceptance)
        dismiss(gateway, index, "404 Not Found");
}

static void add_visitor(struct gateway *gateway, struct visitor visitor)
{
    if (gateway->count == GATEWAY_VISITORS)
        dismiss(gateway, oldest_stranger(gateway), NULL);
    gateway->visitors[gateway->count++] = visitor;
}

void gateway_adopt(struct gateway *gateway, int fd, const char *acceptance, const char *page,
                   bool is_local)
{
    if (oldest_stranger(gateway) == GATEWAY_VISITORS)
        close(fd);
    else
        add_visitor(gateway, (struct visitor){.fd = fd,
                                              .acceptance = xstrdup(acceptance),
                                              .page = xstrdup_or_null(page),
                                              .is_local = is_local});
}

void gateway_serve(struct gateway *gateway, const struct pollfd *fds)
{
    for (size_t i = gateway->count; i--;)
        if (fds[2 + i].revents)
            hear(gateway, i);
    if (!fds[1].revents || oldest_stranger(gateway) == GATEWAY_VISITORS)
        return;
    int fd = tcp_accept(gateway->listener);
    if (fd >= 0)
        add_visitor(gateway, (struct visitor){.fd = fd, .is_local = true});
}

bool gateway_admit(struct gateway *gateway)
{
    for (size_t i = 0; i < gateway->count && gateway->client.fd < 0; i++) {
        struct visitor *visitor = &gateway->visitors[i];
        if (!visitor->acceptance)
            continue;
        websocket_begin(&gateway->client, take_fd(&visitor->fd), false);
        free(gateway->page);
        gateway->page = TAKE(visitor->page);
        gateway->client_is_local = visitor->is_local;
        buf_add_text(&gateway->client.out, visitor->acceptance);
        buf_add(&gateway->client.in, visitor->in.data, visitor->in.length);
        dismiss(gateway, i, NULL);
        return true;
    }
    return false;
}

void gateway_turn_away(struct gateway *gateway)
{
    for (size_t i = gateway->count; i--;)
        if (gateway->visitors[i].acceptance)
            dismiss(gateway, i, "409 The clone has already been claimed");
}
