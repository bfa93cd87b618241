/*
 * A native process prefaults a clone's recorded faults, served by fc-memserve's own code or by a
 * plain handler that copies one page for each fault.
 *
 *   trace-prefault MEMORY-FILE TRACE plain|minor|copy
 */
#include "base/message.h"
#include "base/wait.h"
#include "cli/cli.h"
#include "mem/session_loop.h"

#include <linux/userfaultfd.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

static struct shared_memory shared;
static struct session session;
static int done;
static double handler_cpu_ms;

static void serve_plainly(void)
{
    struct pollfd watched[] = {{session.faults, POLLIN, 0}, {done, POLLIN, 0}};
    struct uffd_msg event;

    while (poll(watched, 2, -1) > 0 && !watched[1].revents) {
        if (read(session.faults, &event, sizeof event) != sizeof event)
            continue;
        uint64_t page = event.arg.pagefault.address & ~(PAGE - 1ULL);
        uintptr_t source = (uintptr_t)shared.bytes + (page - session.regions[0].address);
        ioctl(session.faults, UFFDIO_COPY, &(struct uffdio_copy){page, source, PAGE, 0, 0});
        session.counts.faults++;
    }
}

static void *handle(void *plain)
{
    if (plain)
        serve_plainly();
    else
        session_serve(&session, done);
    handler_cpu_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

static volatile char *map_memory(enum memory_mode mode)
{
    bool shares = mode == MEMORY_MINOR;
    AUTO_CLOSE int device = open("/dev/userfaultfd", O_RDWR);
    char *memory = mmap(NULL, shared.size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | (shares ? 0 : MAP_ANONYMOUS), shares ? shared.fd : -1, 0);
    AUTO_JSON cJSON *regions = json_make("[{'base_host_virt_addr':%f,'offset':0,'size':%f}]",
                                         (double)(uintptr_t)memory, (double)shared.size);

    session = (struct session){&shared, mode, getpid(),
                               -1,      -1,   ioctl(device, USERFAULTFD_IOC_NEW, O_NONBLOCK)};
    ioctl(session.faults, UFFDIO_API, &(struct uffdio_api){UFFD_API, 0, 0});
    return session_begin(&session, regions) < 0 || session_prepare(&session) < 0 ? NULL : memory;
}

/* The plan is what a server makes after one clone with these faults. */
static void plan_from(const cJSON *pages)
{
    AUTO_FREE unsigned char *seen = xalloc(shared.pages);
    struct working_set set;
    const cJSON *page;

    cJSON_ArrayForEach (page, pages)
        seen[(size_t)page->valueint % shared.pages] = SEEN_PRESENT;
    working_set_init(&set, shared.pages, PAGE);
    working_set_merge(&set, session.plan, seen, true);
    working_set_plan(&set, true, session.plan);
    free(set.heat);
}

static int run(const cJSON *options, const struct strings *operands)
{
    const char *arm = operands->item[2];
    AUTO_CLOSE int file = open(operands->item[0], O_RDONLY);
    AUTO_JSON cJSON *trace = json_load(AT_FDCWD, operands->item[1]);
    const cJSON *pages = json_get(trace, "pages"), *page;
    pthread_t handler;

    (void)options;
    if (!trace || shared_memory_load(&shared, file, PAGE, false) < 0)
        return -1;
    volatile char *memory = map_memory(!strcmp(arm, "minor") ? MEMORY_MINOR : MEMORY_COPY);
    if (!memory)
        return -1;
    plan_from(pages);
    done = eventfd(0, 0);

    double start = now_ms();
    pthread_create(&handler, NULL, handle, !strcmp(arm, "plain") ? &done : NULL);
    cJSON_ArrayForEach (page, pages)
        (void)memory[(size_t)page->valueint % shared.pages * PAGE];
    double ms = now_ms() - start;
    eventfd_write(done, 1);
    pthread_join(handler, NULL);

    cJSON_ArrayForEach (page, pages) {
        size_t at = (size_t)page->valueint % shared.pages * PAGE;
        if (memcmp((char *)memory + at, shared.bytes + at, PAGE) != 0)
            return fail(ERROR_MEMORY, "page %d is wrong", page->valueint);
    }
    AUTO_JSON cJSON *result = json_make("{'arm':%s,'ms':%f,'cpu_ms':%f,'faults':%f}", arm, ms,
                                        handler_cpu_ms, session.counts.faults);
    return cli_print(result);
}

int main(int argc, char **argv)
{
    static const struct command command = {
        NULL, "MEMORY TRACE ARM", "Replays a trace.", "", {0}, 3, 3, run};

    (void)argc;
    return cli_main("trace-replay", (const struct command *[]){&command, NULL}, argv);
}
