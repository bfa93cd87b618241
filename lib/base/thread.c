#include "base/thread.h"

#include "base/scope.h"
#include "base/wait.h"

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

struct helper {
    void (*work)(void *);
    void *context;
    pthread_t thread;
    double cpu_ms;
};

static void *help(void *argument)
{
    struct helper *helper = argument;

    helper->work(helper->context);
    helper->cpu_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

double thread_share(void (*work)(void *), void *context, size_t threads)
{
    size_t wanted = threads > 1 ? MIN(threads, (size_t)cpu_count()) - 1 : 0, started = 0;
    AUTO_FREE struct helper *helpers = xalloc((wanted + 1) * sizeof *helpers);
    double cpu_ms = 0;

    for (; started < wanted; started++) {
        helpers[started] = (struct helper){work, context};
        if (pthread_create(&helpers[started].thread, NULL, help, &helpers[started]) != 0)
            break;
    }
    work(context);
    while (started--) {
        pthread_join(helpers[started].thread, NULL);
        cpu_ms += helpers[started].cpu_ms;
    }
    return cpu_ms;
}
