#include "mem/whole_blocks.h"

#include "base/pagemap.h"
#include "base/thread.h"
#include "mem/hugepages.h"

#include <sys/uio.h>

/* The guest waits for the copies, so threads share them out. */
enum { THREADS_MAX = 4, BLOCKS_FOR_A_THREAD = 4 };

/* The guest may fault in empty blocks only if the host has this many huge pages to spare. */
enum { SPARE_FOR_EMPTY_BLOCKS = 16 };

/* Each is a system call that the guest waits for. Blocks beyond these stay as they were. */
enum { MOVES_MAX = 256 };

struct block {
    size_t first, written; /* pages */
    bool made;
};

struct work {
    const struct session *session;
    struct block *blocks;
    size_t count;
    atomic_size_t next;
    atomic_bool ran_out;
};

static size_t count_of(const unsigned char *by_page, unsigned char value)
{
    size_t count = 0;

    for (size_t page = 0; page < BLOCK_PAGES; page++)
        count += by_page[page] == value;
    return count;
}

/* KVM maps a huge page whole only if it is aligned in the VMM as it is in the guest. */
static bool can_be_whole(const struct session *session, size_t first)
{
    const struct region *region = session_region(session, first);

    return region && first + BLOCK_PAGES <= region->first + region->count &&
           session_address(session, first) % HUGE_PAGE == 0;
}

static bool is_empty(const struct session *session, size_t first)
{
    return all_zero(session->shared->filled + first, BLOCK_PAGES);
}

/* A host that has no huge page gives a small one, and the block's other end stays unmapped. */
static bool allocate(const struct session *session, uint64_t address)
{
    struct iovec zero = {"", 1}, start = {(void *)address, 1};
    uint64_t last;

    return process_vm_writev(session->pid, &zero, 1, &start, 1, 0) == 1 &&
           pagemap_read(session->pagemap, address + HUGE_PAGE - PAGE, &last, 1) == 0 &&
           last & PRESENT;
}

static bool put(const struct session *session, const void *bytes, uint64_t address, size_t length)
{
    struct iovec from = {(void *)bytes, length}, to = {(void *)address, length};
    return process_vm_writev(session->pid, &from, 1, &to, 1, 0) == (ssize_t)length;
}

static bool copy_golden(const struct session *session, size_t first, uint64_t address)
{
    const struct shared_memory *shared = session->shared;

    for (size_t start = 0, end; start < BLOCK_PAGES; start = end + 1) {
        for (end = start; end < BLOCK_PAGES && shared->filled[first + end];)
            end++;
        if (end > start && !put(session, shared->bytes + (first + start) * PAGE,
                                address + start * PAGE, (end - start) * PAGE))
            return false;
    }
    return true;
}

/* A VMM changes some of the guest's pages as it loads the snapshot. */
static bool copy_changes(const struct session *session, size_t first, uint64_t address)
{
    uint64_t theirs = session_address(session, first), entries[BLOCK_PAGES];
    char bytes[PAGE];

    if (pagemap_read(session->pagemap, theirs, entries, BLOCK_PAGES) < 0)
        return false;
    for (size_t page = 0; page < BLOCK_PAGES; page++) {
        struct iovec into = {bytes, PAGE}, from = {(void *)(theirs + page * PAGE), PAGE};
        if (pagemap_is_private(entries[page]) &&
            (process_vm_readv(session->pid, &into, 1, &from, 1, 0) != PAGE ||
             !put(session, bytes, address + page * PAGE, PAGE)))
            return false;
    }
    return true;
}

static void make_some(void *context)
{
    struct work *work = context;

    for (size_t i; !work->ran_out && (i = work->next++) < work->count;) {
        struct block *block = &work->blocks[i];
        uint64_t address = work->session->staging + block->first * PAGE;
        block->made = allocate(work->session, address) &&
                      copy_golden(work->session, block->first, address) &&
                      copy_changes(work->session, block->first, address);
        if (!block->made)
            work->ran_out = true;
    }
}

static int most_written_first(const void *left, const void *right)
{
    return (int)((const struct block *)right)->written - (int)((const struct block *)left)->written;
}

/* Any write qualifies an empty block: it is free memory, which the guest fills block by block. */
static size_t choose(const struct session *session, struct block *blocks)
{
    size_t count = 0;

    for (size_t first = 0; first < session->shared->pages; first += BLOCK_PAGES) {
        size_t written =
            can_be_whole(session, first) ? count_of(session->plan + first, PLAN_COPY) : 0;
        if (written >= WHOLE_BLOCK_WRITTEN || (written && is_empty(session, first)))
            blocks[count++] = (struct block){first, written};
    }
    qsort(blocks, count, sizeof *blocks, most_written_first);
    return count;
}

/* These need no copy, and cost nothing until the guest touches them. */
static void add_empty_blocks(struct session *session)
{
    for (size_t first = 0; first < session->shared->pages; first += BLOCK_PAGES)
        if (can_be_whole(session, first) && session->plan[first] != PLAN_WHOLE &&
            is_empty(session, first) &&
            copy_changes(session, first, session->staging + first * PAGE))
            memset(session->plan + first, PLAN_WHOLE, BLOCK_PAGES);
}

cJSON *whole_blocks_moves(const struct session *session)
{
    cJSON *moves = cJSON_CreateArray();

    for (size_t first = 0, end, count = 0; first < session->shared->pages && count < MOVES_MAX;
         first = end) {
        end = first + BLOCK_PAGES;
        if (session->plan[first] != PLAN_WHOLE)
            continue;
        while (session_region(session, end) == session_region(session, first) &&
               session->plan[end] == PLAN_WHOLE)
            end += BLOCK_PAGES;
        count++;
        cJSON_AddItemToArray(moves, json_make("{'from':%f,'to':%f,'size':%f}",
                                              (double)(session->staging + first * PAGE),
                                              (double)session_address(session, first),
                                              (double)((end - first) * PAGE)));
    }
    return moves;
}

/*
 * A fault for which the host has no free huge page would wait while the kernel makes one. So no
 * more blocks are tried than it has, and it is asked to have more for the next clone.
 */
void whole_blocks_make(struct session *session)
{
    AUTO_FREE struct block *blocks =
        xalloc((session->shared->pages / BLOCK_PAGES + 1) * sizeof *blocks);
    size_t wanted = choose(session, blocks), spare = hugepages_spare();
    struct work work = {session, blocks, MIN(wanted, spare)};

    session->counts.prefault_cpu_ms +=
        thread_share(make_some, &work, MIN(work.count / BLOCKS_FOR_A_THREAD, THREADS_MAX));
    ARRAY_EACH (block, blocks, work.count) {
        if (!block->made)
            continue;
        memset(session->plan + block->first, PLAN_WHOLE, BLOCK_PAGES);
        session->counts.whole_blocks++;
        session->counts.prefaulted += BLOCK_PAGES;
    }
    if (spare < wanted + SPARE_FOR_EMPTY_BLOCKS)
        hugepages_gather(2 * (wanted + SPARE_FOR_EMPTY_BLOCKS));
    else if (!work.ran_out)
        add_empty_blocks(session);
}
