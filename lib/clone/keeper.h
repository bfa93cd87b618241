/*
 * A clone's keeper: the process that owns its machine. It relays CDP between the claimant and the
 * guest, answers operators on a socket in the run folder, and decides when the clone ends.
 */
#pragma once

#include "clone/gateway.h"
#include "clone/machine.h"
#include "clone/streams.h"

#define CLONE_SOCKET_PREFIX "clone."

enum { CLAIM_SECONDS = 10 };

struct keeper {
    struct machine machine;
    bool kept, keep_failed;
    double ttl; /* seconds, or INFINITY */

    struct gateway gateway;
    struct streams streams;
    char *socket_name;
    int control, stop;
    int remover; /* an `fc-clone rm` that waits for the end */
    const cJSON *descriptor;
    cJSON *refused;
    double born;
    bool claimed, failed;
    size_t scanned; /* of the browser's bytes, known to hold no NUL */
};

/* Once the machine is awake: opens the doors, and puts "clone" in the request, which must last. */
int keeper_open(struct keeper *keeper, cJSON *request, const char *target);

/*
 * Serves until the clone should end. Fails with "unclaimed" if nobody came. Calls `on_kept` when it
 * becomes kept.
 */
int keeper_run(struct keeper *keeper, void (*on_kept)(void *context), void *context);

/* Destroys the clone. The keeper need not have been opened. */
void keeper_close(struct keeper *keeper);

/* For operators: a connection to a clone's keeper, with `question`, which it frees, sent on it. */
int clone_ask(const char *id, cJSON *question);
