/*
 * Ends a VMM whose memory or network has gone. Its guest would only hang, and so would whoever
 * waits for it.
 */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>

enum { LIFELINE_VMM, LIFELINE_MEMORY, LIFELINE_NETWORK, LIFELINES };

/* Zeroed, it is not running. It must not move while it is. */
struct watchdog {
    bool running;
    pthread_t thread;
    struct pollfd lifelines[LIFELINES];
};

/* `vmm` is a pidfd, and `memory` a connection. An event on `network` means that it has gone. */
int watchdog_start(struct watchdog *watchdog, int vmm, int memory, struct pollfd network);
bool watchdog_lost_network(struct watchdog *watchdog);

/* Once the VMM has ended. */
void watchdog_stop(struct watchdog *watchdog);
