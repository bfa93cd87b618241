/*
 * Chromium draws a tab on demand only while it has a flag, and it gives that flag to every tab that
 * it makes. An ordinary tab that has it ticks for ever, and its idle callbacks starve. No command
 * changes a flag, but Chromium looks this one up by name each time. So the name is misspelt in the
 * browser's memory, except while a tab that is drawn on demand is being made or used.
 */
#include "agent.h"

#include "base/sparse.h"

static const char name[] = ON_DEMAND_FLAG;

static struct {
    int memory; /* /proc/PID/mem */
    size_t found;
    off_t last_letter;
} flag = {-1};

/* The copies of the command line have dashes in front. */
static int scan_page(void *unused, uint64_t address, uint64_t entry)
{
    char bytes[PAGE + sizeof name - 1];
    ssize_t got = pread(flag.memory, bytes, sizeof bytes, (off_t)address);
    const char *end = bytes + MAX(got, 0);

    (void)unused, (void)entry;
    for (char *at = bytes; (at = memmem(at, (size_t)(end - at), name, sizeof name)); at++) {
        off_t place = (off_t)address + (at - bytes);
        char before;
        if (pread(flag.memory, &before, 1, place - 1) == 1 && before == '-')
            continue;
        flag.found++;
        flag.last_letter = place + (off_t)strlen(name) - 1;
    }
    return 0;
}

/* This is done once, before there is a tab. Later there are copies, in memory that gets reused. */
static void find(pid_t browser)
{
    AUTO_FREE char *path = xformat("/proc/%d/mem", browser);

    flag.memory = open(path, O_RDWR | O_CLOEXEC);
    if (flag.memory >= 0 && pages_visit(browser, scan_page, NULL) < 0)
        flag.found = 0;
}

void on_demand_allow(pid_t browser, bool allowed)
{
    if (flag.memory < 0)
        find(browser);
    if (flag.found == 1 &&
        pwrite(flag.memory, allowed ? &name[strlen(name) - 1] : "_", 1, flag.last_letter) != 1)
        flag.found = 0;
}

int on_demand_check(void)
{
    return flag.found == 1 ? 0
                           : fail(ERROR_GOLDEN, "the browser's memory has --%s in %zu places", name,
                                  flag.found);
}
