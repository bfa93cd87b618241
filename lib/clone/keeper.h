/*
 * A clone's keeper: the process that owns its machine. It relays CDP between the claimant and the
 * guest, answers operators on a socket in the run folder, and decides when the clone ends.
 */
#pragma once

#include "clone/cdp_session.h"
#include "clone/exec_streams.h"
#include "clone/gateway.h"
#include "clone/machine.h"

#define CLONE_SOCKET_PREFIX "clone."

enum { CLAIM_SECONDS = 10 };

struct keeper {
    struct machine machine;
    const struct golden *golden;
    bool kept, keep_failed;
    double ttl, idle;       /* seconds, or INFINITY */
    int owner_fd;           /* borrowed: the clone ends when this is hung up; or -1 */
    bool prepared, waiting; /* restored ahead; and still paused, for a request yet to come */

    struct gateway gateway;
    struct cdp_session session;
    struct exec_streams streams;
    char *socket_name;
    int control, stop;
    int remover; /* an `fc-clone rm` that waits for the end */
    const cJSON *descriptor;
    cJSON *refused;
    double born, heard;
    bool claimed, failed;
    size_t scanned; /* of the browser's bytes, known to hold no NUL */
};

/* Once the machine is awake: opens the doors. */
int keeper_open(struct keeper *keeper);

/* Puts "clone" in the request, which must last. */
void keeper_assign(struct keeper *keeper, cJSON *request, const char *target);

/* Adds to a descriptor's "clone" what is true of a kept one. */
void keeper_mark_kept(const struct keeper *keeper, cJSON *clone);

/*
 * Serves until the clone should end. Fails with "unclaimed" if nobody came. Calls `on_kept` when it
 * becomes kept.
 */
int keeper_run(struct keeper *keeper, void (*on_kept)(void *context), void *context);

/* Destroys the clone. The keeper need not have been opened. */
void keeper_close(struct keeper *keeper);

/* operator.c: answers one caller on `control`. Fails if the clone must end. */
int keeper_hear_operator(struct keeper *keeper);

/* A connection to a clone's keeper, with `question`, which it frees, and any `fds` sent on it. */
int clone_ask(const char *id, cJSON *question, const struct fds *fds);
