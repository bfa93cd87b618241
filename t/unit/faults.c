/* The fault server against a real userfaultfd, in a child that plays the VMM. */
#include "tap.h"

#include "base/child.h"
#include "base/message.h"
#include "base/wait.h"
#include "mem/session_loop.h"
#include "mem/userfaultfd.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum { PAGES = 2048, HOLES_FROM = 1536, SOCKET_FD = 3, STORE_FD };

static struct shared_memory shared;
static volatile uint32_t *memory; /* in the child */

struct vmm_double {
    enum memory_mode mode;
    bool (*act)(void);
    struct child child;
    struct fds fds;
    int socket;
    struct session session;
    pthread_t thread;
    int result;
};

static uint32_t word_of(size_t page)
{
    return memory[page * PAGE / sizeof *memory];
}

static bool reads_golden(size_t from, size_t to)
{
    for (size_t page = from; page < to; page++)
        if (word_of(page) != (page < HOLES_FROM ? page + 1 : 0))
            return false;
    return true;
}

static bool read_all(void)
{
    return reads_golden(0, PAGES);
}

static bool write_then_read(void)
{
    memory[1] = memory[(size_t)HOLES_FROM * PAGE / sizeof *memory + 1] = 77;
    return read_all() && memory[1] == 77;
}

static bool remove_some(void)
{
    bool before = reads_golden(0, 10);

    madvise((char *)memory + 5 * PAGE, 10 * PAGE, MADV_DONTNEED);
    for (size_t page = 5; page < 15; page++)
        if (word_of(page))
            return false;
    return before && reads_golden(0, 5) && reads_golden(15, PAGES);
}

static bool flood(void)
{
    while (madvise((char *)memory, 64 * PAGE, MADV_DONTNEED) == 0)
        for (size_t page = 0; page < 64; page++)
            word_of(page);
    return false;
}

static void *read_all_thread(void *right)
{
    *(bool *)right = read_all();
    return NULL;
}

/* Threads that fault on one page together make the second answer an EEXIST. */
static bool race(void)
{
    pthread_t threads[4];
    bool right[COUNT(threads)], all = true;

    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_create(&threads[i], NULL, read_all_thread, &right[i]);
    for (size_t i = 0; i < COUNT(threads); i++)
        all &= pthread_join(threads[i], NULL) == 0 && right[i];
    return all;
}

static int be_vmm(void *context)
{
    const struct vmm_double *vmm = context;
    bool shares = vmm->mode == MEMORY_MINOR;
    int faults = ioctl(open("/dev/userfaultfd", O_RDWR), USERFAULTFD_IOC_NEW, O_NONBLOCK);

    memory = mmap(NULL, shared.size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | (shares ? 0 : MAP_ANONYMOUS), shares ? STORE_FD : -1, 0);
    ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API, UFFD_FEATURE_EVENT_REMOVE, 0});
    message_send(SOCKET_FD,
                 json_make("[{'base_host_virt_addr':%f,'offset':0,'size':%f}]",
                           (double)(uintptr_t)memory, (double)shared.size),
                 &(struct fds){{faults}, 1});
    return message_receive(SOCKET_FD, NULL, deadline_in(60)) && vmm->act() ? 0 : -1;
}

static void start(struct vmm_double *vmm, enum memory_mode mode, bool (*act)(void))
{
    int ends[2];

    *vmm = (struct vmm_double){mode, act};
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends);
    child_start(&vmm->child, &(struct child_plan){.fds = (int[]){-1, 1, 2, ends[1], shared.fd},
                                                  .fd_count = 5,
                                                  .background = true,
                                                  .prepare = be_vmm,
                                                  .context = vmm});
    close(ends[1]);
    vmm->socket = ends[0];
    AUTO_JSON cJSON *regions = message_receive(vmm->socket, &vmm->fds, deadline_in(60));
    vmm->session = (struct session){&shared, mode, vmm->child.pid, -1, -1, vmm->fds.fd[0]};
    if (session_begin(&vmm->session, regions) < 0 || session_prepare(&vmm->session) < 0)
        abort();
}

static void let_run(const struct vmm_double *vmm)
{
    message_send(vmm->socket, cJSON_CreateObject(), NULL);
}

static void *serve(void *context)
{
    struct vmm_double *vmm = context;

    vmm->result = session_serve(&vmm->session, vmm->socket);
    return NULL;
}

/* Serves it to its end. True if all went well on both sides. */
static bool finish(struct vmm_double *vmm)
{
    serve(vmm);
    bool right = child_wait(&vmm->child, deadline_in(60)) == 0 && vmm->result == 0;
    session_end(&vmm->session);
    fds_close(&vmm->fds);
    close(vmm->socket);
    return right;
}

static bool runs(enum memory_mode mode, bool (*act)(void), double *faults)
{
    struct vmm_double vmm;

    start(&vmm, mode, act);
    let_run(&vmm);
    bool right = finish(&vmm);
    *faults = vmm.session.counts.faults;
    return right;
}

/* Page 7 is already there, so the first run is placed only in part and the next meets EEXIST. */
static void test_partial_replay(enum memory_mode mode)
{
    struct vmm_double vmm;

    start(&vmm, mode, read_all);
    vmm.session.plan[7] = PLAN_MAP;
    userfaultfd_prefault(&vmm.session, PAGES);
    memset(vmm.session.plan, PLAN_MAP, PAGES);
    vmm.session.next = 0;
    userfaultfd_prefault(&vmm.session, PAGES);
    let_run(&vmm);
    ok(finish(&vmm) && vmm.session.counts.faults == 0 && vmm.session.counts.prefaulted == PAGES,
       "a replay goes on past a page that is already there");
}

static bool remove_first(void)
{
    madvise((char *)memory, PAGE, MADV_DONTNEED);
    return word_of(0) == 0 && reads_golden(1, PAGES);
}

static void test_unread_event(enum memory_mode mode)
{
    struct vmm_double vmm;

    start(&vmm, mode, remove_first);
    memset(vmm.session.plan, PLAN_MAP, PAGES);
    let_run(&vmm);
    wait_fd(vmm.session.faults, POLLIN, deadline_in(60));
    ok(userfaultfd_prefault(&vmm.session, PAGES) == 0 && vmm.session.next == 0,
       "an unread event (EAGAIN) holds the replay back");
    ok(finish(&vmm), "and then the removed page is zero, and the rest are right");
}

static void test_death(enum memory_mode mode)
{
    struct vmm_double vmm;

    start(&vmm, mode, read_all);
    memset(vmm.session.plan, PLAN_MAP, PAGES);
    let_run(&vmm);
    wait_fd(vmm.session.faults, POLLIN, deadline_in(60));
    child_kill(&vmm.child);
    ok(userfaultfd_serve(&vmm.session) == 0 && userfaultfd_prefault(&vmm.session, PAGES) == 0,
       "a clone that dies in mid-fault is no error");
    finish(&vmm);
}

static void test_flood(enum memory_mode mode)
{
    struct vmm_double noisy, quiet;

    start(&noisy, mode, flood);
    start(&quiet, mode, read_all);
    pthread_create(&noisy.thread, NULL, serve, &noisy);
    let_run(&noisy);
    let_run(&quiet);
    ok(finish(&quiet) && !fd_is_ready(noisy.child.pidfd, POLLIN),
       "a clone is served while another floods");
    child_kill(&noisy.child);
    pthread_join(noisy.thread, NULL);
    finish(&noisy);
}

static void test_handshakes(void)
{
    static const char *const bad[] = {
        "{}",
        "[]",
        "[{}]",
        "[{'base_host_virt_addr':4096,'offset':0,'size':0}]",
        "[{'base_host_virt_addr':4097,'offset':0,'size':4096}]",
        "[{'base_host_virt_addr':4096,'offset':-4096,'size':4096}]",
        "[{'base_host_virt_addr':4096,'offset':8388608,'size':4096}]",
        "[{'base_host_virt_addr':4096,'offset':0,'size':1e300}]",
        "[{'base_host_virt_addr':0,'offset':0,'size':2097152,'page_size_kib':2097152}]"};

    for (size_t i = 0; i < COUNT(bad); i++) {
        AUTO_JSON cJSON *regions = json_make(bad[i]);
        ok(session_begin(&(struct session){&shared}, regions) < 0, bad[i]);
    }
}

int main(void)
{
    AUTO_CLOSE int file = memfd_create("memory", 0);
    double faults;

    if (access("/dev/userfaultfd", R_OK | W_OK) < 0)
        return puts("1..0 # SKIP /dev/userfaultfd cannot be opened") < 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (uint32_t page = 0; page < PAGES; page++)
        sparse_write(&file, (size_t)page * PAGE,
                     (uint32_t[PAGE / 4]){page < HOLES_FROM ? page + 1 : 0}, PAGE);
    ok(shared_memory_load(&shared, file, PAGE, false) == 0, "the store loads");
    for (enum memory_mode mode = MEMORY_MINOR; mode <= MEMORY_COPY; mode++) {
        ok(runs(mode, write_then_read, &faults) && faults >= PAGES, "every page is served");
        ok(runs(mode, race, &faults), "threads that fault together all wake");
        ok(runs(mode, remove_some, &faults), "removed pages read as zeros");
        test_partial_replay(mode);
        test_unread_event(mode);
        test_death(mode);
        test_flood(mode);
    }
    ok(((uint32_t *)shared.bytes)[1] == 0, "no write reached the store");
    ok(shared_memory_resident_bytes(&shared) == (double)HOLES_FROM * PAGE,
       "zero pages took no memory");
    test_handshakes();
    return tap_done();
}
