#include "mem/prefault.h"

#include "base/thread.h"
#include "base/wait.h"

#include <sys/uio.h>

enum { BATCH = 512 };

/* A read that faults maps this much around it. If a host maps less, the guest faults the rest. */
enum { FAULT_AROUND = 64 * KIB };

/* The guest waits for the copies, so threads share them out. More than two were never measured. */
enum { THREADS_MAX = 4, PAGES_FOR_A_THREAD = 2048, PAGES_IN_A_PIECE = 4096 };

struct copying {
    const struct session *session;
    atomic_size_t next, touched; /* pages */
};

/* The kernel's cost is for each iovec, so each is made to touch as many pages as it can. */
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

/* Touches the pages from `page` to `end` that have this plan, and returns how many. */
static size_t touch_planned(const struct session *session, enum plan plan, size_t page, size_t end)
{
    size_t touched = 0;

    while (page < end) {
        struct batch batch = {0};
        for (; page < end && batch.count < BATCH; page++)
            if (session->plan[page] == plan && session_region(session, page))
                add_page(&batch, plan, session_address(session, page), session->shared->page_size);
        if (batch.count && !touch(session, &batch, plan == PLAN_COPY))
            break;
        touched += batch.pages;
    }
    return touched;
}

static void copy_some(void *context)
{
    struct copying *copying = context;
    const struct shared_memory *shared = copying->session->shared;
    size_t piece = PAGES_IN_A_PIECE / (shared->page_size / PAGE);

    for (size_t first; (first = atomic_fetch_add(&copying->next, piece)) < shared->pages;)
        copying->touched +=
            touch_planned(copying->session, PLAN_COPY, first, MIN(first + piece, shared->pages));
}

int prefault_copy_ahead(struct session *session)
{
    struct copying copying = {session};
    size_t bytes = 0;

    for (size_t page = 0; page < session->shared->pages; page++)
        bytes += session->plan[page] == PLAN_COPY ? session->shared->page_size : 0;
    session->counts.prefault_cpu_ms +=
        thread_share(copy_some, &copying, MIN(bytes / PAGE / PAGES_FOR_A_THREAD, THREADS_MAX));
    session->counts.prefaulted += (double)copying.touched;
    return 0;
}

int prefault_map_ahead(struct session *session, size_t end)
{
    session->counts.prefaulted += (double)touch_planned(session, PLAN_MAP, session->next, end);
    session->next = end;
    return 0;
}
