/*
 * The guest's free memory, before a snapshot. Freed pages keep their old contents; zeroed, they
 * cost no disk and tell no tales. And the kernel hands out its smallest free fragments first, so
 * that a clone's new pages would lie all over its memory. With those taken, they fill one block of
 * 2 MiB after another, each of which the host gives in one fault.
 */
#include "agent.h"

#include "base/pagemap.h"
#include "base/sparse.h"

#include <sys/mman.h>

static struct {
    char *pages;
    size_t count;
} held;

static long kib_in(const char *file, const char *label)
{
    return (long)file_number(file, label, 0);
}

static size_t block_of(uint64_t entry)
{
    return (entry & FRAME_NUMBER) / BLOCK_PAGES;
}

/* Frees the blocks that we hold whole. The rest gets MADV_FREE, so the kernel takes it last. */
static void free_whole_blocks(const uint64_t *entries)
{
    size_t blocks = 0;

    for (size_t page = 0; page < held.count; page++)
        blocks = MAX(blocks, block_of(entries[page]) + 1);
    AUTO_FREE uint16_t *ours = xalloc((blocks + 1) * sizeof *ours);
    for (size_t page = 0; page < held.count; page++)
        ours[block_of(entries[page])]++;
    for (size_t start = 0, end; start < held.count; start = end) {
        bool whole = ours[block_of(entries[start])] == BLOCK_PAGES;
        for (end = start;
             end < held.count && (ours[block_of(entries[end])] == BLOCK_PAGES) == whole;)
            end++;
        madvise(held.pages + start * PAGE, (end - start) * PAGE, whole ? MADV_DONTNEED : MADV_FREE);
    }
}

void free_memory_tidy(void)
{
    AUTO_CLOSE int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);

    if (held.pages)
        munmap(TAKE(held.pages), held.count * PAGE);
    /* Going further would make the kernel reclaim the cache that was just filled. */
    long spare_kib =
        kib_in("/proc/meminfo", "MemFree:") - 4 * kib_in("/proc/sys/vm/min_free_kbytes", "");
    held.count = (size_t)MAX(spare_kib, 0) * KIB / PAGE;
    AUTO_FREE uint64_t *entries = xalloc((held.count + 1) * sizeof *entries);
    char *pages = mmap(NULL, held.count * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return;
    held.pages = pages;
    madvise(pages, held.count * PAGE, MADV_DONTFORK);
    if (pagemap_read(pagemap, (uintptr_t)pages, entries, held.count) == 0)
        free_whole_blocks(entries);
    else
        munmap(TAKE(held.pages), held.count * PAGE);
}
