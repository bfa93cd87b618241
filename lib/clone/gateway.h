/* The way in to a clone's CDP: a WebSocket behind a secret path, for one client at a time. */
#pragma once

#include "cdp/websocket.h"

#include <poll.h>

#define GATEWAY_PAGE "/page" /* after the secret path, for an inspector */

/* chromedp takes a URL without this for a browser's HTTP address, and asks that for another. */
#define GATEWAY_BROWSER "/devtools/browser"

enum { GATEWAY_VISITORS = 64, GATEWAY_FDS = 2 + GATEWAY_VISITORS };

struct gateway {
    int listener;
    char *path, *url; /* the path is secret; the URL is NULL until it listens */
    char *proof;      /* shown to clients, since anyone could take the port once we have gone */
    struct websocket client; /* its fd is -1 when there is none */

    /* The page that the client came for, as the DevTools front end does: "" for any; or NULL. */
    char *page;
    bool client_is_local;

    /* In order of arrival. One that has shown the secret has its `acceptance`. */
    size_t count;
    struct visitor {
        int fd;
        struct buf in;
        char *acceptance, *page;
        bool is_local;
    } visitors[GATEWAY_VISITORS];
};

/* Without a port of its own, it has only the connections that it adopts. */
void gateway_open(struct gateway *gateway);
int gateway_listen(struct gateway *gateway);
void gateway_close(struct gateway *gateway);

/* Fills in GATEWAY_FDS entries, and later acts on them. The client's is the first. */
void gateway_watch(const struct gateway *gateway, struct pollfd *fds);
void gateway_serve(struct gateway *gateway, const struct pollfd *fds);

/* Takes over a connection whose upgrade request someone else has read and approved. */
void gateway_adopt(struct gateway *gateway, int fd, const char *acceptance, const char *page,
                   bool is_local);

/* Makes the longest waiting visitor the client, if there is one and no client. */
bool gateway_admit(struct gateway *gateway);

/* Tells all who wait that the clone is taken. */
void gateway_turn_away(struct gateway *gateway);
