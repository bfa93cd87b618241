/* What the guest does just before it is frozen, and first of all when it wakes as a clone. */
#include "agent.h"

#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/sendfile.h>
#include <time.h>

enum { RENDERER_EXIT_SECONDS = 60 };

static int random_device = -1;

/* A renderer's Math.random is seeded when it starts, so none may be in the snapshot. */
static int await_renderers(void)
{
    AUTO_STRINGS struct strings processes = folder_names(AT_FDCWD, "/proc");
    double deadline = deadline_in(RENDERER_EXIT_SECONDS);

    for (size_t i = 0; i < processes.count; i++) {
        pid_t pid = (pid_t)strtol(processes.item[i], NULL, 10);
        AUTO_FREE char *path = xformat("/proc/%d/cmdline", pid);
        AUTO_BUF struct buf line = {0};
        AUTO_CLOSE int process = pidfd_open(pid, 0);
        if (process >= 0 && file_read(AT_FDCWD, path, MIB, &line) == 0 &&
            memmem(line.data, line.length, "--type=renderer", strlen("--type=renderer")) &&
            wait_fd(process, POLLIN, deadline) < 0)
            return fail(ERROR_GOLDEN, "Chromium keeps a renderer alive, whose random numbers every "
                                      "clone would repeat; check the Chromium flags");
    }
    return 0;
}

static long free_kib(void)
{
    return (long)file_number("/proc/meminfo", "MemFree:", 0);
}

/* Cached here, a file is shared by all clones; read later, it is a private copy in each. */
static void cache_file(const char *path)
{
    AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int to = open("/dev/null", O_WRONLY | O_CLOEXEC);
    long reserve_kib = (long)file_number("/proc/meminfo", "MemTotal:", 0) / 4;

    while (free_kib() > reserve_kib && sendfile(to, from, NULL, 8 * MIB) > 0)
        continue;
}

/* Freed pages keep their old contents. Zeroed, they cost no disk and tell no tales. */
static void zero_free_memory(void)
{
    /* Going further would make the kernel reclaim the cache that was just filled. */
    long spare_kib = free_kib() - 4 * (long)file_number("/proc/sys/vm/min_free_kbytes", "", 0);
    size_t length = spare_kib > 0 ? (size_t)spare_kib * KIB : 0;
    void *pages = mmap(NULL, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_NORESERVE, -1, 0);

    if (pages != MAP_FAILED)
        munmap(pages, length);
}

int snapshot_prepare(const struct strings *files)
{
    if (await_renderers() < 0)
        return -1;
    for (size_t i = 0; i < files->count; i++)
        cache_file(files->item[i]);
    sync();
    zero_free_memory();
    return await_renderers();
}

int snapshot_resume(const struct frame *frame)
{
    struct hello hello;
    struct {
        int bits, length;
        uint8_t seed[sizeof hello.seed];
    } entropy = {8 * sizeof hello.seed, sizeof hello.seed, {0}};

    if (frame->length != sizeof hello)
        return fail(ERROR_PROTOCOL, "malformed greeting");
    memcpy(&hello, frame->payload, sizeof hello);
    memcpy(entropy.seed, hello.seed, sizeof hello.seed);
    if (random_device < 0)
        random_device = open("/dev/urandom", O_RDWR | O_CLOEXEC);
    if (ioctl(random_device, RNDADDENTROPY, &entropy) < 0 ||
        ioctl(random_device, RNDRESEEDCRNG) < 0)
        return fail_errno("cannot reseed");
    if (clock_settime(CLOCK_REALTIME, &(struct timespec){hello.seconds, hello.nanoseconds}) < 0)
        return fail_errno("cannot set the clock");
    return 0;
}
