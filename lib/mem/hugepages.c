#include "mem/hugepages.h"

#include "base/container.h"
#include "base/file.h"
#include "base/sparse.h"
#include "base/thread.h"
#include "base/wait.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define POOL "/sys/kernel/mm/hugepages/hugepages-2048kB/"

enum { HUGE_ORDER = 9, ORDERS_MAX = 20, GATHER_SECONDS = 10 };

int hugepages_check(size_t count)
{
    long long total = file_number(POOL "nr_hugepages", "", 0);
    long long spare =
        file_number(POOL "free_hugepages", "", 0) - file_number(POOL "resv_hugepages", "", 0);

    if (spare >= (long long)count)
        return 0;
    return fail(ERROR_UNSUPPORTED,
                "%zu free 2 MiB pages are needed, and there are %lld; %s sysctl "
                "vm.nr_hugepages=%lld",
                count, spare, as_root_run(), total - spare + (long long)count);
}

/* Each line is "Node 0, zone NAME", and then the number of free runs of 1, 2, 4... pages. */
size_t hugepages_count_free(const char *buddyinfo)
{
    size_t count = 0;

    for (const char *at = buddyinfo; (at = strstr(at, "zone "));) {
        at += strlen("zone ");
        at += strspn(at, " ");
        bool is_usable = strncmp(at, "DMA ", strlen("DMA ")) != 0; /* that is kept for devices */
        at += strcspn(at, " \n");
        for (int order = 0; order < ORDERS_MAX && *at == ' '; order++) {
            size_t runs = strtoul(at, (char **)&at, 10);
            count += is_usable && order >= HUGE_ORDER ? runs << (order - HUGE_ORDER) : 0;
        }
    }
    return count;
}

size_t hugepages_spare(void)
{
    AUTO_BUF struct buf text = {0};

    file_read(AT_FDCWD, "/proc/buddyinfo", MIB, &text);
    return hugepages_count_free(buf_text(&text));
}

static void *take_and_free(void *count)
{
    size_t size = (uintptr_t)count * HUGE_PAGE;
    volatile char *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED)
        return NULL;
    madvise((void *)pages, size, MADV_HUGEPAGE);
    for (size_t at = 0; at < size; at += HUGE_PAGE)
        pages[at] = 1;
    munmap((void *)pages, size);
    return NULL;
}

void hugepages_gather(size_t count)
{
    static _Atomic double next_time;
    double due = next_time;

    if (now_ms() >= due &&
        atomic_compare_exchange_strong(&next_time, &due, deadline_in(GATHER_SECONDS)))
        thread_detach(take_and_free, (void *)count);
}
