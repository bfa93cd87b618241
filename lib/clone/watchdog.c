#include "clone/watchdog.h"

#include "base/wait.h"

#include <signal.h>
#include <sys/pidfd.h>

static void *watch(void *lifelines)
{
    struct pollfd watched[LIFELINES];

    memcpy(watched, lifelines, sizeof watched);
    wait_any(watched, LIFELINES, NO_DEADLINE); /* a VMM that cannot be watched is ended too */
    pidfd_send_signal(watched[LIFELINE_VMM].fd, SIGKILL, NULL, 0);
    return NULL;
}

int watchdog_start(struct watchdog *watchdog, int vmm, int memory, struct pollfd network)
{
    sigset_t all, before;

    watchdog->lifelines[LIFELINE_VMM] = (struct pollfd){dup(vmm), POLLIN, 0};
    watchdog->lifelines[LIFELINE_MEMORY] = (struct pollfd){memory, POLLRDHUP, 0};
    watchdog->lifelines[LIFELINE_NETWORK] = network;
    if (watchdog->lifelines[LIFELINE_VMM].fd < 0)
        return fail_errno("cannot watch the VMM");
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    errno = pthread_create(&watchdog->thread, NULL, watch, watchdog->lifelines);
    watchdog->running = errno == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return watchdog->running ? 0 : fail_errno("cannot start a thread");
}

bool watchdog_lost_network(struct watchdog *watchdog)
{
    const struct pollfd *network = &watchdog->lifelines[LIFELINE_NETWORK];

    return watchdog->running && fd_is_ready(network->fd, network->events);
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (!watchdog->running)
        return;
    pthread_join(watchdog->thread, NULL);
    close(watchdog->lifelines[LIFELINE_VMM].fd);
    watchdog->running = false;
}
