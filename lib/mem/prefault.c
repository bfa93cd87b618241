#include "mem/prefault.h"

#include "base/thread.h"
#include "base/wait.h"

#include <pthread.h>
#include <sys/uio.h>

enum { BATCH = 512 };

/* The guest waits for the copies, so threads share them out. More than two were never measured. */
enum { THREADS_MAX = 4, PAGES_FOR_A_THREAD = 2048 };

struct share {
    const struct session *session;
    enum plan plan;
    size_t first, end;
    double touched, cpu_ms;
    pthread_t thread;
    bool threaded;
};

/* Prefault only saves time, so where it is forbidden, or the VMM has gone, it just stops. */
static bool touch(const struct session *session, struct iovec *pages, size_t count, bool write)
{
    char bytes[BATCH];
    struct iovec local = {bytes, count};

    return !fd_is_ready(session->pidfd, POLLIN) &&
           process_vm_readv(session->pid, &local, 1, pages, count, 0) == (ssize_t)count &&
           (!write ||
            process_vm_writev(session->pid, &local, 1, pages, count, 0) == (ssize_t)count);
}

static void touch_share(struct share *share)
{
    const struct session *session = share->session;
    struct iovec pages[BATCH];

    for (size_t page = share->first; page < share->end;) {
        size_t count = 0;
        for (; page < share->end && count < BATCH; page++)
            if (session->plan[page] == share->plan && session_region(session, page))
                pages[count++] = (struct iovec){(void *)session_address(session, page), 1};
        if (count && !touch(session, pages, count, share->plan == PLAN_COPY))
            return;
        share->touched += (double)count;
    }
}

static void *help(void *context)
{
    struct share *share = context;

    touch_share(share);
    share->cpu_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

/* Into runs of pages with equal numbers to copy. Returns how many. */
static size_t divide(const struct session *session, struct share *shares)
{
    size_t pages = session->shared->pages, wanted = 0, page = 0, seen = 0;

    for (size_t i = 0; i < pages; i++)
        wanted += session->plan[i] == PLAN_COPY;
    size_t most = MIN(THREADS_MAX, (size_t)cpu_count());
    size_t count =
        MAX(MIN(wanted * (session->shared->page_size / PAGE) / PAGES_FOR_A_THREAD, most), 1);
    for (size_t i = 0; i < count; i++) {
        size_t first = page;
        for (; seen < wanted * (i + 1) / count; page++)
            seen += session->plan[page] == PLAN_COPY;
        shares[i] = (struct share){session, PLAN_COPY, first, page};
    }
    return count;
}

int prefault_copy_ahead(struct session *session)
{
    struct share shares[THREADS_MAX];
    size_t count = divide(session, shares);

    for (size_t i = 1; i < count; i++)
        shares[i].threaded = pthread_create(&shares[i].thread, NULL, help, &shares[i]) == 0;
    for (struct share *share = shares; share < shares + count; share++) {
        if (share->threaded)
            pthread_join(share->thread, NULL);
        else
            touch_share(share);
        session->counts.prefaulted += share->touched;
        session->counts.prefault_cpu_ms += share->cpu_ms;
    }
    return 0;
}

int prefault_map_ahead(struct session *session, size_t end)
{
    struct share share = {session, PLAN_MAP, session->next, end};

    touch_share(&share);
    session->counts.prefaulted += share.touched;
    session->next = end;
    return 0;
}
