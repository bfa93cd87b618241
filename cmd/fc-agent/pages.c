/* The pages that a process has to itself, and may write. */
#include "agent.h"

#include "base/pagemap.h"
#include "base/sparse.h"

enum { ENTRIES = 512 };

static int visit_range(int pagemap, uint64_t start, uint64_t end, page_visit *visit, void *context)
{
    uint64_t entries[ENTRIES];

    for (uint64_t page = start / PAGE; page < end / PAGE; page += ENTRIES) {
        size_t count = MIN(ENTRIES, end / PAGE - page);
        if (pagemap_read(pagemap, page * PAGE, entries, count) < 0)
            return -1;
        for (size_t i = 0; i < count; i++)
            if (entries[i] & PRESENT && visit(context, (page + i) * PAGE, entries[i]) < 0)
                return -1;
    }
    return 0;
}

int pages_visit(pid_t pid, page_visit *visit, void *context)
{
    AUTO_FREE char *path = xformat("/proc/%d", pid);
    AUTO_CLOSE int process = open(path, O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int pagemap = openat(process, "pagemap", O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf maps = {0};

    if (pagemap < 0 || file_read(process, "maps", 16 * MIB, &maps) < 0)
        return fail_errno("cannot read the memory of process %d", pid);
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n")) && *line;) {
        uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        if (line[2] == 'w' && line[4] == 'p' &&
            visit_range(pagemap, start, end, visit, context) < 0)
            return -1;
    }
    return 0;
}
