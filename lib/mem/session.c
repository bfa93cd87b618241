#include "mem/session.h"

#include "base/wait.h"
#include "mem/prefault.h"
#include "mem/userfaultfd.h"

#include <time.h>

/* The most that a guest's own fault waits behind. */
enum { PREFAULT_BYTES = MIB };

static int add_region(struct session *session, const cJSON *given)
{
    const double limit = 0x1p53, page = (double)session->shared->page_size;
    double values[] = {json_number(given, "base_host_virt_addr", -1),
                       json_number(given, "offset", -1), json_number(given, "size", -1)};
    /* The older name says KiB, but is in bytes too. */
    double their_page = json_number(given, "page_size", json_number(given, "page_size_kib", PAGE));

    if (their_page != page)
        return fail(ERROR_PROTOCOL, "its pages are of %.0f bytes, and the memory's of %.0f",
                    their_page, page);
    for (size_t i = 0; i < COUNT(values); i++)
        if (!(values[i] >= 0 && values[i] < limit) ||
            values[i] != (double)(uint64_t)(values[i] / page) * page)
            return fail(ERROR_PROTOCOL, "a region is not a whole number of pages");
    struct region region = {(uint64_t)values[0], (size_t)(values[1] / page),
                            (size_t)(values[2] / page)};
    if (!region.count || region.first + region.count > session->shared->pages)
        return fail(ERROR_PROTOCOL, "a region lies outside the memory");
    if (session->region_count == REGIONS_MAX)
        return fail(ERROR_PROTOCOL, "more than %d regions", REGIONS_MAX);
    session->regions[session->region_count++] = region;
    return 0;
}

int session_begin(struct session *session, const cJSON *regions)
{
    const cJSON *region;

    if (!cJSON_IsArray(regions) || !regions->child)
        return fail(ERROR_PROTOCOL, "malformed handshake: no regions");
    cJSON_ArrayForEach (region, regions)
        if (add_region(session, region) < 0)
            return fail_context("malformed handshake");
    session->plan = xalloc(session->shared->pages);
    session->removed = xalloc(session->shared->pages);
    return 0;
}

void session_end(struct session *session)
{
    free(TAKE(session->plan));
    free(TAKE(session->removed));
}

const struct region *session_region(const struct session *session, size_t page)
{
    for (size_t i = 0; i < session->region_count; i++)
        if (page - session->regions[i].first < session->regions[i].count)
            return &session->regions[i];
    return NULL;
}

uint64_t session_address(const struct session *session, size_t page)
{
    const struct region *region = session_region(session, page);
    return region ? region->address + (page - region->first) * session->shared->page_size : 0;
}

static int timed(struct session *session, int (*work)(struct session *), double *ms, double *cpu_ms)
{
    double start = now_ms(), cpu = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    int result = work(session);

    *ms += now_ms() - start;
    *cpu_ms += clock_ms(CLOCK_THREAD_CPUTIME_ID) - cpu;
    return result;
}

int session_prepare(struct session *session)
{
    struct fault_counts *counts = &session->counts;

    if (session->mode == MEMORY_FILE)
        return timed(session, prefault_copy_ahead, &counts->prefault_ms, &counts->prefault_cpu_ms);
    return userfaultfd_register(session);
}

static int prefault_some(struct session *session)
{
    size_t budget = MAX(PREFAULT_BYTES / session->shared->page_size, 1), end = session->next;

    for (; end < session->shared->pages && budget; end++)
        budget -= session->plan[end] >= PLAN_MAP;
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
        /* A piece after each batch of faults, since it is the prefault that puts an end to them. */
        if (prefaulting && result == 0)
            result = timed(session, prefault_some, &counts->prefault_ms, &counts->prefault_cpu_ms);
    }
    return -1;
}
