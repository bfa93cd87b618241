/*
 * The requests that wait for a lease, in one line for each account and client address. Accounts
 * take fair turns, and within one so do its addresses.
 */
#pragma once

#include "lease/lease.h"

/* An address from which an account has leases, queued or not. */
struct peer {
    char *name;
    struct account *account;
    size_t leases, queued, held; /* all of them; those in its line; those starting or live */
    TAILQ_HEAD(line, lease) line;
    LIST_ENTRY(peer) link;
};

/* Zeroed, it is empty. */
struct lease_queue {
    LIST_HEAD(, peer) peers;
    unsigned long turns;
};

/* Sets lease->peer, which lasts until lease_queue_part(). */
void lease_queue_add(struct lease_queue *queue, struct lease *lease, const char *address);
void lease_queue_remove(struct lease *lease);
void lease_queue_part(struct lease *lease);

/* The one to start now, whose account has thus had a turn; or NULL if each must wait for its own.
 */
struct lease *lease_queue_next(struct lease_queue *queue);

/*
 * The lease to drop for a new one, or NULL. It is the newest of the longest line, so that neither
 * an account nor one of its addresses can fill the queue against the rest.
 */
struct lease *lease_queue_surplus(const struct lease_queue *queue, const struct waiter *newcomer);
