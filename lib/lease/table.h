/*
 * The server's leases, from the queue to the end of their teardown.
 *
 * Each is a job for a worker, as a filter's request is, and lasts while the job's channel is open.
 */
#pragma once

#include "lease/queue.h"

#include <poll.h>

enum { LEASE_FDS = 2 };

struct lease_table {
    /* Set by the caller. */
    size_t most_leases, most_restores, most_queued;
    const char *advertised; /* how our URLs start, or NULL for the Host that was asked */
    void (*log)(const char *line);

    struct lease_queue queue;
    TAILQ_HEAD(, lease) queued, begun; /* the second has all the rest; each is oldest first */
    size_t count[LEASE_STATES];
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

/* A live one, as lease_is_called() has it; or by its id or name and a secret that opens `lock`. */
struct lease *lease_table_find(const struct lease_table *table, const struct account *caller,
                               const char *word);
struct lease *lease_table_unlock(const struct lease_table *table, const char *word,
                                 lease_lock *lock, const char *secret);

/* Ends a live lease. `connection` is answered once its clone has gone. */
void lease_table_delete(struct lease_table *table, struct lease *lease,
                        struct connection *connection);

/* These end leases in any state: every one, or those whose accounts have been withdrawn. */
void lease_table_release_all(struct lease_table *table);
void lease_table_release_withdrawn(struct lease_table *table);

/* Call before freeing a waiter: a lease that was on its way to it is released. */
void lease_table_forget(struct lease_table *table, struct waiter *waiter);

/*
 * For succession.h. The first takes over what `live` holds, and needs its descriptor, settings,
 * account, name, asked_at, channel and said. The second drops a live lease without ending it.
 */
void lease_table_adopt(struct lease_table *table, const struct lease *live, const char *address);
void lease_table_drop(struct lease_table *table, struct lease *lease);
