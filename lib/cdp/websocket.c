#include "cdp/websocket.h"

#include "base/http.h"
#include "base/tcp.h"
#include "base/text.h"
#include "base/url.h"
#include "base/wait.h"

#include <nettle/sha1.h>
#include <wslay/wslay.h>

static ssize_t take_bytes(wslay_event_context_ptr frames, uint8_t *into, size_t room, int flags,
                          void *context)
{
    struct buf *in = &((struct websocket *)context)->in;
    size_t length = MIN(room, in->length);

    (void)flags;
    if (!length) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(into, in->data, length);
    buf_drop(in, length);
    return (ssize_t)length;
}

static ssize_t put_bytes(wslay_event_context_ptr frames, const uint8_t *bytes, size_t length,
                         int flags, void *context)
{
    (void)frames, (void)flags;
    buf_add(&((struct websocket *)context)->out, bytes, length);
    return (ssize_t)length;
}

static int make_mask(wslay_event_context_ptr frames, uint8_t *mask, size_t length, void *context)
{
    (void)frames, (void)context;
    random_bytes(mask, length);
    return 0;
}

static ssize_t put_frame(const uint8_t *bytes, size_t length, int flags, void *context)
{
    return put_bytes(NULL, bytes, length, flags, context);
}

static int mask_frame(uint8_t *mask, size_t length, void *context)
{
    return make_mask(NULL, mask, length, context);
}

static void on_frame(wslay_event_context_ptr frames,
                     const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    struct websocket *socket = context;

    (void)frames;
    socket->in_data = !wslay_is_ctrl_frame(frame->opcode);
    socket->too_large |=
        socket->in_data && frame->payload_length > CDP_MESSAGE_MAX - socket->partial.length;
}

static void on_piece(wslay_event_context_ptr frames,
                     const struct wslay_event_on_frame_recv_chunk_arg *piece, void *context)
{
    struct websocket *socket = context;

    (void)frames;
    if (!socket->in_data || socket->too_large || !piece->data_length)
        return;
    socket->broken |= memchr(piece->data, 0, piece->data_length) != NULL;
    buf_add(&socket->partial, piece->data, piece->data_length);
}

static void on_message(wslay_event_context_ptr frames,
                       const struct wslay_event_on_msg_recv_arg *message, void *context)
{
    struct websocket *socket = context;

    (void)frames;
    if (wslay_is_ctrl_frame(message->opcode) || !socket->partial.length || socket->broken ||
        socket->too_large)
        return;
    buf_add(&socket->partial, "", 1);
    buf_move(&socket->inbox, &socket->partial);
}

void websocket_begin(struct websocket *socket, int fd, bool client)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = take_bytes,
                                                           .send_callback = put_bytes,
                                                           .genmask_callback = make_mask,
                                                           .on_frame_recv_start_callback = on_frame,
                                                           .on_frame_recv_chunk_callback = on_piece,
                                                           .on_msg_recv_callback = on_message};

    socket->fd = fd;
    socket->is_client = client;
    if (client ? wslay_event_context_client_init(&socket->frames, &callbacks, socket)
               : wslay_event_context_server_init(&socket->frames, &callbacks, socket))
        abort();
    wslay_event_config_set_no_buffering(socket->frames, true);
    wslay_event_config_set_max_recv_msg_length(socket->frames, UINT64_MAX);
}

static char *accept_key(const char *key)
{
    AUTO_FREE char *salted = xformat("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    uint8_t sum[SHA1_DIGEST_SIZE];
    struct sha1_ctx state;

    sha1_init(&state);
    sha1_update(&state, strlen(salted), (const uint8_t *)salted);
    sha1_digest(&state, sizeof sum, sum);
    return base64_encode(sum, sizeof sum);
}

char *websocket_acceptance(const char *key, const char *proof)
{
    AUTO_FREE char *answer = key ? accept_key(key) : NULL;

    return answer ? xformat(
                        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                        "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\nFcvm-Proof: %s\r\n\r\n",
                        answer, proof)
                  : NULL;
}

static int upgrade(struct websocket *socket, int fd, const char *host, const char *target,
                   bool to_clone, char **head, double deadline)
{
    bool takes_turns = to_clone && !ends_with(target, WEBSOCKET_BESIDE);
    char nonce[16];

    websocket_begin(socket, fd, true);
    random_bytes(nonce, sizeof nonce);
    AUTO_FREE char *key = base64_encode(nonce, sizeof nonce);
    AUTO_FREE char *request = xformat(
        "GET %s%s HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\n%s"
        "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n",
        *target == '/' ? "" : "/", target, host, takes_turns ? WEBSOCKET_TURNS ": 1\r\n" : "", key);
    if (write_all(fd, request, strlen(request), deadline) < 0 ||
        !(*head = http_read_head(fd, &socket->in, deadline)))
        return -1;
    AUTO_FREE char *expected = accept_key(key);
    AUTO_FREE char *answer = http_header(*head, "Sec-WebSocket-Accept");
    if (to_clone && http_status(*head) == 429) {
        const char *status = strchr(*head, ' ') + 1;
        errno = EAGAIN;
        return fail_errno("%.*s", (int)strcspn(status, "\r"), status);
    }
    if (http_status(*head) != 101 || !answer || strcmp(answer, expected) != 0)
        return fail(ERROR_CONNECT, "the CDP server answered: %.*s", (int)strcspn(*head, "\r"),
                    *head);
    /* A clone that ends at once says why, and that must be heard. */
    return websocket_decode(socket) < 0 && !socket->inbox.length ? -1 : 0;
}

int websocket_connect(struct websocket *socket, const char *url, const char *proof, double deadline)
{
    AUTO_URL struct url parts;
    AUTO_FREE char *head = NULL;

    *socket = (struct websocket){.fd = -1};
    if (url_parse(url, &parts) < 0 || strcmp(parts.scheme, "ws") != 0 || strpbrk(url, " \r\n"))
        return fail(ERROR_INPUT, "the CDP address is not a ws:// URL");
    const char *port = *parts.port ? parts.port : "80";
    AUTO_FREE char *host = xformat(strchr(parts.host, ':') ? "[%s]:%s" : "%s:%s", parts.host, port);
    int fd = tcp_connect(parts.host, port, deadline);
    int result = fd < 0 ? -1 : upgrade(socket, fd, host, parts.rest, proof, &head, deadline);
    AUTO_FREE char *shown = head ? http_header(head, "Fcvm-Proof") : NULL;

    if (head && http_status(head) == 101 && proof && !(shown && secret_equal(shown, proof)))
        return fail(ERROR_CONNECT, "another program now has the clone's port");
    return result;
}

/* wslay's queue of messages would copy it, so it goes straight to the layer that makes frames. */
void websocket_queue(struct websocket *socket, const char *text, size_t length)
{
    static const struct wslay_frame_callbacks callbacks = {put_frame, NULL, mask_frame};
    struct wslay_frame_iocb frame = {
        true, 0, WSLAY_TEXT_FRAME, length, socket->is_client, (const uint8_t *)text, length};
    wslay_frame_context_ptr writer;

    if (wslay_event_get_close_sent(socket->frames))
        return;
    if (wslay_frame_context_init(&writer, &callbacks, socket))
        abort();
    wslay_frame_send(writer, &frame);
    wslay_frame_context_free(writer);
}

int websocket_decode(struct websocket *socket)
{
    if (wslay_event_recv(socket->frames) != 0 || wslay_event_send(socket->frames) != 0)
        socket->broken = true;
    /* A peer that sends pings and never reads would make the pongs pile up. */
    socket->broken |= socket->out.length > 2 * CDP_MESSAGE_MAX;
    if (wslay_event_get_close_received(socket->frames))
        return fail(ERROR_LOST, "the connection was closed");
    if (socket->too_large)
        return fail(ERROR_TOO_LARGE, "a CDP message is larger than %zu MiB", CDP_MESSAGE_MAX / MIB);
    if (socket->broken || !wslay_event_want_read(socket->frames))
        return fail(ERROR_PROTOCOL, "malformed WebSocket data");
    return 0;
}

int websocket_pump(struct websocket *socket)
{
    ssize_t got = buf_read(&socket->in, socket->fd);
    bool ended = got == 0 || (got < 0 && errno != EAGAIN);
    int decoded = websocket_decode(socket);

    /* A failed write is left for the read side to report, after any last message. */
    if (buf_flush(&socket->out, socket->fd) < 0)
        buf_free(&socket->out);
    return decoded < 0 ? -1 : ended ? fail(ERROR_LOST, "the connection was closed") : 0;
}

short websocket_events(const struct websocket *socket)
{
    return socket->out.length ? POLLIN | POLLOUT : POLLIN;
}

void websocket_say_why(struct websocket *socket, const char *reason)
{
    enum { REASON_MAX = 123 };
    AUTO_FREE char *text = text_printable(reason, strlen(reason));
    size_t length = MIN(strlen(text), REASON_MAX);

    while (!utf8_valid(text, length))
        length--;
    if (socket->frames)
        wslay_event_queue_close(socket->frames, WSLAY_CODE_NORMAL_CLOSURE, (const uint8_t *)text,
                                length);
}

void websocket_close(struct websocket *socket)
{
    if (socket->frames) {
        wslay_event_queue_close(socket->frames, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
        wslay_event_send(socket->frames);
        buf_flush(&socket->out, socket->fd);
        wslay_event_context_free(socket->frames);
    }
    close_fd(&socket->fd);
    buf_free(&socket->in);
    buf_free(&socket->out);
    buf_free(&socket->inbox);
    buf_free(&socket->partial);
    *socket = (struct websocket){.fd = -1};
}
