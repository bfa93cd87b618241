/*
 * A keeper's loop must never wait, so it has files copied to and from its guest by a thread, one
 * errand at a time.
 */
#pragma once

#include "base/json.h"
#include "clone/exec_streams.h"

#include <pthread.h>

struct clone;

struct errand {
    /* On the thread, which takes over `stream` and may touch nothing else but `order`. */
    int (*work)(int stream, cJSON *order);

    /* Back in the loop. `failure` is NULL if the work succeeded. */
    void (*finish)(struct clone *clone, const cJSON *order, const char *failure);
    cJSON *order;

    int stream, done;
    char *failure;
    struct errand *next;
};

/* Zeroed, there are none. Those that are left when the clone ends go with its keeper's process. */
struct errands {
    struct errand *first, *last;
    size_t count;
    bool running;
    pthread_t thread;
};

/* Takes over the errand's `order`. */
void errands_add(struct errands *errands, struct errand errand);

/* Readable when errands_advance() has one to finish; or -1. */
int errands_fd(const struct errands *errands);

/* Finishes the one that is `done`, and starts the next. */
void errands_advance(struct errands *errands, struct clone *clone, bool done);
