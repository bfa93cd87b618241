/* The requests that wait for a lease, in one line for each client address, taken in fair turns. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

struct lease;

/* An address that has leases, queued or not. */
struct peer {
    char *name;
    size_t leases, queued, held; /* all of them; those in its line; those starting or live */
    TAILQ_HEAD(line, lease) line;
    LIST_ENTRY(peer) link;
};

/* Zeroed, it is empty. */
struct lease_queue {
    LIST_HEAD(, peer) peers;
};

/* Sets lease->peer, which lasts until lease_queue_part(). */
void lease_queue_add(struct lease_queue *queue, struct lease *lease, const char *address);
void lease_queue_remove(struct lease *lease);
void lease_queue_part(struct lease *lease);

/* The oldest of those whose address holds the fewest, or NULL. */
struct lease *lease_queue_next(const struct lease_queue *queue);

/*
 * The lease to drop for a new one from `address`, or NULL. It is the newest of the longest line, so
 * that one address cannot fill the queue against the rest.
 */
struct lease *lease_queue_surplus(const struct lease_queue *queue, const char *address);
