#include "mem/touch.h"

#include "base/wait.h"

#include <sys/uio.h>

enum { BATCH = 512 };

/* Replay only saves time, so where it is forbidden, or the VMM has gone, it just stops. */
static bool touch(struct session *session, struct iovec *pages, size_t count, bool write)
{
    char bytes[BATCH];
    struct iovec local = {bytes, count};

    if (wait_fd(session->pidfd, POLLIN, 0) == 0 ||
        process_vm_readv(session->pid, &local, 1, pages, count, 0) != (ssize_t)count ||
        (write && process_vm_writev(session->pid, &local, 1, pages, count, 0) != (ssize_t)count))
        return false;
    session->tally.replayed += (double)count;
    return true;
}

static void touch_planned(struct session *session, size_t page, size_t end, enum plan plan)
{
    struct iovec pages[BATCH];

    for (bool working = true; working && page < end;) {
        size_t count = 0;
        for (; page < end && count < BATCH; page++)
            if (session->plan[page] == plan && session_region(session, page))
                pages[count++] = (struct iovec){(void *)session_address(session, page), 1};
        working = !count || touch(session, pages, count, plan == PLAN_COPY);
    }
}

int touch_copy_ahead(struct session *session)
{
    touch_planned(session, 0, session->store->pages, PLAN_COPY);
    return 0;
}

int touch_map_ahead(struct session *session, size_t end)
{
    touch_planned(session, session->next, end, PLAN_MAP);
    session->next = end;
    return 0;
}
