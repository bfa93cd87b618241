/*
 * One lease: what it is called, how it is described, and the ways in to it. table.h has its life.
 * A client's socket is handed to the clone's keeper, so no CDP byte passes through the server.
 */
#pragma once

#include "base/child.h"
#include "clone/settings.h"
#include "lease/account.h"
#include "lease/connection.h"

struct lease {
    enum lease_state state;
    cJSON *descriptor;
    struct clone_settings settings;
    struct request request; /* read from the worker's answer, once there is one */
    struct account *account;
    struct peer *peer;
    char *name; /* that its client chose, or NULL */
    double asked_at;
    enum ending ending;
    char *last_words;      /* its keeper's, or NULL */
    struct waiter *waiter; /* for its start, or for its end; or NULL */
    bool has_own_golden;   /* its client chose that */

    struct child worker;
    int channel;
    struct buf said;
    TAILQ_ENTRY(lease) link, in_line; /* in one of the table's lists; in its peer's line */
};

/* Its clone's, or "" until it has one. */
const char *lease_id(const struct lease *lease);

/*
 * Whether `caller` may see it, and means it by `word`: its id, NAME@OWNER, or for the owner its
 * name alone.
 */
bool lease_is_called(const struct lease *lease, const struct account *caller, const char *word);

/* Whether `secret` is the last part of its own URL; or of its view's. */
typedef bool lease_lock(const struct lease *lease, const char *secret);
lease_lock lease_opens_with, lease_shows_with;

/*
 * The caller owns what these return. `base` is ws://HOST:PORT. A capture's lease serves one client,
 * so its URLs are NULL, and are not in the descriptor.
 */
char *lease_url(const struct lease *lease, const char *base);
char *lease_view_url(const struct lease *lease, const char *base);
cJSON *lease_summary(const struct lease *lease);
cJSON *lease_descriptor(const struct lease *lease, const char *base);

/* Hands a WebSocket request, for one `page` or NULL, to its clone; or answers that it cannot. */
void lease_connect(const struct lease *lease, struct connection *connection, const char *page);

/* Answers with the page of its view, or hands that page's WebSocket to its clone. */
void lease_show_view(const struct lease *lease, struct connection *connection);

/* Gives a process of fc-http a WebSocket to its clone. See http_workers.h. */
void lease_connect_worker(const struct lease *lease, struct waiter *waiter);

/* Answers /json/version, with this as the browser's URL. */
void lease_show_version(struct connection *connection, const char *url);
