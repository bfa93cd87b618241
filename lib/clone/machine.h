/*
 * Everything that makes up one running guest: slot, memory, cgroup, disk, VM and agent.
 *
 * Starting one may move this process into a user namespace for good, so a process starts only one.
 */
#pragma once

#include "agent/channel.h"
#include "mem/client.h"
#include "net/relay.h"

#include <poll.h>
#include <pthread.h>

extern const struct option_spec machine_options[];

enum { LIFELINE_VMM, LIFELINE_MEMORY, LIFELINE_NETWORK, LIFELINES };

struct machine {
    char *id;
    const char *step; /* what it is doing, for error.stage */
    const char *warning;
    struct slot slot;
    struct relay relay;
    struct memory memory;
    struct cgroup cgroup;
    int disk;
    struct vm vm;
    struct channel channel;

    bool watched;
    pthread_t watchdog;
    struct pollfd lifelines[LIFELINES];
};

struct machine_order {
    const struct golden *golden;
    cJSON *request;       /* gives "mem" and "net", and gets them filled in, and "timing" */
    const cJSON *options; /* by machine_options */
    bool closed;          /* see slot_request() */
};

/* Call machine_release() even if these fail. Either returns with the agent connected. */
int machine_restore(struct machine *machine, const struct machine_order *order, double *since);

/* Boots from the golden's kernel and root. A console silent for `silence` s is a failure. */
int machine_boot(struct machine *machine, const struct machine_order *order, double silence,
                 double *since);

/*
 * Sets the guest's clock and reseeds it. With `browser`, starts that first; and with `target`,
 * opens a blank tab and gives its id, which the caller frees.
 */
int machine_wake(struct machine *machine, const cJSON *browser, char **target);

/* After a failure: puts its true cause in the last error, if one is known, and returns -1. */
int machine_explain(struct machine *machine);

/* `teach` lets the working set learn from it. */
void machine_release(struct machine *machine, bool teach);
