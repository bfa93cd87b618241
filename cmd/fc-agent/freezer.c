/*
 * Chromium lives in a cgroup that is frozen before each snapshot or pause, so that it cannot run
 * again until the clock and the seeds have been set.
 */
#include "agent.h"

#include <sys/stat.h>

#define GROUP "/sys/fs/cgroup/browser"

enum { SETTLE_SECONDS = 10 };

/* These stay open, since looking up a path would dirty pages in every clone. */
static int control = -1, events = -1;
static bool frozen;

int freezer_make(void)
{
    if (mkdir(GROUP, 0755) < 0 ||
        (control = open(GROUP "/cgroup.freeze", O_WRONLY | O_CLOEXEC)) < 0 ||
        (events = open(GROUP "/cgroup.events", O_RDONLY | O_CLOEXEC)) < 0)
        return fail_errno("cannot make the browser's cgroup");
    return 0;
}

int freezer_enter(void)
{
    return file_poke(GROUP "/cgroup.procs", "0");
}

/*
 * The write already keeps every thread out of user code. We wait until all have stopped so that
 * each clone need not finish stopping them.
 */
int freezer_freeze(void)
{
    double deadline = deadline_in(SETTLE_SECONDS);

    if (control < 0)
        return 0;
    if (pwrite(control, "1", 1, 0) < 0)
        return fail_errno("cannot freeze the browser");
    frozen = true;
    do {
        char state[100] = "";
        if (pread(events, state, sizeof state - 1, 0) > 0 && strstr(state, "frozen 1"))
            break;
    } while (wait_fd(events, POLLPRI, deadline) >= 0);
    return 0;
}

int freezer_thaw(void)
{
    if (frozen && pwrite(control, "0", 1, 0) < 0)
        return fail_errno("cannot thaw the browser");
    frozen = false;
    return 0;
}

struct strings freezer_processes(void)
{
    AUTO_BUF struct buf lines = {0};
    struct strings pids = {0};

    file_read(AT_FDCWD, GROUP "/cgroup.procs", MIB, &lines);
    for (char *rest = lines.data, *line; (line = strsep(&rest, "\n")) && *line;)
        strings_add(&pids, xstrdup(line));
    return pids;
}
