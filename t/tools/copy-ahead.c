/*
 * The CPU that it takes to copy a golden's working set ahead, and to free the copies. This process
 * stands in for both the VMM and the memory server, whose own code does the copying.
 *
 *   copy-ahead GOLDEN-FOLDER whole|small
 */
#include "base/wait.h"
#include "cli/cli.h"
#include "mem/server_state.h"
#include "mem/session_loop.h"
#include "mem/whole_blocks.h"

#include <sys/mman.h>
#include <time.h>

enum { CLONES = 5 };

static struct memory_state state = MEMORY_STATE_INIT;

static char *reserve(size_t size)
{
    char *room = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room + -(uintptr_t)room % HUGE_PAGE;
}

static int move_blocks(const struct session *session)
{
    AUTO_JSON cJSON *moves = whole_blocks_moves(session);
    const cJSON *move;

    cJSON_ArrayForEach (move, moves) {
        size_t size = (size_t)json_number(move, "size", 0);
        if (mremap((void *)(uintptr_t)json_number(move, "from", 0), size, size,
                   MREMAP_MAYMOVE | MREMAP_FIXED,
                   (void *)(uintptr_t)json_number(move, "to", 0)) == MAP_FAILED)
            return fail_errno("cannot move a block");
    }
    return 0;
}

static int clone_once(struct shared_memory *shared, bool whole)
{
    char *staging = reserve(shared->size);
    char *memory = mmap(reserve(shared->size), shared->size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_FIXED, shared->fd, 0);
    AUTO_CLOSE int pagemap = open("/proc/self/pagemap", O_RDONLY);
    AUTO_JSON cJSON *regions = json_make("[{'base_host_virt_addr':%f,'offset':0,'size':%f}]",
                                         (double)(uintptr_t)memory, (double)shared->size);
    struct session session = {shared,  MEMORY_FILE, getpid(), -1,
                              pagemap, -1,          NULL,     whole ? (uintptr_t)staging : 0};

    madvise(staging, shared->size, MADV_HUGEPAGE);
    if (session_begin(&session, regions) < 0)
        return -1;
    memory_state_admit(&state, &session, true);
    double start = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    if (session_prepare(&session) < 0 || move_blocks(&session) < 0)
        return -1;
    double copied = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    munmap(memory, shared->size);
    munmap(staging, shared->size);
    AUTO_JSON cJSON *result = json_make("{'copy_ms':%f,'free_ms':%f,'mib':%f}", copied - start,
                                        clock_ms(CLOCK_PROCESS_CPUTIME_ID) - copied,
                                        session.counts.prefaulted * PAGE / MIB);
    session_end(&session);
    return cli_print(result);
}

static int run(const cJSON *options, const struct strings *operands)
{
    struct shared_memory *shared =
        memory_state_open(&state, operands->item[0]) < 0 ? NULL : sources_copy(&state.sources);

    (void)options;
    for (int i = 0; i < CLONES; i++)
        if (!shared || clone_once(shared, !strcmp(operands->item[1], "whole")) < 0)
            return -1;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct command command = {
        NULL, "GOLDEN-FOLDER ARM", "Copies a working set ahead.", "", {0}, 2, 2, run};

    (void)argc;
    return cli_main("copy-ahead", (const struct command *[]){&command, NULL}, argv);
}
