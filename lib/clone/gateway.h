/* The ways in to a clone's browser, each behind a secret path: CDP on a WebSocket, and view.h. */
#pragma once

#include "cdp/websocket.h"

#include <poll.h>

#define GATEWAY_PAGE "/page" /* after the secret path, for an inspector */

/* chromedp takes a URL without this for a browser's HTTP address, and asks that for another. */
#define GATEWAY_BROWSER "/devtools/browser"

enum { GATEWAY_VISITORS = 64, GATEWAY_FDS = 1 + GATEWAY_VISITORS };

/* A connection that is not yet a client. */
struct visitor {
    int fd;
    struct buf in;
    char *acceptance; /* the answer to its upgrade request, once it has shown a secret */
    char *page;       /* that it came for, as the DevTools front end does: "" for any; or NULL */
    bool is_local, is_view;
    bool takes_turns; /* see WEBSOCKET_TURNS */
};

struct gateway {
    int listener, port;
    char *path, *url; /* the path is secret; the URL is NULL until it listens */
    char *proof;      /* shown to clients, since anyone could take the port once we have gone */
    size_t count;
    struct visitor visitors[GATEWAY_VISITORS]; /* in order of arrival */
};

/* Without a port of its own, it has only the connections that it adopts. */
void gateway_open(struct gateway *gateway);
int gateway_listen(struct gateway *gateway);
void gateway_close(struct gateway *gateway);

/* Of a gateway that listens. The caller frees it. */
char *gateway_view_url(const struct gateway *gateway);

/* Fills in GATEWAY_FDS entries, and later acts on them. */
void gateway_watch(const struct gateway *gateway, struct pollfd *fds);
void gateway_serve(struct gateway *gateway, const struct pollfd *fds);

/* Takes over a visitor whose upgrade request someone else has read and approved. */
void gateway_adopt(struct gateway *gateway, struct visitor visitor);

/* Moves the connection of a visitor that has an acceptance into a zeroed `socket`. */
void gateway_accept(struct visitor *visitor, struct websocket *socket);

/* Removes a visitor, and answers it with `status`, such as "404 Not Found", unless that is NULL. */
void gateway_dismiss(struct gateway *gateway, size_t index, const char *status);
