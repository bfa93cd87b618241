#include "mem/pagemap.h"

#include "base/sparse.h"

#include <fcntl.h>
#include <sys/uio.h>

enum { BATCH = 512 };

static bool is_own(uint64_t entry)
{
    return entry & (PRESENT | SWAPPED) && !(entry & FILE_BACKED);
}

static int copy_run(pid_t pid, uint64_t address, size_t length, int file, size_t offset)
{
    AUTO_FREE char *bytes = xrealloc(NULL, length);
    struct iovec into = {bytes, length}, from = {(void *)address, length};

    if (process_vm_readv(pid, &into, 1, &from, 1, 0) != (ssize_t)length)
        return fail_errno("cannot read the clone's memory");
    if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)length) <
        0)
        return sparse_write(&file, offset, bytes, length);
    return sparse_scan(bytes, length, offset, sparse_write, &file);
}

static int copy_region(pid_t pid, int pagemap, const cJSON *region, int file)
{
    uint64_t base = (uint64_t)json_number(region, "base_host_virt_addr", 0), entries[BATCH];
    size_t pages = (size_t)json_number(region, "size", 0) / PAGE;
    size_t offset = (size_t)json_number(region, "offset", 0);

    for (size_t done = 0; done < pages; done += BATCH) {
        size_t count = MIN(BATCH, pages - done);
        if (pread(pagemap, entries, count * sizeof *entries,
                  (off_t)((base / PAGE + done) * sizeof *entries)) !=
            (ssize_t)(count * sizeof *entries))
            return fail(ERROR_LOST, "cannot read the clone's page map");
        for (size_t start = 0, end; start < count; start = end + 1) {
            for (end = start; end < count && is_own(entries[end]);)
                end++;
            size_t at = (done + start) * PAGE;
            if (end > start &&
                copy_run(pid, base + at, (end - start) * PAGE, file, offset + at) < 0)
                return -1;
        }
    }
    return 0;
}

int pagemap_copy_private(pid_t pid, const cJSON *regions, int file)
{
    AUTO_FREE char *path = xformat("/proc/%d/pagemap", pid);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    const cJSON *region;

    if (pagemap < 0)
        return fail_errno("cannot open %s", path);
    cJSON_ArrayForEach (region, regions)
        if (copy_region(pid, pagemap, region, file) < 0)
            return -1;
    return 0;
}
