/*
 * A keeper's loop must never wait, so it has files copied to and from its guest by a thread, one
 * transfer at a time.
 */
#pragma once

#include "base/json.h"
#include "clone/exec_streams.h"

#include <pthread.h>

struct clone;

struct transfer {
    /* On the thread, which takes over `stream` and may touch nothing else but `order`. */
    int (*work)(int stream, cJSON *order);

    /* Back in the loop. `failure` is NULL if the work succeeded. */
    void (*finish)(struct clone *clone, const cJSON *order, const char *failure);
    cJSON *order;

    int stream, done;
    char *failure;
    struct transfer *next;
};

/* Zeroed, there are none. Those that are left when the clone ends go with its keeper's process. */
struct transfers {
    struct transfer *first, *last;
    size_t count;
    bool running;
    pthread_t thread;
};

/* Takes over the transfer's `order`. */
void transfers_add(struct transfers *transfers, struct transfer transfer);

/* Readable when transfers_advance() has one to finish; or -1. */
int transfers_fd(const struct transfers *transfers);

/* Finishes the one that is `done`, and starts the next. */
void transfers_advance(struct transfers *transfers, struct clone *clone, bool done);
