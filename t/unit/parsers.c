/* The fuzz targets' properties on seeded mutations, and the limits on what a guest may send. */
#include "tap.h"

#include "../fuzz/targets.h"

#include <sys/wait.h>

static void mutate_and_run(const struct target *target)
{
    for (int round = 0; round < 3000; round++) {
        size_t length = pick(4) ? target->seed_length : pick(target->seed_length);
        AUTO_FREE char *bytes = memcpy(xalloc(length), target->seed, length);
        for (uint32_t changes = pick(4); length && changes--;)
            bytes[pick(length)] =
                (char)(pick(2) ? pick(256) : (uint32_t)target->seed[pick(length)]);
        target->run(bytes, length);
    }
}

static bool survives(const struct target *target)
{
    int status;

    fflush(stdout);
    pid_t pid = fork();
    if (pid == 0) {
        mutate_and_run(target);
        exit(0);
    }
    return waitpid(pid, &status, 0) == pid && status == 0;
}

static void test_limits(void)
{
    AUTO_FREE char *filler = memset(xalloc(FRAME_PAYLOAD_MAX + 1), 'a', FRAME_PAYLOAD_MAX + 1);
    struct websocket socket = {0};
    AUTO_BUF struct buf in = {0};
    struct frame frame;
    char *head;

    frame_add(&in, FRAME_STDOUT, 1, filler, FRAME_PAYLOAD_MAX + 1);
    ok(frame_take(&in, &frame) == 1 && frame.length == FRAME_PAYLOAD_MAX &&
           frame_take(&in, &frame) == 1 && frame.length == 1,
       "a long payload is split at the limit");
    buf_add(&in, &(struct frame_header){FRAME_CDP, 0, FRAME_PAYLOAD_MAX + 1},
            sizeof(struct frame_header));
    ok(frame_take(&in, &frame) < 0, "a longer frame is refused by its header");
    buf_free(&in);
    buf_add(&in, filler, HTTP_HEAD_MAX);
    ok(http_take_head(&in, &head) < 0, "an endless HTTP head is refused");
    websocket_begin(&socket, -1, true);
    buf_add(&socket.in, "\x81\x7f\0\0\0\0\x08\0\0\1x", 11);
    ok(websocket_decode(&socket) < 0 && error_code() == ERROR_TOO_LARGE,
       "so is a message of over 128 MiB");
    websocket_close(&socket);
}

int main(void)
{
    for (size_t i = 0; i < COUNT(targets); i++)
        ok(survives(&targets[i]), targets[i].name);
    test_limits();
    AUTO_HTTP_REQUEST struct http_request request = {0};
    http_request_parse(&request,
                       "GET / HTTP/1.1\r\nsec-websocket-key:  dGhlIHNhbXBsZSBub25jZQ== \r\n\r\n");
    AUTO_FREE char *reply =
        websocket_acceptance(http_request_header(&request, "Sec-WebSocket-Key"), "proof");
    ok(strstr(reply, ": s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"),
       "the handshake gives RFC 6455's answer");
    return tap_done();
}
