#include "mem/userfaultfd.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum { EVENTS = 64, ZEROS = HUGE_PAGE, ORDER_MAX = 64 * MIB };

/* How a page is put in place. */
enum way { SKIP, SHARE, COPY, SHARE_ZERO, COPY_ZERO };

int userfaultfd_register(struct session *session)
{
    uint64_t mode = UFFDIO_REGISTER_MODE_MISSING |
                    (session->mode == MEMORY_MINOR ? UFFDIO_REGISTER_MODE_MINOR : 0);

    for (size_t i = 0; i < session->region_count; i++) {
        const struct region *region = &session->regions[i];
        struct uffdio_register request = {
            {region->address, region->count * session->shared->page_size}, mode, 0};
        if (ioctl(session->faults, UFFDIO_REGISTER, &request) < 0)
            return fail(ERROR_UNSUPPORTED, "cannot register for faults: %s; use --mode file",
                        strerror(errno));
    }
    return 0;
}

/* The page must have arrived. There is no shared 2 MiB zero page. */
static enum way way_for(const struct session *session, size_t page, bool writing)
{
    if (!session->shared->filled[page] || session->removed[page])
        return writing || session->shared->page_size != PAGE ? COPY_ZERO : SHARE_ZERO;
    return writing || session->mode == MEMORY_COPY ? COPY : SHARE;
}

/* Returns the bytes placed, which may be only some, or the negative of the reason for none. */
static int64_t place(const struct session *session, size_t page, size_t count, enum way way)
{
    static char zeros[ZEROS] __attribute__((aligned(PAGE)));
    const struct shared_memory *shared = session->shared;
    struct uffdio_range range = {session_address(session, page), count * shared->page_size};
    struct uffdio_continue share = {range, 0, 0};
    struct uffdio_zeropage zero = {range, 0, 0};
    struct uffdio_copy copy = {range.start,
                               way == COPY ? (uintptr_t)shared->bytes + page * shared->page_size
                                           : (uintptr_t)zeros,
                               way == COPY ? range.len : MIN(range.len, ZEROS), 0, 0};

    if (way == SHARE)
        ioctl(session->faults, UFFDIO_CONTINUE, &share);
    else if (way == SHARE_ZERO)
        ioctl(session->faults, UFFDIO_ZEROPAGE, &zero);
    else
        ioctl(session->faults, UFFDIO_COPY, &copy);
    int64_t placed = share.mapped + zero.zeropage + copy.copy;
    return placed > 0 ? placed : -errno;
}

/* EEXIST is a page that is already there, EAGAIN an unread event, the rest a VMM that has gone. */
static int judge(const struct session *session, int64_t placed)
{
    if (placed > 0 || placed == -EEXIST || placed == -EAGAIN || placed == -ESRCH ||
        placed == -ENOENT)
        return 0;
    return fail(ERROR_MEMORY, "cannot give the guest a page: %s%s", strerror((int)-placed),
                session->shared->page_size == PAGE ? "" : "; raise vm.nr_hugepages, or lower -j");
}

static void note_removal(struct session *session, uint64_t start, uint64_t end)
{
    size_t size = session->shared->page_size;

    for (size_t i = 0; i < session->region_count; i++) {
        const struct region *region = &session->regions[i];
        uint64_t from = MAX(start, region->address),
                 to = MIN(end, region->address + region->count * size);
        if (from < to)
            memset(session->removed + region->first + (from - region->address) / size, true,
                   (to - from) / size);
    }
}

static int serve_fault(struct session *session, uint64_t address, bool writing)
{
    size_t size = session->shared->page_size;
    const struct region *region = session->regions, *end = region + session->region_count;

    while (region < end && address - region->address >= region->count * size)
        region++;
    if (region == end)
        return fail(ERROR_PROTOCOL, "a fault outside the guest's memory");
    size_t page = region->first + (address - region->address) / size;
    if (shared_memory_need(session->shared, page, 1) < 0)
        return -1;
    int64_t placed = place(session, page, 1, way_for(session, page, writing));

    /* The thread then finds its page, or faults again once the events before it are read. */
    if (placed < 0)
        ioctl(session->faults, UFFDIO_WAKE,
              &(struct uffdio_range){session_address(session, page), size});
    session->counts.faults += placed != -EAGAIN;
    if (session->order && placed > 0 && session->order->length < ORDER_MAX)
        buf_add(session->order, &(uint32_t){(uint32_t)page}, sizeof(uint32_t));
    return judge(session, placed);
}

int userfaultfd_serve(struct session *session)
{
    struct uffd_msg events[EVENTS];
    ssize_t got = read(session->faults, events, sizeof events);
    size_t count = got > 0 ? (size_t)got / sizeof *events : 0;

    if (got == 0 || (got < 0 && errno != EAGAIN))
        return fail(ERROR_PROTOCOL, "the descriptor is not a working userfaultfd");
    /* Removals first: reading them lets them happen, so no later page may have the old contents. */
    for (size_t i = 0; i < count; i++)
        if (events[i].event == UFFD_EVENT_REMOVE)
            note_removal(session, events[i].arg.remove.start, events[i].arg.remove.end);
    for (size_t i = 0; i < count; i++)
        if (events[i].event == UFFD_EVENT_PAGEFAULT &&
            serve_fault(session, events[i].arg.pagefault.address,
                        events[i].arg.pagefault.flags & UFFD_PAGEFAULT_FLAG_WRITE) < 0)
            return -1;
    return 0;
}

static enum way planned_way(const struct session *session, size_t page)
{
    if (session->plan[page] < PLAN_MAP || session->removed[page])
        return SKIP;
    return way_for(session, page, session->plan[page] == PLAN_COPY);
}

int userfaultfd_prefault(struct session *session, size_t end)
{
    size_t size = session->shared->page_size, per_chunk = PACK_CHUNK / size;

    while (session->next < end) {
        size_t page = session->next, count = 1;
        const struct region *region = session_region(session, page);
        if (session->plan[page] >= PLAN_MAP && shared_memory_need(session->shared, page, 1) < 0)
            return -1;
        enum way way = region ? planned_way(session, page) : SKIP;
        if (way == SKIP) {
            session->next++;
            continue;
        }
        /* A run stays within what has arrived. */
        size_t limit =
            MIN(MIN(end, region->first + region->count), (page / per_chunk + 1) * per_chunk);
        while (page + count < limit && planned_way(session, page + count) == way)
            count++;
        int64_t placed = place(session, page, count, way);
        if (placed == -EAGAIN || judge(session, placed) < 0)
            return placed == -EAGAIN ? 0 : -1;
        count = placed > 0 ? (size_t)placed / size : 0;
        session->counts.prefaulted += (double)count;
        session->next += MAX(count, 1);
    }
    return 0;
}
