/* What a clone did with its memory, from /proc/PID/pagemap. */
#include "base/pagemap.h"
#include "mem/session.h"

#include <sys/uio.h>

enum { BATCH = 4096, COMPARED_BYTES = 2 * MIB };

static unsigned char classify(uint64_t entry)
{
    if (entry & SWAPPED)
        return entry & FILE_BACKED ? SEEN_PRESENT : SEEN_PRESENT | SEEN_PRIVATE;
    if (!(entry & PRESENT))
        return 0;
    /* The kernel's zero page is neither a file's nor exclusive. */
    return !(entry & FILE_BACKED) && entry & EXCLUSIVE ? SEEN_PRESENT | SEEN_PRIVATE : SEEN_PRESENT;
}

static int read_region(const struct session *session, const struct region *region,
                       unsigned char *seen)
{
    size_t batch = session->shared->page_size == PAGE ? BATCH : 1;
    uint64_t entries[BATCH];

    for (size_t done = 0; done < region->count; done += batch) {
        size_t count = MIN(batch, region->count - done), page = region->first + done;
        if (pagemap_read(session->pagemap, session_address(session, page), entries, count) < 0)
            return -1;
        for (size_t i = 0; i < count; i++)
            seen[page + i] = classify(entries[i]);
    }
    return 0;
}

static int compare_region(const struct session *session, const struct region *region,
                          unsigned char *seen)
{
    const struct shared_memory *shared = session->shared;
    size_t size = shared->page_size, end = region->first + region->count;
    AUTO_FREE unsigned char *theirs = xrealloc(NULL, COMPARED_BYTES);

    for (size_t page = region->first; page < end; page++) {
        size_t count = 0;
        while (page + count < end && seen[page + count] & SEEN_PRIVATE &&
               count < COMPARED_BYTES / size)
            count++;
        if (!count)
            continue;
        struct iovec into = {theirs, count * size};
        struct iovec from = {(void *)session_address(session, page), count * size};
        if (process_vm_readv(session->pid, &into, 1, &from, 1, 0) != (ssize_t)(count * size))
            return fail_errno("cannot read the clone's memory");
        for (size_t i = 0; i < count; i++)
            if (shared->filled[page + i]
                    ? memcmp(theirs + i * size, shared->bytes + (page + i) * size, size) != 0
                    : !all_zero(theirs + i * size, size))
                seen[page + i] |= SEEN_WRITTEN;
        page += count - 1;
    }
    return 0;
}

int session_inspect(const struct session *session, unsigned char *seen, bool compare)
{
    for (size_t i = 0; i < session->region_count; i++)
        if (read_region(session, &session->regions[i], seen) < 0 ||
            (compare && compare_region(session, &session->regions[i], seen) < 0))
            return -1;
    return 0;
}
