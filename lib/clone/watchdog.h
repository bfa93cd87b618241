/*
 * Ends a VMM whose memory or network has gone. Its guest would only hang, and so would whoever
 * waits for it.
 *
 * It also puts the keeper and the network's helper under the clone's limits, once the clone is a
 * second old. A move stalls every fork on the host for a moment, which short clones are spared.
 */
#pragma once

#include "base/cgroup.h"

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>

enum { LIFELINE_VMM, LIFELINE_MEMORY, LIFELINE_NETWORK, LIFELINES };

/* Zeroed, it is not running. It must not move while it is. */
struct watchdog {
    bool running;
    pthread_t thread;
    struct pollfd lifelines[LIFELINES];
    struct cgroup *cgroup; /* the caller sets these two */
    pid_t helper;          /* or 0 */
    pthread_mutex_t moving;
    bool joined;
};

/* `vmm` is a pidfd, and `memory` a connection. An event on `network` means that it has gone. */
int watchdog_start(struct watchdog *watchdog, int vmm, int memory, struct pollfd network);
bool watchdog_lost_network(struct watchdog *watchdog);

/* What the keeper does between these two calls does not count against the clone's limits. */
void watchdog_exempt(struct watchdog *watchdog);
void watchdog_end_exemption(struct watchdog *watchdog);

/* Once the VMM has ended. */
void watchdog_stop(struct watchdog *watchdog);
