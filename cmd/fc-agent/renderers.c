/*
 * Renderers and snapshots. V8 seeds Math.random from generators that a renderer fills when it
 * starts, so every clone of a live renderer would repeat its numbers. A snapshot therefore has no
 * renderer, or has those whose generators were found beforehand and are overwritten in each clone.
 */
#include "agent.h"

#include "agent/v8_random.h"
#include "base/sparse.h"
#include "base/text.h"

#include <sys/pidfd.h>

enum { EXIT_SECONDS = 60, RENDERERS_MAX = 256, GENERATORS_MAX = 256 };

static struct generators {
    int memory; /* /proc/PID/mem */
    size_t count;
    uint64_t address[GENERATORS_MAX];
} kept[] = {{-1}, {-1}};

static size_t list(pid_t pids[RENDERERS_MAX])
{
    AUTO_STRINGS struct strings processes = folder_names(AT_FDCWD, "/proc");
    size_t count = 0;

    for (size_t i = 0; i < processes.count && count < RENDERERS_MAX; i++) {
        pid_t pid = (pid_t)strtol(processes.item[i], NULL, 10);
        AUTO_FREE char *path = xformat("/proc/%d/cmdline", pid);
        AUTO_BUF struct buf line = {0};
        if (pid && file_read(AT_FDCWD, path, MIB, &line) == 0 && line.length &&
            memmem(line.data, line.length, "--type=renderer", strlen("--type=renderer")))
            pids[count++] = pid;
    }
    return count;
}

int renderers_await_none(void)
{
    double deadline = deadline_in(EXIT_SECONDS);
    pid_t pids[RENDERERS_MAX];

    while (list(pids)) {
        AUTO_CLOSE int process = pidfd_open(*pids, 0);
        if (now_ms() > deadline || (process >= 0 && wait_fd(process, POLLIN, deadline) < 0))
            return fail(ERROR_GOLDEN, "Chromium keeps a renderer alive, whose random numbers every "
                                      "clone would repeat; check the Chromium flags");
    }
    return 0;
}

/* A generator may end on the next page. */
static int scan_page(void *context, uint64_t address, uint64_t entry)
{
    struct generators *found = context;
    uint64_t words[PAGE / sizeof(uint64_t) + 2];
    ssize_t got = pread(found->memory, words, sizeof words, (off_t)address);

    (void)entry;
    for (ssize_t i = 0; i + 2 < got / (ssize_t)sizeof *words; i++) {
        if (!v8_random_is_one(&(struct v8_random){words[i], {words[i + 1], words[i + 2]}}))
            continue;
        if (found->count == GENERATORS_MAX)
            return fail(ERROR_GOLDEN, "the renderer has too many generators");
        found->address[found->count++] = address + (uint64_t)i * sizeof *words;
    }
    return 0;
}

static int scan(pid_t pid, struct generators *found)
{
    AUTO_FREE char *path = xformat("/proc/%d/mem", pid);

    close_fd(&found->memory);
    found->count = 0;
    found->memory = open(path, O_RDWR | O_CLOEXEC);
    if (found->memory < 0)
        return fail_errno("cannot read the renderer's memory");
    if (pages_visit(pid, scan_page, found) < 0)
        return -1;
    return found->count ? 0 : fail(ERROR_GOLDEN, "V8's generators were not found in the renderer");
}

int renderers_find_generators(size_t expected)
{
    pid_t pids[RENDERERS_MAX];
    size_t count = list(pids);

    if (count != expected)
        return fail(ERROR_GOLDEN, "Chromium has %zu renderers, and not %zu", count, expected);
    for (size_t i = 0; i < count; i++)
        if (scan(pids[i], &kept[i]) < 0)
            return -1;
    return 0;
}

int renderers_reseed(void)
{
    for (struct generators *found = kept; found < kept + COUNT(kept); found++) {
        for (; found->count; found->count--) {
            uint64_t seed;
            random_bytes(&seed, sizeof seed);
            struct v8_random fresh = v8_random_seeded(seed);
            if (pwrite(found->memory, &fresh, sizeof fresh,
                       (off_t)found->address[found->count - 1]) != sizeof fresh)
                return fail_errno("cannot reseed the renderer");
        }
        close_fd(&found->memory);
    }
    return 0;
}
