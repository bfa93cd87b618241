#include "mem/private_pages.h"

#include "base/pagemap.h"
#include "base/sparse.h"

#include <fcntl.h>
#include <sys/uio.h>

enum { BATCH = 512 };

/* A run of private pages: where it is in the VMM, and in the golden's memory. */
typedef int run_visit(void *context, pid_t pid, uint64_t address, size_t offset, size_t length);

static int copy_run(void *context, pid_t pid, uint64_t address, size_t offset, size_t length)
{
    int file = *(int *)context;
    AUTO_FREE char *bytes = xrealloc(NULL, length);
    struct iovec into = {bytes, length}, from = {(void *)address, length};

    if (process_vm_readv(pid, &into, 1, &from, 1, 0) != (ssize_t)length)
        return fail_errno("cannot read the clone's memory");
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)length) <
        0)
        return sparse_write(&file, offset, bytes, length);
    return sparse_scan(bytes, length, offset, sparse_write, &file);
}

static int mark_run(void *marks, pid_t pid, uint64_t address, size_t offset, size_t length)
{
    (void)pid, (void)address;
    memset((bool *)marks + offset / PAGE, true, length / PAGE);
    return 0;
}

static int visit_region(pid_t pid, int pagemap, const cJSON *region, run_visit *visit,
                        void *context)
{
    uint64_t base = (uint64_t)json_number(region, "base_host_virt_addr", 0), entries[BATCH];
    size_t pages = (size_t)json_number(region, "size", 0) / PAGE;
    size_t offset = (size_t)json_number(region, "offset", 0);

    for (size_t done = 0; done < pages; done += BATCH) {
        size_t count = MIN(BATCH, pages - done);
        if (pagemap_read(pagemap, base + done * PAGE, entries, count) < 0)
            return -1;
        for (size_t start = 0, end; start < count; start = end + 1) {
            for (end = start; end < count && pagemap_is_private(entries[end]);)
                end++;
            size_t at = (done + start) * PAGE;
            if (end > start &&
                visit(context, pid, base + at, offset + at, (end - start) * PAGE) < 0)
                return -1;
        }
    }
    return 0;
}

static int visit_runs(pid_t pid, const cJSON *regions, run_visit *visit, void *context)
{
    AUTO_FREE char *path = xformat("/proc/%d/pagemap", pid);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    const cJSON *region;

    if (pagemap < 0)
        return fail_errno("cannot open %s", path);
    cJSON_ArrayForEach (region, regions)
        if (visit_region(pid, pagemap, region, visit, context) < 0)
            return -1;
    return 0;
}

int private_pages_copy(pid_t pid, const cJSON *regions, int file)
{
    return visit_runs(pid, regions, copy_run, &file);
}

int private_pages_mark(pid_t pid, const cJSON *regions, bool *marks)
{
    return visit_runs(pid, regions, mark_run, marks);
}
