/*
 * Chromium draws a tab on demand only while it has certain flags, and it gives them to every tab
 * that it makes. An ordinary tab that has them ticks for ever, and its idle callbacks starve. No
 * command changes a flag, but Chromium looks each up by name when it needs it. So the names are
 * misspelt in the browser's memory, except while a tab that is drawn on demand is made or used.
 */
#include "agent.h"

#include "base/sparse.h"

enum { NAME_MAX_BYTES = 64 };

static const char *const names[] = {ON_DEMAND_FLAGS};
static int memory = -1; /* /proc/PID/mem */

static struct {
    size_t found;
    off_t last_letter;
} places[COUNT(names)];

/* The copies of the command line have dashes in front. */
static void note(size_t flag, off_t start)
{
    char before;

    if (pread(memory, &before, 1, start - 1) == 1 && before == '-')
        return;
    places[flag].found++;
    places[flag].last_letter = start + (off_t)strlen(names[flag]) - 1;
}

/* A name may end on the next page. */
static int scan_page(void *unused, uint64_t address, uint64_t entry)
{
    char bytes[PAGE + NAME_MAX_BYTES];
    ssize_t got = pread(memory, bytes, sizeof bytes, (off_t)address);
    const char *end = bytes + MAX(got, 0);

    (void)unused, (void)entry;
    for (size_t flag = 0; flag < COUNT(names); flag++) {
        size_t size = strlen(names[flag]) + 1;
        for (char *at = bytes;
             (at = memmem(at, (size_t)(end - at), names[flag], size)) && at < bytes + PAGE; at++)
            note(flag, (off_t)address + (at - bytes));
    }
    return 0;
}

/* This is done once, before there is a tab. Later there are copies, in memory that gets reused. */
static void find(pid_t browser)
{
    AUTO_FREE char *path = xformat("/proc/%d/mem", browser);

    memory = open(path, O_RDWR | O_CLOEXEC);
    if (memory >= 0 && pages_visit(browser, scan_page, NULL) < 0)
        memset(places, 0, sizeof places);
}

void on_demand_allow(pid_t browser, bool allowed)
{
    if (memory < 0)
        find(browser);
    for (size_t flag = 0; flag < COUNT(names); flag++) {
        const char *letter = allowed ? strchr(names[flag], '\0') - 1 : "_";
        if (places[flag].found == 1 && pwrite(memory, letter, 1, places[flag].last_letter) != 1)
            places[flag].found = 0;
    }
}

int on_demand_check(void)
{
    for (size_t flag = 0; flag < COUNT(names); flag++)
        if (places[flag].found != 1)
            return fail(ERROR_GOLDEN, "the browser's memory has --%s in %zu places", names[flag],
                        places[flag].found);
    return 0;
}
