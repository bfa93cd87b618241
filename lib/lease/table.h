/*
 * The server's leases, from the queue to the end of their teardown.
 *
 * Each is a job for a worker, as a filter's request is, and lasts while we keep the job's channel
 * open. A client's socket is handed to the clone's keeper, so no CDP byte passes through here.
 */
#pragma once

#include "base/child.h"
#include "clone/ending.h"
#include "clone/settings.h"
#include "job/job.h"
#include "lease/connection.h"
#include "lease/queue.h"

#include <poll.h>

enum lease_state { LEASE_QUEUED, LEASE_STARTING, LEASE_LIVE, LEASE_ENDING, LEASE_STATES };
enum { LEASE_FDS = 2 };

/* Seconds, for the histogram of checkouts. */
#define CHECKOUT_BOUNDS                                                                            \
    {                                                                                              \
        0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30                                                         \
    }
enum { CHECKOUT_BUCKETS = 8 };

struct lease {
    enum lease_state state;
    cJSON *descriptor;
    struct clone_settings settings;
    struct request request; /* read from the worker's answer, once there is one */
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
    TAILQ_ENTRY(lease) link; /* in its peer's line, and then in `begun` */
};

struct lease_table {
    /* Set by the caller. */
    size_t most_leases, most_restores, most_queued;
    const char *advertised; /* how our URLs start, or NULL for the Host that was asked */
    void (*log)(const char *line);

    struct lease_queue queue;
    TAILQ_HEAD(, lease) begun; /* all that are not queued, oldest first */
    size_t count[LEASE_STATES];
    double failed, refused, ended[ENDINGS];
    struct checkouts {
        double count, seconds, within[CHECKOUT_BUCKETS];
    } on_demand, prepared;
};

/* Call it once the caller's members are set. */
void lease_table_open(struct lease_table *table);

/* How many leases are not in the queue. */
size_t lease_table_begun(const struct lease_table *table);

/* Takes over `descriptor`, and answers `waiter` in due course. `name` may be NULL. */
void lease_table_request(struct lease_table *table, struct waiter *waiter, cJSON *descriptor,
                         const struct clone_settings *settings, const char *name,
                         bool has_own_golden);

/* Starts the queued leases that there is room for, and frees those that are over. */
void lease_table_advance(struct lease_table *table);

/* Fills in LEASE_FDS entries for each lease that has begun, and later acts on them. */
void lease_table_watch(const struct lease_table *table, struct pollfd *fds);
void lease_table_serve(struct lease_table *table, const struct pollfd *fds);

/* ws://HOST:PORT as this client should use it. The caller frees it. */
char *lease_table_address(const struct lease_table *table, const struct connection *connection);

/* Its own URL, which the caller frees. */
char *lease_url(const struct lease_table *table, const struct lease *lease,
                const struct connection *connection);

/* A live one, by its clone's id or by its name. */
struct lease *lease_table_find(const struct lease_table *table, const char *id);

/* Ends a live lease. `connection` is answered once its clone has gone. */
void lease_table_delete(struct lease_table *table, struct lease *lease,
                        struct connection *connection);
void lease_table_release_all(struct lease_table *table);

/* Call before freeing a waiter: a lease that was on its way to it is released. */
void lease_table_forget(struct lease_table *table, struct waiter *waiter);

/* Whether `secret` is the last part of this lease's own URL. */
bool lease_opens_with(const struct lease *lease, const char *secret);

/* Hands a WebSocket request, for one `page` or NULL, to the lease's clone; or answers that it
 * cannot. */
void lease_connect(const struct lease *lease, struct connection *connection, const char *page);

/* Answers /json/version, with this as the browser's URL. */
void lease_show_version(struct connection *connection, const char *url);
