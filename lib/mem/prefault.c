#include "mem/prefault.h"

#include "base/thread.h"
#include "base/wait.h"

#include <pthread.h>
#include <sys/uio.h>

enum { BATCH = 512 };

/* A read that faults maps this much around it. If a host maps less, the guest faults the rest. */
enum { FAULT_AROUND = 64 * KIB };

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

/* The kernel's work is by the span, so each stands for as many pages as it can. */
struct batch {
    struct iovec spans[BATCH];
    size_t count, bytes, pages;
};

/* Prefault only saves time, so where it is forbidden, or the VMM has gone, it just stops. */
static bool touch(const struct session *session, const struct batch *batch, bool write)
{
    char bytes[2 * BATCH];
    struct iovec local = {bytes, batch->bytes};
    ssize_t all = (ssize_t)batch->bytes;

    return !fd_is_ready(session->pidfd, POLLIN) &&
           process_vm_readv(session->pid, &local, 1, batch->spans, batch->count, 0) == all &&
           (!write ||
            process_vm_writev(session->pid, &local, 1, batch->spans, batch->count, 0) == all);
}

static void add_page(struct batch *batch, enum plan plan, uint64_t address, size_t page_size)
{
    struct iovec *last = batch->count ? &batch->spans[batch->count - 1] : NULL;
    uint64_t before = last ? (uintptr_t)last->iov_base : 0;

    batch->pages++;
    if (last && plan == PLAN_MAP && before / FAULT_AROUND == address / FAULT_AROUND)
        return;
    /* Two bytes, across the border of two pages, copy both. */
    if (last && plan == PLAN_COPY && last->iov_len == 1 && before + page_size == address)
        *last = (struct iovec){(void *)(address - 1), 2};
    else
        batch->spans[batch->count++] = (struct iovec){(void *)address, 1};
    batch->bytes++;
}

static void touch_share(struct share *share)
{
    const struct session *session = share->session;

    for (size_t page = share->first; page < share->end;) {
        struct batch batch = {0};
        for (; page < share->end && batch.count < BATCH; page++)
            if (session->plan[page] == share->plan && session_region(session, page))
                add_page(&batch, share->plan, session_address(session, page),
                         session->shared->page_size);
        if (batch.count && !touch(session, &batch, share->plan == PLAN_COPY))
            return;
        share->touched += (double)batch.pages;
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
