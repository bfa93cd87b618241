#include "tap.h"

#include "base/child.h"
#include "base/wait.h"
#include "net/conntrack.h"
#include "net/link.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

static _Atomic bool finished;
static _Atomic int holds;
static _Thread_local bool walks;

/* libnl calls this one, and so holds its locks long enough for a fork to fall within. */
__attribute__((visibility("default"))) int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    int (*unlock)(pthread_rwlock_t *) = dlsym(RTLD_NEXT, __func__);

    if (walks) {
        holds++;
        usleep(5000);
    }
    return unlock(lock);
}

/* No connection comes from these, so none is removed. */
static void *forget_all_the_time(void *unused)
{
    walks = true;
    while (!finished)
        conntrack_forget("no address", "no address", 0);
    return unused;
}

static int open_links(void *unused)
{
    AUTO_LINKS struct links links = {0};

    (void)unused;
    alarm(20);
    return links_open(&links);
}

static bool child_opens_links(void)
{
    struct child child;

    return child_start(&child, &(struct child_plan){.prepare = open_links}) == 0 &&
           child_wait(&child, deadline_in(30)) == 0;
}

int main(void)
{
    pthread_t thread;

    /* Root keeps out of the host's table of connections. An ordinary user cannot read it. */
    if (unshare(CLONE_NEWNET) < 0 && errno != EPERM)
        return 1;
    if (pthread_create(&thread, NULL, forget_all_the_time, NULL))
        return 1;
    for_all(100, child_opens_links, "a child that starts during a walk can use netlink");
    finished = true;
    pthread_join(thread, NULL);
    ok(holds > 0, "the walks took libnl's locks");
    return tap_done();
}
