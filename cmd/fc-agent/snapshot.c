/* What the guest does just before it is frozen, and first of all when it wakes as a clone. */
#include "agent.h"

#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <time.h>

#define CATCH_UP_SECONDS 0.25

static int random_device = -1;
static size_t warm_renderers;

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

/* Renderers are checked twice, since one that was starting may appear while files are cached. */
int snapshot_prepare(const struct strings *files, size_t renderers)
{
    if (!renderers && renderers_await_none() < 0)
        return -1;
    for (size_t i = 0; i < files->count; i++)
        cache_file(files->item[i]);
    if ((!renderers && renderers_await_none() < 0) || freezer_freeze() < 0)
        return -1;
    sync();
    free_memory_tidy();
    warm_renderers = renderers;
    return snapshot_catch_up();
}

/*
 * The clock runs on while the browser is frozen, and its timers come due. Unless their work is done
 * here, every clone begins with it, and writes to pages that it would otherwise share. Nothing says
 * when that work is over, and what is left of it only costs time.
 */
int snapshot_catch_up(void)
{
    if (!warm_renderers)
        return 0;
    if (freezer_thaw() < 0)
        return -1;
    wait_any(NULL, 0, deadline_in(CATCH_UP_SECONDS));
    return freezer_freeze() < 0 ? -1 : renderers_find_generators(warm_renderers);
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
    return renderers_reseed() < 0 ? -1 : freezer_thaw();
}
