/*
 * A pool of prepared clones: a server for one machine order, which holds a socket to the keeper of
 * each clone that waits. Preparing takes as much CPU as a request, so unless someone holds the
 * pool, it refills only when a taker closes its connection.
 */
#pragma once

#include "clone/settings.h"

/* fc-clone's hidden flag for a prepared clone's keeper. */
#define PREPARED_POOL_PREPARE_FLAG "prepare"

/* An order's identity, which the caller owns. The reverse opens `golden`, and borrows. */
cJSON *prepared_order_describe(const struct machine_order *order);
int prepared_order_read(const cJSON *described, struct golden *golden, struct machine_order *order);

/* Returns a connection that keeps the pool, and has it refill at once. */
int prepared_pool_hold(const struct machine_order *order, const struct clone_settings *settings);

/* Returns a socket to a waiting keeper, or -1. *pool becomes the taker's connection, or -1. */
int prepared_pool_take(const struct machine_order *order, const struct clone_settings *settings,
                       int *pool);

/* Returns when the pool is full. */
int prepared_pool_fill(const struct machine_order *order, const struct clone_settings *settings);

/* Serves on the listener that service_connect() gave it. */
int prepared_pool_serve(const char *name);
