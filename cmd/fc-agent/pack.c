/*
 * Moves the browser's pages that clones write next to each other, so that the host can copy them in
 * a few whole blocks. The kernel has no call that moves a page within one node. So they are swapped
 * out, to a RAM disk that is there only for this, and swapped in again once the only free memory is
 * whole blocks.
 */
#include "agent.h"

#include "base/arch.h"
#include "base/child.h"
#include "base/pagemap.h"
#include "base/sparse.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { SCRIPT_SECONDS = 300 };

struct page {
    pid_t pid; /* 0 if it is not the browser's to move */
    struct iovec span;
};

struct search {
    struct page *pages;
    size_t count;
    uint32_t *place; /* by frame: 1 more than the page's place in the list, or 0 */
    size_t frames;
    pid_t pid;
};

static int note_page(void *context, uint64_t address, uint64_t entry)
{
    struct search *search = context;
    size_t frame = entry & FRAME_NUMBER;

    if (frame < search->frames && search->place[frame] && pagemap_is_private(entry))
        search->pages[search->place[frame] - 1] =
            (struct page){search->pid, {(void *)address, PAGE}};
    return 0;
}

static int find_pages(struct search *search, const char *numbers)
{
    size_t lowest = (size_t)file_number("/proc/zoneinfo", "start_pfn:", 0);
    AUTO_FREE size_t *frames = xalloc((search->count + 1) * sizeof *frames);
    AUTO_STRINGS struct strings processes = freezer_processes();

    for (size_t i = 0; i < search->count; i++) {
        uint32_t number;
        memcpy(&number, numbers + i * sizeof number, sizeof number);
        frames[i] = arch_guest_frame(number, lowest);
        search->frames = MAX(search->frames, frames[i] + 1);
    }
    AUTO_FREE uint32_t *place = xalloc((search->frames + 1) * sizeof *place);
    for (size_t i = 0; i < search->count; i++)
        place[frames[i]] = (uint32_t)i + 1;
    search->place = place;
    STRINGS_EACH (pid, processes) {
        search->pid = (pid_t)strtol(pid, NULL, 10);
        if (pages_visit(search->pid, note_page, search) < 0)
            return -1;
    }
    return 0;
}

static int run(const char *script)
{
    AUTO_BUF struct buf said = {0};
    return child_run((char *[]){"sh", "-ec", (char *)script, NULL}, &said,
                     deadline_in(SCRIPT_SECONDS));
}

/* One that will not go stays where it is. */
static void swap_out(const struct page *page)
{
    AUTO_CLOSE int process = pidfd_open(page->pid, 0);
    syscall(SYS_process_madvise, process, &page->span, 1, MADV_PAGEOUT, 0);
}

/* A page that was only read in would be mapped read-only, and each clone would fault on it. */
static void swap_in(const struct page *page)
{
    char byte;
    struct iovec ours = {&byte, 1}, theirs = {page->span.iov_base, 1};

    if (process_vm_readv(page->pid, &ours, 1, &theirs, 1, 0) == 1)
        process_vm_writev(page->pid, &ours, 1, &theirs, 1, 0);
}

static int move_pages(const struct page *pages, size_t count)
{
    AUTO_FREE char *start = xformat("insmod /usr/lib/fcvm/brd.ko rd_nr=1 rd_size=%zu\n"
                                    "mkswap /dev/ram0\nswapon /dev/ram0",
                                    (2 * count * PAGE + 8 * MIB) / KIB);

    if (run(start) < 0)
        return -1;
    for (const struct page *page = pages; page < pages + count; page++)
        if (page->pid)
            swap_out(page);
    free_memory_tidy();
    for (const struct page *page = pages; page < pages + count; page++)
        if (page->pid)
            swap_in(page);
    return run("swapoff /dev/ram0\nrmmod brd");
}

int pack_pages(const struct frame *frame)
{
    size_t count = frame->length / sizeof(uint32_t);
    AUTO_FREE struct page *pages = xalloc((count + 1) * sizeof *pages);
    cpu_set_t all, one;

    /* Each CPU has free pages of its own, and would start a block of its own. */
    CPU_ZERO(&one);
    CPU_SET(0, &one);
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof one, &one);
    int result = find_pages(&(struct search){pages, count}, frame->payload) < 0
                     ? -1
                     : move_pages(pages, count);
    free_memory_tidy();
    sched_setaffinity(0, sizeof all, &all);
    return result;
}
