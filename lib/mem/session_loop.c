#include "mem/session_loop.h"

#include "base/wait.h"
#include "mem/prefault.h"
#include "mem/userfaultfd.h"
#include "mem/whole_blocks.h"

/* The most that a guest's own fault waits behind. */
enum { PREFAULT_BYTES = MIB };

static int timed(struct session *session, int (*work)(struct session *), double *ms, double *cpu_ms)
{
    double start = now_ms(), cpu = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    int result = work(session);

    *ms += now_ms() - start;
    *cpu_ms += clock_ms(CLOCK_THREAD_CPUTIME_ID) - cpu;
    return result;
}

static int copy_ahead(struct session *session)
{
    if (session->staging)
        whole_blocks_make(session);
    return prefault_copy_ahead(session);
}

int session_prepare(struct session *session)
{
    struct fault_counts *counts = &session->counts;

    if (session->mode == MEMORY_FILE)
        return timed(session, copy_ahead, &counts->prefault_ms, &counts->prefault_cpu_ms);
    return userfaultfd_register(session);
}

static int prefault_some(struct session *session)
{
    size_t budget = MAX(PREFAULT_BYTES / session->shared->page_size, 1), end = session->next;

    for (; end < session->shared->pages && budget; end++)
        budget -= session->plan[end] == PLAN_MAP || session->plan[end] == PLAN_COPY;
    return session->mode == MEMORY_FILE ? prefault_map_ahead(session, end)
                                        : userfaultfd_prefault(session, end);
}

int session_serve(struct session *session, int control)
{
    struct fault_counts *counts = &session->counts;

    for (int result = 0; result == 0;) {
        struct pollfd watched[] = {{session->faults, POLLIN, 0}, {control, POLLIN, 0}};
        bool prefaulting = session->next < session->shared->pages;

        if (wait_any(watched, COUNT(watched), prefaulting ? 0 : NO_DEADLINE) < 0)
            return -1;
        if (watched[1].revents)
            return 0;
        if (watched[0].revents)
            result = timed(session, userfaultfd_serve, &counts->fault_ms, &counts->fault_cpu_ms);
        /* Prefault goes on between batches of faults, since it is what makes the faults stop. */
        if (prefaulting && result == 0)
            result = timed(session, prefault_some, &counts->prefault_ms, &counts->prefault_cpu_ms);
    }
    return -1;
}
