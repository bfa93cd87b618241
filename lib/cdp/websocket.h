/*
 * A WebSocket that carries CDP, for either end, over wslay.
 *
 * Received messages gather in `inbox`, each followed by a NUL: the framing of Chromium's own
 * debugging pipe, so the same bytes can go on to a guest.
 */
#pragma once

#include "base/buf.h"

#define CDP_MESSAGE_MAX (128 * MIB)

struct websocket {
    int fd;
    struct buf in, out; /* bytes on the wire */
    struct buf inbox;
    struct buf partial; /* the message that is arriving */
    bool is_client, in_data, too_large, broken;
    struct wslay_event_context *frames;
};

/* Takes over `fd`, on which the handshake is done or queued, and leaves `in` and `out` alone. */
void websocket_begin(struct websocket *socket, int fd, bool client);

/*
 * Captures in one kept clone would mix their cookies and downloads, so they ask with this header to
 * go one at a time. A client that knows a clone's proof does so, unless its URL has this ending.
 */
#define WEBSOCKET_TURNS "Fcvm-Takes-Turns"
#define WEBSOCKET_BESIDE "?beside"

/*
 * Connects to a ws:// URL, whose server must show `proof` unless that is NULL. A clone that has all
 * the clients that it may is a shortage. Close `socket` even if this fails.
 */
int websocket_connect(struct websocket *socket, const char *url, const char *proof,
                      double deadline);

/* The answer, which the caller frees, to a request with this Sec-WebSocket-Key; NULL for none. */
char *websocket_acceptance(const char *key, const char *proof);

void websocket_queue(struct websocket *socket, const char *text, size_t length);

/* Decodes `in`. Fails once the peer has closed or broken the protocol; `inbox` is still good. */
int websocket_decode(struct websocket *socket);

/* Writes, reads and decodes what it can without waiting. */
int websocket_pump(struct websocket *socket);

/* What to poll for. */
short websocket_events(const struct websocket *socket);

/* Queues the close frame, with as much of `reason` as one can hold. */
void websocket_say_why(struct websocket *socket, const char *reason);

void websocket_close(struct websocket *socket);
