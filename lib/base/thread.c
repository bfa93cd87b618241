#include "base/thread.h"

#include "base/scope.h"

#include <pthread.h>
#include <sched.h>

int thread_detach(void *(*work)(void *), void *argument)
{
    pthread_t thread;

    errno = pthread_create(&thread, NULL, work, argument);
    return errno ? fail_errno("cannot start a thread") : pthread_detach(thread);
}

int thread_attend(void *(*work)(void *), int fd)
{
    if (thread_detach(work, thread_argument(fd)) == 0)
        return 0;
    close_fd(&fd);
    return -1;
}

void *thread_argument(int fd)
{
    return (void *)(intptr_t)fd;
}

int thread_fd(void *argument)
{
    return (int)(intptr_t)argument;
}

int cpu_count(void)
{
    cpu_set_t cpus;

    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}
