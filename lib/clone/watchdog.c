#include "clone/watchdog.h"

#include "base/wait.h"

#include <signal.h>
#include <sys/pidfd.h>

enum { JOIN_SECONDS = 1 };

static void *watch(void *argument)
{
    struct watchdog *watchdog = argument;
    struct pollfd watched[LIFELINES];

    memcpy(watched, watchdog->lifelines, sizeof watched);
    if (wait_any(watched, LIFELINES, deadline_in(JOIN_SECONDS)) == 0) {
        pthread_mutex_lock(&watchdog->moving);
        cgroup_join(watchdog->cgroup, watchdog_lost_network(watchdog) ? 0 : watchdog->helper);
        watchdog->joined = true;
        pthread_mutex_unlock(&watchdog->moving);
    }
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
    errno = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    watchdog->running = errno == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return watchdog->running ? 0 : fail_errno("cannot start a thread");
}

bool watchdog_lost_network(struct watchdog *watchdog)
{
    const struct pollfd *network = &watchdog->lifelines[LIFELINE_NETWORK];

    return watchdog->running && fd_is_ready(network->fd, network->events);
}

void watchdog_exempt(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->moving);
    if (watchdog->joined)
        cgroup_step_out(watchdog->cgroup);
}

void watchdog_end_exemption(struct watchdog *watchdog)
{
    if (watchdog->joined)
        cgroup_join(watchdog->cgroup, 0);
    pthread_mutex_unlock(&watchdog->moving);
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (!watchdog->running)
        return;
    pthread_join(watchdog->thread, NULL);
    close(watchdog->lifelines[LIFELINE_VMM].fd);
    watchdog->running = false;
}
